"""Conversion of cells to Arrow arrays."""

from collections.abc import Iterable, Iterator, Sequence

import pyarrow as pa

from iest_plugin.formats.tables.cells import format_cell, replace_surrogates
from iest_plugin.formats.tables.chunks import Chunk, Column


def create_string_array(cells: Column) -> tuple[pa.Array, int]:
    """Return `cells` as strings, and the number of lone surrogates replaced with U+FFFD."""
    if not set(map(type, cells)) <= {str, type(None)}:
        cells = [None if cell is None else format_cell(cell) for cell in cells]
    try:
        return pa.array(cells, pa.string()), 0
    except UnicodeEncodeError:
        pairs = [(None, 0) if cell is None else replace_surrogates(cell) for cell in cells]
        return pa.array([text for text, _ in pairs], pa.string()), sum(count for _, count in pairs)


def convert_chunks(
    chunks: Iterable[Chunk], indices: Sequence[int], text_index: int | None
) -> Iterator[list[pa.Array]]:
    """Yield the columns at `indices` of each chunk, with the chunk's texts for `text_index`."""
    for chunk in chunks:
        if batch := getattr(chunk, "batch", None):
            arrays = batch.select(indices).columns
        else:
            arrays = [create_string_array(cells)[0] for cells in chunk.get_columns(indices)]
        yield [
            create_string_array(chunk.texts)[0] if index == text_index else array
            for index, array in zip(indices, arrays, strict=True)
        ]
