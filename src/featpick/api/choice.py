"""A choice of columns that can be saved, and applied to new tables."""

import json
import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import narwhals.stable.v2 as nw

from featpick import __version__
from featpick.api.matching import on_disk, read_like_first
from featpick.data.annotated import is_anndata
from featpick.errors import InputError, near_misses
from featpick.io import AnyTable, LazyTable, ReadOptions, atomic_write, check_destination, write_table
from featpick.io.destination import expanded
from featpick.io.options import as_options
from featpick.io.writing import columns_as_written
from featpick.phrases import listed

if TYPE_CHECKING:
    from featpick.api.result import Result

FORMAT = 1
_KIND = "featpick choice"


@dataclass(frozen=True)
class Choice:
    """The columns that a run kept, in a form that can be saved and applied to new tables.

    It is saved as plain JSON, which is safe to share and easy to edit. Unlike a pickle, the file opens in
    later versions of featpick. `Result.save` and ``featpick select --save`` write one, and `load` reads it.

    Attributes
    ----------
    selected : list of str
        The kept columns, the most useful first, and then any covariates. A new table needs only these.
    written : list of str
        Those and the target, identifiers, groups, time and weights, in the order in which they are written.
    target : str or None
        The name of the target.
    task, method : str
        The task, and the key of the leading method.
    score : dict
        The fields of the run's `Score`.
    seed : int
        The seed of the run.
    settings : dict
        The options of the run, by their names in Python.
    read : dict
        How the file was read: the options that were ``given``, and all ``options`` with the guesses.

    Examples
    --------
    >>> import polars as pl
    >>> from featpick import Choice
    >>> Choice(selected=["b"], written=["id", "b"]).apply(pl.DataFrame({"a": [1], "b": [2]})).columns
    ['b']
    """

    selected: list[str]
    written: list[str]
    target: str | None = None
    task: str = ""
    method: str = ""
    score: dict[str, Any] = field(default_factory=dict)
    seed: int = 0
    settings: dict[str, Any] = field(default_factory=dict)
    read: dict[str, Any] = field(default_factory=lambda: {"columns": 0, "given": {}, "options": {}})

    @classmethod
    def of(
        cls,
        result: "Result",
        *,
        columns: Sequence[str] | None = None,
        companions: Iterable[str | None] = (),
        settings: dict[str, Any] | None = None,
        read: dict[str, Any] | None = None,
    ) -> Self:
        """Return the choice that a result holds.

        The result's target and identifiers go along with the kept columns.

        Parameters
        ----------
        result : Result
            What `select` returned.
        columns : sequence of str or None, default None
            The table's columns in their order. By default they are the result's, and then the target.
        companions : iterable of str or None, default ()
            More columns to carry along, such as those of groups, time and weights.
        settings, read : dict or None, default None
            See the attributes. Without ``read``, a new file is read as it is.

        Returns
        -------
        Choice
            The choice, ready to save or apply.
        """
        from featpick.api.result import as_json  # It loads Numba, which applying a choice does not need.

        others = [name for name in (*companions, *result.targets, result.event) if name is not None]
        wanted = {*result.selected, *result.covariates, *result.companions, *others}
        order = [*result.columns["name"], *others] if columns is None else columns
        seed = result.selector.random_state
        return cls(
            selected=[*result.selected, *(result.covariates if result.selected else ())],
            written=[name for name in dict.fromkeys(order) if name in wanted],
            target=result.target,
            task=result.task,
            method=result.method,
            score=as_json(result.score),
            seed=seed if isinstance(seed, int) else 0,
            settings=as_json(settings or {}),
            read=read or {"columns": len(order), "given": {}, "options": {}},
        )

    def apply(
        self,
        table: Any,
        out: str | os.PathLike[str] | None = None,
        *,
        escape_formulas: bool = True,
        **options: Any,
    ) -> Any:
        """Return the kept columns of a new table, with those of their companions that it has.

        Parameters
        ----------
        table : frame, AnnData, str or path
            The new table. Columns are found by name, so it need not have the dropped ones. A file is read as
            the first one was.
        out : str, path or None, default None
            For a file: write the columns here too, as ``featpick apply`` does.
        escape_formulas : bool, default True
            In CSV and TSV output, put an apostrophe before text that a spreadsheet would run as a formula.
        **options
            For a file: any field of `ReadOptions`.

        Returns
        -------
        frame or AnnData
            The same kind of table as came in. A file comes back as a polars frame, with the types that
            ``--out`` gives to Parquet. That frame is lazy if the file is too large to load, or is a folder.

        Raises
        ------
        InputError
            If the table lacks a kept column, or if no column was kept.
        """
        if not isinstance(table, str | os.PathLike):
            if out is not None or options:
                raise InputError(
                    "A frame is not read or written here. Pass its file, or leave out the options."
                )
            return self._of_frame(table)
        if out is not None:
            check_destination(out, [table], table=True)
        with self.opened(table, as_options(options)) as opened:
            names = self.columns_among(opened.names)
            notes = () if out is None else write_table(opened, names, out, escape_formulas=escape_formulas)
            for note in (*opened.notes, *notes):
                logging.getLogger("featpick").warning(note)
            frame = columns_as_written(opened, names, with_types=True)
            return frame if isinstance(opened, LazyTable) and os.fspath(table) != "-" else frame.collect()

    def _of_frame(self, table: Any) -> Any:
        if is_anndata(table):
            kept = set(self.columns_among([*map(str, table.var_names), *map(str, table.obs.columns)]))
            return table[:, [str(name) in kept for name in table.var_names]].copy()
        if hasattr(table, "all_names"):  # A sparse matrix from `open_table`.
            return table.select(self.columns_among(table.all_names))
        frame = nw.from_native(table, pass_through=True)
        if not isinstance(frame, nw.DataFrame | nw.LazyFrame):
            raise InputError("A choice finds its columns by name, so it needs a frame or the path of a file.")
        names = {str(name): j for j, name in enumerate(frame.collect_schema().names())}
        return frame.select(nw.nth([names[name] for name in self.columns_among(list(names))])).to_native()

    @contextmanager
    def opened(self, path: str | os.PathLike[str], options: ReadOptions) -> Iterator[AnyTable]:
        """Read a new file as the first one was read, or else as it is. The given `options` come first.

        :meta private:
        """
        self._require_columns()
        with on_disk(Path(path)) as file:
            yield read_like_first(file, self, options)

    def columns_among(self, names: Sequence[str]) -> list[str]:
        """Return what to keep of a table with these columns, in the order of the output.

        :meta private:
        """
        self._require_columns()
        if fault := self.lacking(names):
            raise fault
        known = set(names)
        return [name for name in dict.fromkeys([*self.written, *self.selected]) if name in known]

    def _require_columns(self) -> None:
        if not self.selected:
            raise InputError("The choice keeps no column: its run found no signal.")

    def lacking(self, names: Sequence[str]) -> InputError | None:
        """Return the error for a table with these columns, if it lacks any that were kept.

        :meta private:
        """
        known = set(names)
        if not (missing := [name for name in self.selected if name not in known]):
            return None
        hint = near_misses(missing[0], known.difference(self.selected))
        lacked = listed(list(map(repr, missing)), 50)
        return InputError(f"The table lacks {len(missing):,} of the saved columns: {lacked}. {hint}".strip())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the choice as JSON.

        Parameters
        ----------
        path : str or path
            The file, whose name must end in ``.json``. It appears whole or not at all.
        """
        # A slip must not put JSON in the place of someone's table.
        if Path(path).suffix.lower() != ".json":
            raise InputError(f"Cannot write {os.fspath(path)!r}: a choice is JSON, so end its name in .json.")
        content = {"kind": _KIND, "format": FORMAT, "featpick": __version__} | asdict(self)
        with atomic_write(path) as file:
            file.write(f"{json.dumps(content, indent=2, allow_nan=False)}\n".encode())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read what `save`, `Result.save` or ``featpick select --save`` wrote.

        Parameters
        ----------
        path : str or path
            The JSON file.

        Returns
        -------
        Choice
            The saved choice.
        """
        name = repr(os.fspath(path))
        foreign = InputError(f"{name} is not a choice that featpick saved.")
        try:
            content = json.loads(expanded(path).read_bytes())
        except OSError as error:
            raise InputError(f"Cannot read {name}: {error.strerror}.") from None
        except (ValueError, RecursionError):
            raise foreign from None
        if not isinstance(content, dict) or content.get("kind") != _KIND:
            raise foreign
        if content.get("format") != FORMAT:
            raise InputError(
                f"{name} has format {content.get('format')!r}, and this featpick reads format {FORMAT}. "
                "Upgrade featpick, or select again."
            )
        try:
            choice = cls(**{each.name: content[each.name] for each in fields(cls)})
            choice._check()
        except (KeyError, TypeError, AttributeError) as error:
            fault = f"{error} is missing" if isinstance(error, KeyError) else str(error)
            raise InputError(f"{name} is damaged: {fault}.") from None
        return choice

    def _check(self) -> None:
        for names in (self.selected, self.written):
            if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
                raise TypeError("columns must be a list of names")
        for kind in ("given", "options"):
            ReadOptions(**self.read[kind])
        if not isinstance(self.read["columns"], int):
            raise TypeError("the number of columns must be a whole number")
