"""Write a file whole or not at all, and never over an input."""

import os
import shutil
import signal
import threading
import uuid
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from featpick.errors import InputError

TABLE_SUFFIXES = (".csv", ".tsv", ".parquet", ".xlsx")

_ENDING_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP", "SIGINT") if hasattr(signal, name)]
_drafts: set[Path] = set()


def check_destination(
    path: str | os.PathLike[str], inputs: Iterable[str | os.PathLike[str] | None], *, table: bool = False
) -> None:
    """Refuse a path that cannot be written, or that is one of `inputs` under any name or link.

    Parameters
    ----------
    path : str or path
        The file to be written.
    inputs : iterable of str, path or None
        Files that must survive, and folders that must stay as they are. ``"-"`` stands for whatever file
        standard input comes from.
    table : bool, default False
        Also refuse a suffix that `write_table` does not know.
    """
    target, name = real_path(path), repr(os.fspath(path))
    if table and Path(path).suffix.lower() not in TABLE_SUFFIXES:
        raise InputError(f"Cannot write {name}: its name must end in one of {', '.join(TABLE_SUFFIXES)}.")
    if not os.path.isdir(target.parent):  # noqa: PTH112 (Path.is_dir raises for some names)
        raise InputError(f"Cannot write {name}: its folder does not exist.")
    existing = _status(target)
    # A link may lead into a folder, or stand in it.
    around = {*target.parents, *(real_path(expanded(path).parent) / "_").parents}
    folders = [*filter(None, map(_status, around))]
    for source in filter(None, inputs):
        if not (status := _status(0 if source == "-" else expanded(source))):
            continue
        if existing and os.path.samestat(existing, status):
            raise InputError(f"Cannot write {name}: it is an input file. Choose another name.")
        if any(os.path.samestat(folder, status) for folder in folders):
            raise InputError(
                f"Cannot write {name} inside the input folder, where it could be taken for part of the "
                f"table. Choose a place outside {os.fspath(source)!r}."
            )
    if existing and not target.is_file():
        raise InputError(f"Cannot write {name}: it is a folder or a device, not a file.")
    if not os.access(target.parent, os.W_OK) or (existing and not _opens(target)):
        raise InputError(f"Cannot write {name}: permission denied, or another program has it open.")


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Open a binary file that takes the place of `path` once the block ends without an error.

    Examples
    --------
    >>> path = getfixture("tmp_path") / "result.json"
    >>> with atomic_write(path) as file:
    ...     _ = file.write(b"{}")
    >>> path.read_text()
    '{}'
    """
    check_destination(path, ())
    target = real_path(path)
    draft = target.with_name(f".featpick-{uuid.uuid4().hex}.part")
    try:
        with _short_lived(draft):
            with draft.open("xb") as file:
                if target.exists():
                    shutil.copymode(target, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {os.fspath(path)!r}: {error.strerror or error}.") from None


@contextmanager
def _short_lived(draft: Path) -> Iterator[None]:
    """Remove the draft after the block, and also before a signal ends the process without unwinding it."""
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for number in _ENDING_SIGNALS:
                if signal.getsignal(number) == signal.SIG_DFL:
                    stack.callback(signal.signal, number, signal.signal(number, _end_without_drafts))
        _drafts.add(draft)
        stack.callback(_drafts.discard, draft)
        stack.callback(draft.unlink, missing_ok=True)
        yield


def _end_without_drafts(number: int, _: object) -> None:
    for draft in list(_drafts):
        with suppress(OSError):
            draft.unlink()
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
    raise SystemExit(128 + number)  # The first process of a container is deaf to the default action.


def expanded(path: str | os.PathLike[str]) -> Path:
    """Expand ``~``. `Path.expanduser` raises for a file with a name such as ~old.csv."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def real_path(path: str | os.PathLike[str]) -> Path:
    return Path(os.path.realpath(expanded(path)))


def _opens(file: Path) -> bool:
    """On Windows, `os.access` does not see that a spreadsheet holds the file."""
    with suppress(OSError), file.open("r+b"):
        return True
    return False


def _status(file: Path | int) -> os.stat_result | None:
    try:
        return os.stat(file)  # noqa: PTH116 (it may be a file descriptor)
    except OSError:
        return None
