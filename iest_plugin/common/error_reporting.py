"""Converts expected exceptions to a message and an exit status, for command-line entry points."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from iest_plugin.common.errors import InputError


@contextmanager
def report_errors(closed_pipe_status: int = 0) -> Iterator[None]:
    """Exit with one line on stderr for an input error, and silently on Ctrl-C or a closed pipe.

    With `ALLENNLP_DEBUG` set, exceptions propagate.
    """
    if os.environ.get("ALLENNLP_DEBUG"):
        yield
        return
    stderr = sys.stderr  # Training redirects `sys.stderr` to its log.
    try:
        yield
        sys.stdout.flush()
    except BrokenPipeError:
        # The consumer of stdout, such as `head`, has exited. The interpreter flushes stdout at
        # shutdown, which would raise the error again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(closed_pipe_status)
    except (InputError, OSError) as error:
        print("error:", " ".join(str(error).split()), file=stderr)
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)
