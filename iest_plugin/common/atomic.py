"""Atomic file replacement, and the check that an output path is not an input."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from iest_plugin.common.errors import InputError, PathLike

_MODEL_FILE_PATTERNS = (
    "model.tar.gz",
    "config.json",
    "meta.json",
    "*.th",
    "*.safetensors",
    "vocabulary/*",
    "assets/**/*",
)


@contextmanager
def write_atomically(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path that replaces `path` if the block raises no exception.

    The temporary path has the suffixes of `path`. A replaced file keeps its permission bits. A
    device or a named pipe is yielded itself.
    """
    target = Path(path)
    if target.is_dir():
        raise InputError(f"the output path {path} is a directory; expected a file")
    if target.exists() and not target.is_file():
        yield target
        return
    target = target.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    # The name is truncated so that the prefix cannot exceed the file system's 255-byte limit.
    temporary_path = target.with_name(f".{secrets.token_hex(4)}.tmp.{target.name[-50:]}")
    try:
        temporary_path.touch(0o600 if target.exists() else 0o666)
    except OSError as error:
        raise type(error)(error.errno, error.strerror, os.fspath(path)) from None
    try:
        yield temporary_path
        if target.exists():
            shutil.copymode(target, temporary_path)
        temporary_path.replace(target)
    finally:
        temporary_path.unlink(missing_ok=True)


def check_not_input(output: PathLike, *inputs: PathLike) -> None:
    """Raise `InputError` if `output` is in `inputs`, or is a model file of a directory in them."""
    model_files = [
        path
        for directory in filter(os.path.isdir, inputs)
        for pattern in _MODEL_FILE_PATTERNS
        for path in Path(directory).glob(pattern)
    ]
    for source in [*inputs, *model_files]:
        if os.path.isfile(source) and os.path.isfile(output) and os.path.samefile(source, output):
            raise InputError(f"{output} is an input of this command; choose another output file")
