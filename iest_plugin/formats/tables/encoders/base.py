"""The interface of the output formats, and conversions that they share."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import IO, Any, NamedTuple

import msgspec

from iest_plugin.formats.tables.cells import format_cell
from iest_plugin.formats.tables.chunks import Chunk, Column
from iest_plugin.formats.tables.table import Table

AddedTypes = Mapping[str, Any]


class EncodedChunk(NamedTuple):
    # Bytes, or an Arrow record batch for Parquet.
    content: Any
    escaped_formulas: int = 0
    replaced_surrogates: int = 0


Writer = Callable[[EncodedChunk], object]


class Encoder:
    """Converts chunks of `table`, extended with added columns, to one output format.

    An encoder and its results are picklable, and `encode` has no side effects, so it can run in any
    thread or process.

    # Parameters

    added_types : The type of each added column by name: `str`, `float`, `bool`, `list[str]`, or
        `list` for arbitrary JSON values.
    escape_formulas : Whether CSV and TSV cells that a spreadsheet would evaluate get a `'` prefix.
    """

    def __init__(self, table: Table, added_types: AddedTypes, escape_formulas: bool) -> None:
        self.column_names = [*table.columns, *added_types]
        self.added_types = dict(added_types)
        self.escape_formulas = escape_formulas

    def encode(self, chunk: Chunk, added_columns: Sequence[Any]) -> EncodedChunk:
        """Encode `chunk` with one sequence for each added column.

        None is an empty cell. A `float` column can also be a NumPy array with NaN for empty cells.
        """
        raise NotImplementedError

    def open_writer(self, stream: IO[bytes]) -> AbstractContextManager[Writer]:
        """Write the header, yield a function that writes encoded chunks, then write the footer."""
        raise NotImplementedError


def convert_to_list(cells: Any) -> Column:
    return cells.tolist() if hasattr(cells, "tolist") else cells


def format_scalars(cells: Any, null: str) -> list[str]:
    """Return numbers and booleans as JSON literals, with `null` for None and NaN."""
    literals = msgspec.json.encode(convert_to_list(cells)).decode()[1:-1]
    return literals.replace("null", null).split(",")


def format_added_cells(cells: Column, cell_type: Any) -> list[str | None]:
    """Return the cells of an added column as text, with a `list[str]` separated by commas."""
    format_value = ",".join if cell_type == list[str] else format_cell
    return [None if cell is None else format_value(cell) for cell in cells]
