"""The ``featpick`` command. NumPy, polars and scikit-learn load only once a command has work to do."""

import atexit
import gc
import io
import re
import sys
from collections.abc import Sequence

from cyclopts import CycloptsError, MissingArgumentError, UnusedCliTokensError

from featpick.cli.commands import app
from featpick.cli.flags import in_flags
from featpick.cli.streams import heard_or_not
from featpick.errors import InputError
from featpick.report.wording import visible

_BAD_INPUT, _INTERRUPTED = 2, 130


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, by default that of ``sys.argv``, and return its exit code."""
    tokens = list(sys.argv[1:] if arguments is None else arguments)
    gc.set_threshold(100_000)  # Importing and compiling make many objects, and hardly any garbage.
    atexit.register(gc.freeze)  # A last collection of them all would take half a second.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        command, bound, unparsed = app.parse_args(tokens, print_error=False, exit_on_error=False)
        command(*bound.args, **bound.kwargs, **dict.fromkeys(unparsed, tokens))
    except CycloptsError as error:
        return _refuse(_usage_fault(error))
    except InputError as error:
        return _refuse(in_flags(error.message))
    except MemoryError:
        return _refuse("There is not enough memory for this table. Set --memory to what is free.")
    except KeyboardInterrupt:
        return _INTERRUPTED
    return 0


def _usage_fault(error: CycloptsError) -> str:
    if isinstance(error, UnusedCliTokensError) and error.unused_tokens:
        return (
            f"{error.unused_tokens[0]!r} belongs to no option. Put quotes around a name with spaces, "
            "commas between columns, and --target before the column to predict."
        )
    message = " ".join(str(error).split())
    option = re.search(r"--[\w-]+", message) if isinstance(error, MissingArgumentError) else None
    if option and option[0] in (error.root_input_tokens or ())[:-1]:
        return f"{message} If it starts with a hyphen, write {option[0]}=VALUE."
    return message


def _refuse(message: str) -> int:
    with heard_or_not(sys.stderr):
        print(f"featpick: {visible(message)}", file=sys.stderr)
    return _BAD_INPUT
