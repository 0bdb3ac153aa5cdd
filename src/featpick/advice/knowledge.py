"""What a study has learned: each known table's meta-features and regrets, and the runtime models."""

import base64
import json
import os
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np

from featpick.advice.meta_dataset import SIZES, Examples, MetaDataset
from featpick.advice.meta_features import MetaFeatures
from featpick.advice.recipes import recipe_names
from featpick.advice.runtime import Job, RuntimeModel, Workload, runtime_key
from featpick.advice.traits import TRAITS
from featpick.errors import InputError
from featpick.io import atomic_write

FORMAT = 2
# Format 1 has no landmarks and no derived tasks, and is otherwise the same.
_READABLE = (1, FORMAT)
VARIABLE = "FEATPICK_KNOWLEDGE"

_STEPS_A_POINT = 10
_STEPS_A_ROOT = 16  # A derived task's regret is stored as its root, in one byte.
_BYTES = {"family": "<u4", "traits": "<f2", "k": "<u2", "shortfalls": "u1"}


@dataclass(frozen=True, eq=False, repr=False)
class Knowledge:
    """What a study has learned about the methods, which `recommend` and the race of `AutoSelector` use.

    It holds meta-features, regrets and runtime models, and no table's data. Get one from `shipped`, from `of`
    or from `featpick.study.learn`, and pass it as ``knowledge``.

    Attributes
    ----------
    tasks : dict of str to MetaDataset
        For each task, the known tables and how the methods did on them.
    runtime_models : dict of str to RuntimeModel
        What each method's time depends on.
    pace : float
        The speed of the machine that was timed, by which forecasts are scaled to another.
    mvs : dict of str to float
        The multivariate score of each known table that has one, by name.

    Examples
    --------
    >>> from featpick import Knowledge
    >>> known = Knowledge.shipped()
    >>> "iris" in known.mvs, "iris" in known.without_family("iris").mvs
    (True, False)
    """

    tasks: dict[str, MetaDataset]
    runtime_models: dict[str, RuntimeModel]
    pace: float

    def __repr__(self) -> str:
        return (
            f"<Knowledge of {len({name for known in self.tasks.values() for name in known.names}):,} tables>"
        )

    def __deepcopy__(self, memo: Any) -> "Knowledge":
        return self  # It never changes, and scikit-learn copies every option at each clone.

    @staticmethod
    @cache
    def shipped() -> "Knowledge":
        """Return the knowledge that comes with featpick.

        Returns
        -------
        Knowledge
            The same object at every call.
        """
        return _parse(json.loads(files("featpick.advice").joinpath("knowledge.json").read_bytes()))

    @classmethod
    def of(cls, given: Any = None) -> "Knowledge":
        """Load knowledge from a file.

        Parameters
        ----------
        given : path, Knowledge or None, default None
            A file from ``featpick study learn``. None means the file in ``FEATPICK_KNOWLEDGE``, or else what
            is shipped.

        Returns
        -------
        Knowledge
            What the file holds. A `Knowledge` is returned as it is.
        """
        if isinstance(given, Knowledge):
            return given
        if given is None and not (given := os.environ.get(VARIABLE)):
            return cls.shipped()
        if not isinstance(given, str | os.PathLike):
            raise InputError(f"knowledge must be a file from a study, or a Knowledge, not {given!r}.")
        try:
            return _load(Path(given).expanduser().read_bytes(), os.fspath(given))
        except OSError as error:
            raise InputError(
                f"The knowledge file {os.fspath(given)!r} cannot be read: {error.strerror}."
            ) from None

    @property
    def mvs(self) -> dict[str, float]:
        """The multivariate score of each known table that has one, by name."""
        pairs = (pair for known in self.tasks.values() for pair in zip(known.names, known.mvs, strict=True))
        return {name: float(mvs) for name, mvs in sorted(pairs) if np.isfinite(mvs)}

    def without_family(self, name: str) -> "Knowledge":
        """Forget the results of one family of tables, for a fair test on them.

        Parameters
        ----------
        name : str
            The name of the family, or of one of its tables.

        Returns
        -------
        Knowledge
            A copy without that family.
        """
        families = {name}
        for known in self.tasks.values():
            families |= {
                family for table, family in zip(known.names, known.families, strict=True) if table == name
            }
        rest = {task: known.without(families) for task, known in self.tasks.items()}
        return replace(self, tasks={task: known for task, known in rest.items() if known.is_enough})

    def covering(self, task: str) -> "Knowledge":
        """Return this knowledge or, if its study had no tables of the task, the shipped one.

        :meta private:
        """
        return self if task in self.tasks else self.shipped()

    def seconds(self, recipe: str, task: str, job: Job) -> float:
        """Forecast a selection's time on the machine that was timed.

        :meta private:
        """
        return self.runtime_models.get(runtime_key(recipe, task), self.runtime_models[recipe]).seconds(job)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the knowledge as JSON.

        Parameters
        ----------
        path : str or path
            The file. It has a line for each table, and its regrets are whole tenths of a point.
        """
        tasks = {task: _as_plain(known) for task, known in self.tasks.items()}
        plain = {
            "format": FORMAT,
            "traits": next(iter(self.tasks.values())).traits if self.tasks else TRAITS,
            "pace": self.pace,
            "tariffs": self.runtime_models,
            "tasks": tasks,
        }
        with atomic_write(path) as file:
            file.write(
                json.dumps(plain, separators=(",", ":")).replace('{"name":', '\n{"name":').encode() + b"\n"
            )


def _as_plain(known: MetaDataset) -> dict[str, Any]:
    tables = [
        {
            "name": known.names[i],
            "family": known.families[i],
            "mvs": round(known.mvs[i], 2) if np.isfinite(known.mvs[i]) else None,
            "traits": [float(f"{value:.4g}") for value in known.values[i]],
            "shortfalls": np.round(_STEPS_A_POINT * known.regrets[i]).astype(int).ravel().tolist(),
        }
        for i in range(len(known.names))
    ]
    return {
        "models": known.models,
        "recipes": known.recipes,
        "loss_a_point": known.loss_a_point,
        "tables": tables,
        "derived": _packed(known.derived),
    }


def _packed(examples: Examples) -> dict[str, Any]:
    """There are thousands of these, so their arrays go in as bytes, in base 64."""
    families, numbers = np.unique(examples.families, return_inverse=True)
    roots = np.round(_STEPS_A_ROOT * np.sqrt(examples.regrets)).clip(0, 255)
    arrays = {"family": numbers, "traits": examples.traits, "k": examples.k, "shortfalls": roots}
    packed = {
        key: base64.b64encode(arrays[key].astype(kind).tobytes()).decode() for key, kind in _BYTES.items()
    }
    return {"families": families.tolist(), **packed}


def _unpacked(plain: dict[str, Any], n_traits: int, shape: tuple[int, int]) -> Examples:
    family, traits, k, roots = (
        np.frombuffer(base64.b64decode(plain.get(key, "")), kind) for key, kind in _BYTES.items()
    )
    return Examples(
        np.array(plain.get("families", []), str)[family],
        traits.reshape(len(family), n_traits).astype(float),
        k.reshape(len(family)).astype(float),
        np.square(roots.reshape(len(family), *shape) / _STEPS_A_ROOT),
    )


@lru_cache(maxsize=4)
def _load(text: bytes, name: str) -> Knowledge:
    try:
        plain = json.loads(text)
        if plain["format"] in _READABLE and tuple(plain["traits"]) in (MetaFeatures._fields, TRAITS):
            return _parse(plain)
    except (ValueError, KeyError, TypeError, AttributeError, IndexError) as error:
        raise InputError(f"{name!r} is not a knowledge file that `featpick study learn` wrote.") from error
    raise InputError(f"{name!r} was written by another version of featpick. Learn it again from its study.")


def _parse(plain: dict[str, Any]) -> Knowledge:
    tasks, traits = {}, tuple(plain["traits"])
    for task, entry in plain["tasks"].items():
        tables, models, recipes = entry["tables"], tuple(entry["models"]), tuple(entry["recipes"])
        meta_features, regrets, mvs = (
            np.array([table[key] for table in tables], float) for key in ("traits", "shortfalls", "mvs")
        )
        derived = _unpacked(entry.get("derived", {}), len(traits), (len(models), len(recipes)))
        total = meta_features.sum() + regrets.sum() + derived.traits.sum()
        if not (set(recipes) <= set(recipe_names(task)) and np.isfinite(total) and derived.k.all()):
            raise ValueError("unknown methods or undefined figures")
        tasks[task] = MetaDataset(
            tuple(table["name"] for table in tables),
            tuple(table["family"] for table in tables),
            mvs,
            meta_features.reshape(len(tables), len(traits)),
            models,
            recipes,
            regrets.reshape(len(tables), len(models), len(SIZES), len(recipes)) / _STEPS_A_POINT,
            float(entry["loss_a_point"]),
            derived,
        )
        if not tasks[task].is_enough or "linear" not in models:
            raise ValueError("too few tables or unknown models")
    runtime_models = {name: RuntimeModel(*stored) for name, stored in plain["tariffs"].items()}
    trial = Job.of(Workload(1, 1, 0, 1, 0, 1, False), MetaFeatures(*np.ones(len(MetaFeatures._fields))))
    if not all(
        runtime_models[name].seconds(trial) >= 0 for known in tasks.values() for name in known.recipes
    ):
        raise ValueError("undefined prices")
    if not 0 < plain["pace"] < np.inf:
        raise ValueError("undefined pace")
    return Knowledge(tasks, runtime_models, float(plain["pace"]))
