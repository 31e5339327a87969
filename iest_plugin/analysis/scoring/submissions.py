"""Reads an EmoInt submission: `{emotion}-pred.txt` files in a zip, a directory or a glob."""

import os
import re
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from iest_plugin.analysis.scoring.records import Records, create_records
from iest_plugin.common.errors import InputError
from iest_plugin.formats.tables import ReadOptions, Table
from iest_plugin.formats.tables.headerless import read_emoint_layout
from iest_plugin.formats.tables.sources import Source

MAX_UNPACKED_BYTES = 100_000_000

# `anger-pred.txt` in 2017 and `EI-reg_en_anger_pred.txt` in 2018, but not macOS's `._` files.
_SUBMITTED_NAME = re.compile(r"(.*/)?[^./][^/]*[-_]pred\.txt", re.IGNORECASE)


def is_submission(path: str) -> bool:
    """Whether `path` is a directory or a zip that holds `{emotion}-pred.txt` files.

    A damaged zip counts as one, so that reading it reports the damage.
    """
    if os.path.isdir(path):
        return bool(_select_submitted_names(os.listdir(path)))
    if not os.path.isfile(path):
        return False
    try:
        with zipfile.ZipFile(path) as archive:
            return bool(_select_submitted_names(archive.namelist()))
    except zipfile.BadZipFile:
        return path.lower().endswith(".zip")


def read_submission(path: str) -> Records:
    return read_intensity_rows(path, map(read_emoint_layout, _iter_sources(path)))


def read_intensity_rows(name: str, tables: Iterable[Table]) -> Records:
    """Read the EmoInt layout. A predicted score, unlike a gold one, can be outside 0 to 1."""
    rows = [
        ((table.source.name, row.line), [cell.strip() for cell in row.cells])
        for table in tables
        for row in table.iter_rows()
    ]
    return create_records(
        name,
        [location for location, _ in rows],
        ids=[cells[0] for _, cells in rows],
        emotions=[cells[2].lower() for _, cells in rows],
        values=[cells[3] for _, cells in rows],
    )


def _select_submitted_names(names: list[str]) -> list[str]:
    return sorted(filter(_SUBMITTED_NAME.fullmatch, names))


def _iter_sources(path: str) -> Iterator[Source]:
    if not os.path.isdir(path):
        yield from _iter_zip_sources(path)
        return
    for name in _select_submitted_names(os.listdir(path)):
        file_path = os.path.join(path, name)
        yield Source(file_path, file_path, ReadOptions())


def _iter_zip_sources(path: str) -> Iterator[Source]:
    try:
        with zipfile.ZipFile(path) as archive, tempfile.TemporaryDirectory() as directory:
            names = _select_submitted_names(archive.namelist())
            if sum(archive.getinfo(name).file_size for name in names) > MAX_UNPACKED_BYTES:
                raise InputError(
                    f"{path} unpacks to more than the limit of {MAX_UNPACKED_BYTES:,} bytes; "
                    "unpack it and give the directory"
                )
            for name in names:
                # The member's own name can contain `../`.
                temporary_path = Path(directory, "member")
                with archive.open(name) as member:
                    temporary_path.write_bytes(member.read(MAX_UNPACKED_BYTES))
                yield Source(str(temporary_path), f"{path}: {name}", ReadOptions())
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"{path} is a damaged or encrypted zip file ({error})") from None
