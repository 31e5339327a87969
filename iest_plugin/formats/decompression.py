"""The bytes of a file, a zip member or standard input, decompressed."""

import bz2
import gzip
import io
import lzma
import re
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from iest_plugin.common.errors import InputError, PathLike
from iest_plugin.formats.paths import STANDARD_INPUT, get_display_name

HEAD_BYTES = 1 << 20
# Reddit dumps are compressed with `zstd --long=31`; the library's default limit is 27.
_ZSTD_WINDOW_LOG = 31
_CORRUPTION_ERRORS = (EOFError, OSError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)


@contextmanager
def _open_zstd(stream: io.BufferedReader) -> Iterator[Any]:
    from compression import zstd

    options: dict[int, int] = {zstd.DecompressionParameter.window_log_max: _ZSTD_WINDOW_LOG}
    try:
        with zstd.open(stream, options=options) as content:
            yield content
    except zstd.ZstdError as error:
        raise OSError(error) from None


_CODECS: dict[str, tuple[bytes, Callable[[Any], Any]]] = {
    "gzip": (rb"\x1f\x8b", gzip.open),
    "bzip2": (rb"BZh[1-9](1AY&SY|\x17rE8P)", bz2.open),
    "xz": (rb"\xfd7zXZ\x00", lzma.open),
    # `pzstd` starts its output with a skippable frame.
    "zstd": (rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18", _open_zstd),
}


def detect_compression(head: bytes) -> str | None:
    return next((name for name, (magic, _) in _CODECS.items() if re.match(magic, head)), None)


@contextmanager
def open_bytes(
    path: PathLike | zipfile.Path, display_name: str | None = None
) -> Iterator[io.BufferedReader]:
    """Yield the decompressed content of `path`. `peek` returns up to `HEAD_BYTES` of it."""
    name = display_name or get_display_name(str(path))
    compression = None
    with ExitStack() as stack:

        def add_buffer(stream: Any) -> io.BufferedReader:
            reader = io.BufferedReader(stream, HEAD_BYTES)
            stack.callback(reader.detach)  # Closing the reader would close standard input.
            return reader

        try:
            if isinstance(path, zipfile.Path):
                compression = "zip"
                stream = add_buffer(stack.enter_context(_open_member(path, name)))
            elif path == STANDARD_INPUT:
                # A peek at the raw stream returns the available bytes without blocking for more.
                stream = add_buffer(getattr(sys.stdin.buffer, "raw", sys.stdin.buffer))
            else:
                stream = add_buffer(stack.enter_context(open(path, "rb")))
            if codec := detect_compression(stream.peek()):
                compression = codec
                with _CODECS[codec][1](stream) as content:
                    yield io.BufferedReader(content, HEAD_BYTES)
            else:
                yield stream
        except _CORRUPTION_ERRORS as error:
            if getattr(error, "errno", None) or not compression:
                reason = getattr(error, "strerror", error)
                raise InputError(f"cannot read {name}: {reason}") from None
            raise InputError(
                f"{name} is a corrupt or incomplete {compression} file ({error})"
            ) from None


def _open_member(member: zipfile.Path, name: str) -> Any:
    try:
        return member.open("rb")
    except RuntimeError:
        raise InputError(
            f"{name} is encrypted or uses an unsupported zip compression method; extract it first"
        ) from None
