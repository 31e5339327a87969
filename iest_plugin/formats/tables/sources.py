"""The input files of a table, each of which can be read repeatedly."""

import os
import posixpath
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass
from functools import cached_property
from io import BufferedReader
from itertools import chain
from pathlib import Path

from iest_plugin.common.errors import InputError, PathLike
from iest_plugin.formats.decompression import detect_compression, open_bytes
from iest_plugin.formats.lines import TextFormat, decode_blocks, split_blocks
from iest_plugin.formats.paths import (
    STANDARD_INPUT,
    find_input_files,
    get_display_name,
    select_data_files,
)
from iest_plugin.formats.tables.columns import TEXT_NAMES

ZIP_MAGIC = (b"PK\x03\x04", b"PK\x05\x06")
# Zip files that are documents, by a member that identifies them.
_UNSUPPORTED_DOCUMENTS = {
    "xl/workbook.bin": "an xlsb workbook; save it as xlsx or CSV",
    "META-INF/manifest.xml": "an OpenDocument file; save it as xlsx or CSV",
    "Index/Document.iwa": "a Numbers or Pages document; export it as xlsx or CSV",
    "word/document.xml": "a Word document; expected a table or a text file",
    "ppt/presentation.xml": "a PowerPoint document; expected a table or a text file",
}


@dataclass(frozen=True)
class ReadOptions:
    """How to read a table. An option that is None is detected from the file.

    # Parameters

    text_column : A column name, or a dotted path into nested records.
    header : False if a CSV, TSV or xlsx file has no header row.
    require_text : False to accept a table without a text column.
    header_names : Further columns that the caller expects. They identify the header row, and a
        dotted path among them becomes a column of a JSON table.
    """

    text_column: str | None = None
    encoding: str | None = None
    format: str | None = None
    sheet: str | None = None
    header: bool = True
    require_text: bool = True
    header_names: tuple[str, ...] = ()

    @property
    def expected_names(self) -> tuple[str, ...]:
        """The column names that identify a header row."""
        text_names = TEXT_NAMES if self.text_column is None else (self.text_column,)
        return (*text_names, *self.header_names)


@dataclass(frozen=True)
class Source:
    """The file at `path`, or `member` if that file is a zip. Messages refer to it as `name`."""

    path: str
    name: str
    options: ReadOptions
    member: zipfile.Path | None = None

    def open_bytes(self) -> AbstractContextManager[BufferedReader]:
        return open_bytes(self.member or self.path, self.name)

    def read_head(self) -> bytes:
        with self.open_bytes() as stream:
            return stream.peek()

    @cached_property
    def text_format(self) -> TextFormat:
        return TextFormat(self.read_head(), self.options.encoding)

    def iter_blocks(self) -> Iterator[str]:
        text_format = self.text_format
        with self.open_bytes() as stream:
            yield from decode_blocks(stream, self.name, text_format)

    def iter_lines(self) -> Iterator[str]:
        """Yield lines without their terminator. A line that ends in CRLF keeps the CR."""
        blocks = self.iter_blocks()
        return chain.from_iterable(split_blocks(blocks, self.name, self.text_format.line_end))

    def find_sibling(self, file_name: str) -> "Source | None":
        """Return the file `file_name` of the same directory or zip file, if it exists."""
        if self.member:
            member = zipfile.Path(
                self.member.root, posixpath.join(posixpath.dirname(self.member.at), file_name)
            )
            name = f"{self.path}: {member.at}"
            return Source(self.path, name, self.options, member) if member.exists() else None
        path = Path(self.path).with_name(file_name)
        return Source(str(path), str(path), self.options) if path.is_file() else None


def open_sources(pattern: PathLike, options: ReadOptions, stack: ExitStack) -> list[Source]:
    """Return a source for each file and zip member of `pattern`. `stack` owns temporary files."""
    sources = []
    for path in find_input_files(pattern):
        source = Source(path, get_display_name(path), options)
        if path == STANDARD_INPUT or not os.path.isfile(path):
            source = _spool_source(source, stack)
        if source.read_head().startswith(ZIP_MAGIC):
            sources += _list_members(make_seekable(source, stack), stack)
        else:
            sources.append(source)
    return sources


def make_seekable(source: Source, stack: ExitStack) -> Source:
    """Return a source whose `path` is an uncompressed regular file."""
    with open(source.path, "rb") as file:
        is_compressed = source.member or detect_compression(file.read(16))
    return _spool_source(source, stack) if is_compressed else source


def _spool_source(source: Source, stack: ExitStack) -> Source:
    if sys.platform == "linux":  # An unlinked file does not outlive the process, even on SIGKILL.
        spool = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        path = f"/proc/{os.getpid()}/fd/{spool.fileno()}"
    else:
        path = os.path.join(stack.enter_context(tempfile.TemporaryDirectory()), "input")

    def iter_content() -> Iterator[bytes]:
        with source.open_bytes() as stream:
            yield from iter(stream.read1, b"")

    try:
        with open(path, "wb") as file:
            file.writelines(iter_content())
    except OSError as error:
        raise InputError(
            f"cannot copy {source.name} to {tempfile.gettempdir()}: {error.strerror}; set TMPDIR"
        ) from None
    return Source(path, source.name, source.options)


def _list_members(source: Source, stack: ExitStack) -> list[Source]:
    """Return the data files of a zip file, or `source` itself if it is a workbook."""
    try:
        archive = zipfile.ZipFile(source.path)
    except (zipfile.BadZipFile, ValueError, NotImplementedError) as error:
        kind = "xlsx workbook" if source.name.lower().endswith(".xlsx") else "zip file"
        raise InputError(f"{source.name} is not a complete {kind} ({error})") from None
    names = {name for name in archive.namelist() if not name.endswith("/")}
    for name, description in _UNSUPPORTED_DOCUMENTS.items():
        if name in names:
            archive.close()
            raise InputError(f"{source.name} is {description}")
    if "_rels/.rels" in names:
        archive.close()
        return [source]
    root = zipfile.Path(stack.enter_context(archive))
    return [
        Source(source.path, f"{source.name}: {name}", source.options, root / name)
        for name in select_data_files(source.name, names)
    ]
