"""Opens the output: a stream, a pipe, or a regular file with a checkpoint."""

import bz2
import gzip
import lzma
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

from iest_plugin.common.errors import InputError, PathLike
from iest_plugin.predictors.labelling.checkpoint import Checkpoint, open_checkpoint


def _open_zstd(stream: IO[bytes]) -> Any:
    from compression import zstd

    return zstd.ZstdFile(stream, "wb")


_COMPRESSORS: dict[str, Callable[[IO[bytes]], Any]] = {
    # Without a name or a time in the header, the bytes depend on the content alone.
    ".gz": lambda stream: gzip.GzipFile("", "wb", compresslevel=6, fileobj=stream, mtime=0),
    ".bz2": partial(bz2.BZ2File, mode="wb"),
    ".xz": partial(lzma.LZMAFile, mode="wb", preset=1),
    ".zst": _open_zstd,
    ".zstd": _open_zstd,
}


@contextmanager
def open_destination(
    output: PathLike | IO[bytes], fingerprint: str
) -> Iterator[tuple[IO[bytes], Checkpoint | None]]:
    if not isinstance(output, (str, os.PathLike)):
        yield output, None
        output.flush()
        return
    with ExitStack() as stack:
        try:
            # Only a regular output file can be checkpointed.
            if os.path.exists(output) and not os.path.isfile(output):
                checkpoint, stream = None, stack.enter_context(open(output, "wb"))
            else:
                checkpoint = stack.enter_context(open_checkpoint(output, fingerprint))
                stream = stack.enter_context(open(checkpoint.temporary_path, "wb"))
        except OSError as error:
            raise InputError(f"cannot write {output}: {error.strerror}") from None
        if compress := _COMPRESSORS.get(Path(output).suffix.lower()):
            stream = stack.enter_context(compress(stream))
        yield stream, checkpoint
