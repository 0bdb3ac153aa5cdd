"""Standard output and standard error, whose reader may go away."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO


@contextmanager
def heard_or_not(stream: TextIO) -> Iterator[TextIO]:
    """A reader that has seen enough, such as head, must not cost the user the files yet to be written."""
    try:
        yield stream
        stream.flush()
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.EINVAL):  # Windows raises the second.
            raise
        # Later writes, and Python's own flush on exit, must not fail too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
