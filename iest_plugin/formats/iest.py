"""WASSA 2018 IEST files: `label<TAB>tweet`, with no header and no quoting."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from iest_plugin.common.errors import InputError, PathLike
from iest_plugin.formats.choices import parse_choice
from iest_plugin.formats.lines import read_lines
from iest_plugin.formats.task_rows import SEPARATOR_HINT, TaskLayout, read_task_rows

LABELS = ("anger", "disgust", "fear", "joy", "sad", "surprise")
IEST_LAYOUT = TaskLayout(("label", "text"), 0, LABELS)
# The official trial and test files have this placeholder label on every row.
_DUMMY_LABEL = "joy"
_HEADER = re.compile(r"\s*(label|emotion|class)\s*\t\s*(tweet|text|sentence)\s*", re.IGNORECASE)


class IestRow(NamedTuple):
    line: int
    text: str
    label: str | None


def get_labels_path(path: PathLike) -> Path:
    return Path(os.path.splitext(os.fspath(path).removesuffix(".gz"))[0] + ".labels")


def is_dummy_column(labels: Iterable[str | None]) -> bool:
    label_count = 0
    for label in labels:
        if label != _DUMMY_LABEL:
            return False
        label_count += 1
    return label_count > 1


def read_iest(
    path: PathLike, require_labels: bool, encoding: str | None = None
) -> Iterator[IestRow]:
    """Yield the tweets of `path` with their gold labels, never with the dummy column."""
    rows = _parse_rows(path, encoding)
    labels_path = get_labels_path(path)
    if labels_path.is_file():
        rows = _join_labels(path, rows, labels_path)
    elif is_dummy_column(row.label for row in rows if row.label):
        if require_labels:
            raise InputError(
                f"{path} has no gold labels: its first column is the dummy '{_DUMMY_LABEL}' on "
                f"every row. For the trial set, put {labels_path.name} beside it; for the test "
                "set, use test-text-labels.csv"
            )
        rows = [row._replace(label=None) for row in rows]
    for row in rows:
        if require_labels and row.label is None:
            cause = f"found no label in {row.text[:30]!r}; expected a label, a tab and a tweet"
            raise InputError.at(
                path, row.line, cause + " (dataset_reader.type `table` reads other formats)"
            )
    yield from rows


def _parse_rows(path: PathLike, encoding: str | None) -> list[IestRow]:
    lines = read_task_rows(path, IEST_LAYOUT, encoding)
    first_index = next((i for i, (_, cells) in enumerate(lines) if len(cells) > 1), None)
    if first_index is not None and _HEADER.fullmatch("\t".join(lines[first_index][1])):
        lines = lines[first_index + 1 :]
    if not lines:
        raise InputError(f"{path} contains no tweets")
    rows = []
    for line_number, cells in lines:
        if len(cells) > 2:
            cause = f"found {len(cells)} cells; expected a label and a tweet. {SEPARATOR_HINT}"
            raise InputError.at(path, line_number, cause)
        if len(cells) == 2:
            rows.append(IestRow(line_number, cells[1], _parse_label(path, line_number, cells[0])))
        elif cells[0].strip().lower() in LABELS:
            raise InputError.at(
                path, line_number, f"found the label {cells[0]!r} and no tweet after it"
            )
        else:
            rows.append(IestRow(line_number, cells[0], None))
    return rows


def _parse_label(path: PathLike, line: int, cell: str) -> str:
    return parse_choice(path, line, cell, "label", LABELS)


def _join_labels(path: PathLike, rows: list[IestRow], labels_path: Path) -> list[IestRow]:
    labels = [
        _parse_label(labels_path, line_number, line)
        for line_number, line in read_lines(labels_path)
        if line.strip()
    ]
    if len(labels) != len(rows):
        raise InputError(
            f"{labels_path} has {len(labels):,} labels but {path} has {len(rows):,} tweets; "
            "they must match line by line"
        )
    if any(row.label not in (None, _DUMMY_LABEL) for row in rows):
        for row, label in zip(rows, labels, strict=True):
            if row.label not in (None, label):
                cause = f"the label is '{row.label}' here but '{label}' in {labels_path}"
                raise InputError.at(path, row.line, cause + "; remove the incorrect one")
    return [row._replace(label=label) for row, label in zip(rows, labels, strict=True)]
