"""What a study has learned: each known table's meta-features and regrets, and the runtime models."""

import json
import os
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np

from featpick.advice.meta_dataset import SIZES, USUAL, MetaDataset
from featpick.advice.meta_features import MetaFeatures
from featpick.advice.recipes import Recipe, recipe_names
from featpick.advice.runtime import Job, RuntimeModel, Workload
from featpick.data.target import Target
from featpick.errors import InputError
from featpick.io import atomic_write

FORMAT = 1
VARIABLE = "FEATPICK_KNOWLEDGE"
FEWEST_TABLES = 3

_STEPS_A_POINT = 10


@dataclass(frozen=True, eq=False, repr=False)
class Knowledge:
    """The figures behind `recommend` and the prior of `AutoSelector`. It holds no table's data.

    Attributes
    ----------
    tasks : dict of str to MetaDataset
    runtime_models : dict of str to RuntimeModel
        What each recipe's time depends on.
    pace : float
        The `machine_pace` of the machine that was timed.

    Examples
    --------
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
        """Return the knowledge that comes with featpick."""
        return _parse(json.loads(files("featpick.advice").joinpath("knowledge.json").read_bytes()))

    @classmethod
    def of(cls, given: Any = None) -> "Knowledge":
        """Accept a `Knowledge` or a path. None means the file in FEATPICK_KNOWLEDGE, or the shipped one."""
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
        """Forget the results of a family, given by its own name or by that of one of its tables."""
        families = {name}
        for known in self.tasks.values():
            families |= {
                family for table, family in zip(known.names, known.families, strict=True) if table == name
            }
        rest = {task: known.without(families) for task, known in self.tasks.items()}
        return replace(
            self, tasks={task: known for task, known in rest.items() if len(known.names) >= FEWEST_TABLES}
        )

    def covering(self, task: str) -> "Knowledge":
        """Return this knowledge or, if its study had no tables of the task, the shipped one."""
        return self if task in self.tasks else self.shipped()

    def for_target(self, target: Target) -> tuple["Knowledge", MetaDataset]:
        """Return what covers the target's task, or else the nearest studied one, and its tables.

        Borrowed tables keep only the recipes that support the target.
        """
        task = target.studied_as or target.task
        used = self.covering(task)
        known = used.tasks[task]
        if task == target.task:
            return used, known
        kept = [r for r, name in enumerate(known.recipes) if target.task in Recipe.named(name).method.tasks]
        regrets = known.regrets[..., kept]
        regrets = regrets - regrets[:, :, [USUAL]].min(axis=-1, keepdims=True)
        return used, replace(known, recipes=tuple(known.recipes[r] for r in kept), regrets=regrets)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write JSON, a table a line. Regrets are whole tenths of a point."""
        tasks = {task: _as_plain(known) for task, known in self.tasks.items()}
        plain = {
            "format": FORMAT,
            "traits": MetaFeatures._fields,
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
            "traits": [float(f"{value:.4g}") for value in known.meta_features[i]],
            "shortfalls": np.round(_STEPS_A_POINT * known.regrets[i]).astype(int).ravel().tolist(),
        }
        for i in range(len(known.names))
    ]
    return {
        "models": known.models,
        "recipes": known.recipes,
        "loss_a_point": known.loss_a_point,
        "tables": tables,
    }


@lru_cache(maxsize=4)
def _load(text: bytes, name: str) -> Knowledge:
    try:
        plain = json.loads(text)
        if plain["format"] == FORMAT and tuple(plain["traits"]) == MetaFeatures._fields:
            return _parse(plain)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{name!r} is not a knowledge file that `featpick study learn` wrote.") from error
    raise InputError(f"{name!r} was written by another version of featpick. Learn it again from its study.")


def _parse(plain: dict[str, Any]) -> Knowledge:
    tasks = {}
    for task, entry in plain["tasks"].items():
        tables, models, recipes = entry["tables"], tuple(entry["models"]), tuple(entry["recipes"])
        meta_features, regrets, mvs = (
            np.array([table[key] for table in tables], float) for key in ("traits", "shortfalls", "mvs")
        )
        if not (set(recipes) <= set(recipe_names(task)) and np.isfinite(meta_features.sum() + regrets.sum())):
            raise ValueError("unknown methods or undefined figures")
        if len(tables) < FEWEST_TABLES or "linear" not in models:
            raise ValueError("too few tables or unknown models")
        tasks[task] = MetaDataset(
            tuple(table["name"] for table in tables),
            tuple(table["family"] for table in tables),
            mvs,
            meta_features.reshape(len(tables), len(MetaFeatures._fields)),
            models,
            recipes,
            regrets.reshape(len(tables), len(models), len(SIZES), len(recipes)) / _STEPS_A_POINT,
            float(entry["loss_a_point"]),
        )
    runtime_models = {name: RuntimeModel(*stored) for name, stored in plain["tariffs"].items()}
    trial = Job.of(Workload(1, 1, 0, 1, 0, 1, False), MetaFeatures(*np.ones(len(MetaFeatures._fields))))
    if not all(
        runtime_models[name].seconds(trial) >= 0 for known in tasks.values() for name in known.recipes
    ):
        raise ValueError("undefined prices")
    if not 0 < plain["pace"] < np.inf:
        raise ValueError("undefined pace")
    return Knowledge(tasks, runtime_models, float(plain["pace"]))
