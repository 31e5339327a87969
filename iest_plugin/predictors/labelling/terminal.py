"""Results as a table for a terminal."""

import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from operator import itemgetter
from typing import IO, Any, NamedTuple

from iest_plugin.formats.tables import Table
from iest_plugin.formats.tables.chunks import Chunk
from iest_plugin.formats.tables.encoders.base import EncodedChunk, Encoder, Writer
from iest_plugin.predictors.labelling.labeller import (
    CONTRIBUTIONS,
    EMOTION,
    EMOTIONS,
    SKIPPED,
    TRUNCATED,
)
from iest_plugin.tasks import INTENSITY, NEUTRAL, Column
from iest_plugin.text.screening import NO_WORDS, NOT_ENGLISH

# Characters that would move the cursor, change colours or reverse the line.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]+")
_MAX_TEXT_CHARACTERS = 400
_CUE_COUNT = 3
_CUES_WIDTH = 20
_SKIP_NOTES = {NO_WORDS: " (skipped: no words)", NOT_ENGLISH: " (skipped: not English)"}

# One row's cells from one model.
type Cells = dict[Column, Any]


class _Field(NamedTuple):
    title: str
    width: int
    get_value: Callable[[Cells], Any]


class TerminalEncoder(Encoder):
    """Shows the main results and the text. Widths are fixed, so chunks are aligned."""

    def __init__(self, table: Table, columns_by_model: list[list[Column]]) -> None:
        super().__init__(table, {}, escape_formulas=False)
        self._columns_by_model = columns_by_model
        self._fields_by_model = list(map(_choose_fields, columns_by_model))
        self._encoding = sys.stdout.encoding or "utf-8"

    def encode(self, chunk: Chunk, added_columns: Sequence[Any]) -> EncodedChunk:
        rows = []
        for text, *row_values in zip(chunk.texts, *added_columns, strict=True):
            remaining, row, notes = iter(row_values), [], {}
            for columns, fields in zip(self._columns_by_model, self._fields_by_model, strict=True):
                cells = {column: next(remaining) for column in columns}
                row += [_format_value(field.get_value(cells)) for field in fields]
                note = " (truncated)" if cells.get(TRUNCATED) else ""
                notes[_SKIP_NOTES.get(cells.get(SKIPPED, ""), note)] = True
            rows.append([*row, _format_value(text) + "".join(notes)])
        return EncodedChunk(self._render_rows(rows, show_header=False))

    @contextmanager
    def open_writer(self, stream: IO[bytes]) -> Iterator[Writer]:
        def write(encoded: EncodedChunk) -> None:
            stream.write(encoded.content)
            stream.flush()

        write(EncodedChunk(self._render_rows([], show_header=True)))
        yield write

    def _render_rows(self, rows: list[list[str]], show_header: bool) -> bytes:
        import rich.console
        import rich.table

        table = rich.table.Table(box=None, show_header=show_header, expand=True, pad_edge=False)
        for fields in self._fields_by_model:
            for title, width, _ in fields:
                table.add_column(
                    _format_value(title), width=max(len(title), width), overflow="fold"
                )
        table.add_column("text", ratio=1, overflow="fold")
        for row in rows:
            table.add_row(*row)
        console = rich.console.Console(
            color_system=None, markup=False, emoji=False, highlight=False, force_jupyter=False
        )
        with console.capture() as captured:
            console.print(table)
        lines = (line.rstrip() + "\n" for line in captured.get().splitlines())
        return "".join(lines).encode(self._encoding, errors="replace")


def _choose_fields(columns: list[Column]) -> list[_Field]:
    intensity_columns = [column for column in columns if column.role == INTENSITY]
    if EMOTION in columns:
        labels = [column.label or "" for column in columns] + [NEUTRAL] * (EMOTIONS in columns)
        label_width = max(map(len, labels))
        fields = [
            _Field("emotion", label_width, itemgetter(EMOTION)),
            _Field("confidence", 4, itemgetter(Column("confidence", float))),
        ]
        if intensity_columns:
            fields.append(_Field("intensity", 4, _get_main_intensity))
        if EMOTIONS in columns:
            fields.append(_Field("also", label_width, _get_other_labels))
    else:
        fields = [_Field(column.label or "", 4, itemgetter(column)) for column in intensity_columns]
    if CONTRIBUTIONS in columns:
        fields.append(_Field("cues", _CUES_WIDTH, _get_cues))
    return fields


def _get_main_intensity(cells: Cells) -> float | None:
    return cells.get(Column(INTENSITY, float, cells[EMOTION]))


def _get_other_labels(cells: Cells) -> str:
    return " ".join((cells[EMOTIONS] or [])[1:])


def _get_cues(cells: Cells) -> str:
    """Return the tokens with the largest positive weights."""
    ranked = sorted(cells[CONTRIBUTIONS] or [], key=_get_max_weight, reverse=True)
    tokens = dict.fromkeys(item["token"] for item in ranked if _get_max_weight(item) > 0)
    return " ".join(list(tokens)[:_CUE_COUNT])


def _get_max_weight(contribution: dict[str, Any]) -> float:
    weight = contribution["weight"]
    return max(weight.values()) if isinstance(weight, dict) else weight


def _format_value(value: str | float | None) -> str:
    if value is None or value != value:
        return ""
    if not isinstance(value, str):
        return f"{value:.2f}"
    text = _UNPRINTABLE.sub(" ", value)
    return text if len(text) <= _MAX_TEXT_CHARACTERS else text[:_MAX_TEXT_CHARACTERS] + "…"
