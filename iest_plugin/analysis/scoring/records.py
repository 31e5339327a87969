"""Gold labels or predictions as columns, in one representation for every file format."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from iest_plugin.common.errors import InputError
from iest_plugin.formats.numbers import parse_number
from iest_plugin.formats.tables.cells import format_cell, replace_surrogates

_PLAIN_DECIMAL = r"^-?[0-9]{1,20}(\.[0-9]+)?$"

type RowIndex = int | np.integer


class RowSource(NamedTuple):
    """Finds rows in their file. Line numbers are computed on demand, since few are ever used."""

    name: str
    # Returns the file name and line of a row index.
    locate_row: Callable[[int], tuple[str, int]]
    read_line_numbers: Callable[[], Sequence[int]]


@dataclass(frozen=True)
class Records:
    """String columns have no nulls: an empty cell is "". In number columns it is NaN."""

    source: RowSource
    # Each record's row index in `source`.
    row_indices: np.ndarray
    # A label, a number or an unparsed list of labels.
    values: pa.Array | None = None
    # Multi-label targets from 0 to 1, by label.
    indicators: dict[str, np.ndarray] = field(default_factory=dict)
    # Predicted intensities, by emotion.
    intensities: dict[str, np.ndarray] = field(default_factory=dict)
    # Every label that the source can assign. Empty if the source does not declare them.
    declared_labels: tuple[str, ...] = ()
    ids: pa.Array | None = None
    texts: pa.Array | None = None
    # The emotion that each number in `values` rates.
    emotions: pa.Array | None = None
    # Other requested columns, by name.
    metadata: dict[str, pa.Array] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.row_indices)

    def take(self, indices: np.ndarray) -> Self:
        if np.array_equal(indices, np.arange(len(self))):
            return self
        changes: dict[str, Any] = {}
        for name in ("row_indices", "values", "ids", "texts", "emotions"):
            if (column := getattr(self, name)) is not None:
                changes[name] = column.take(indices)
        for name in ("indicators", "intensities", "metadata"):
            changes[name] = {key: item.take(indices) for key, item in getattr(self, name).items()}
        return replace(self, **changes)

    def drop_filler_rows(self) -> Self:
        """SemEval's test files have `mystery` rows, which are never scored."""
        if self.ids is None:
            return self
        is_filler = pc.match_substring(self.ids, "mystery").to_numpy(zero_copy_only=False)
        return self.take(np.flatnonzero(~is_filler))

    def find_empty_rows(self) -> np.ndarray:
        if self.values is not None:
            return find_empty_cells(self.values)
        columns = [*self.indicators.values(), *self.intensities.values()]
        return np.logical_and.reduce(np.isnan(np.stack(columns)))

    def format_location(self, index: RowIndex) -> str:
        name, line = self.source.locate_row(int(self.row_indices[index]))
        return f"{name}, line {line}"

    def create_error(self, index: RowIndex, cause: str) -> InputError:
        return InputError.at(*self.source.locate_row(int(self.row_indices[index])), cause)

    def parse_numbers(self, cells: pa.Array) -> np.ndarray:
        """Convert a column of these records to floats; raise InputError at any other value."""
        numbers = convert_to_numbers(cells)
        for index in np.flatnonzero(np.isnan(numbers) & ~find_empty_cells(cells))[:1]:
            cause = f"found {cells[index].as_py()[:40]!r}; expected a number, such as 0.75"
            raise self.create_error(index, cause)
        return numbers


def create_records(
    name: str, locations: Sequence[tuple[str, int]], **columns: Iterable[Any]
) -> Records:
    """Build records from each row's file name and line, and from lists of cells by field name."""
    source = RowSource(name, locations.__getitem__, lambda: [line for _, line in locations])
    arrays: dict[str, Any] = {key: create_string_array(cells) for key, cells in columns.items()}
    return Records(source, np.arange(len(locations)), **arrays)


def create_string_array(cells: Iterable[Any]) -> pa.Array:
    strings = [format_cell(cell) if cell == cell else "" for cell in cells]
    # Arrow holds UTF-8, which cannot encode a lone surrogate.
    valid = [text if text.isascii() else replace_surrogates(text)[0] for text in strings]
    return pa.array(valid, pa.large_string())


def find_empty_cells(cells: pa.Array) -> np.ndarray:
    return pc.binary_length(cells).to_numpy() == 0


def encode_distinct(cells: pa.Array) -> tuple[np.ndarray, list[str]]:
    """Return each cell's index in the list of distinct values, and that list."""
    encoded = cells.dictionary_encode()
    return encoded.indices.to_numpy(), encoded.dictionary.to_pylist()


def map_distinct(cells: pa.Array, function: Callable[[str], Any], dtype: type) -> np.ndarray:
    """Return `function` of each cell, calling it once for each distinct value."""
    codes, distinct = encode_distinct(cells)
    return np.array(list(map(function, distinct)), dtype)[codes]


def convert_to_numbers(cells: pa.Array) -> np.ndarray:
    """Return `parse_number` of each cell, with NaN for None."""
    is_plain = pc.match_substring_regex(cells, _PLAIN_DECIMAL).to_numpy(zero_copy_only=False)
    numbers = np.empty(len(cells))
    numbers[is_plain] = cells.filter(is_plain).cast(pa.float64()).to_numpy()
    numbers[~is_plain] = map_distinct(cells.filter(~is_plain), parse_number, float)
    return numbers
