"""Conversions of Arrow columns, whose types depend on the input format."""

import pyarrow as pa
import pyarrow.compute as pc

from iest_plugin.formats.tables.cells import format_cell

# How R, pandas, SQL dumps and spreadsheets write a missing value, in lower case.
MISSING_VALUES = ("", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "\\n", "-")


def convert_to_strings(column: pa.Array) -> pa.Array:
    """Return `column` as strings. The items of a list are joined with commas."""
    if pa.types.is_dictionary(column.type):
        return convert_to_strings(column.dictionary_decode())
    if pa.types.is_list(column.type) or pa.types.is_large_list(column.type):
        items = convert_to_strings(column.values).fill_null("")
        lists = type(column).from_arrays(column.offsets, items)
        return pc.if_else(column.is_valid(), pc.binary_join(lists, ","), None)
    if pa.types.is_floating(column.type):
        column = pc.if_else(pc.is_nan(column), None, column)
    try:
        return column.cast(pa.string())
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):  # A struct, or bytes that are not UTF-8.
        return pa.array(map(format_cell, column.to_pylist()), pa.string())


def nullify_missing_values(strings: pa.Array) -> pa.Array:
    """Trim `strings`, and replace each of MISSING_VALUES with null."""
    strings = pc.utf8_trim_whitespace(strings)
    is_missing = pc.is_in(pc.ascii_lower(strings), pa.array(MISSING_VALUES))
    return pc.if_else(is_missing, None, strings)


def unescape_formulas(strings: pa.Array) -> pa.Array:
    """Remove the apostrophe that `label` writes to CSV before a cell such as `@name` or `=1`."""
    if not pc.any(pc.starts_with(strings, "'")).as_py():
        return strings
    return pc.replace_substring_regex(strings, r"^'([\t\r]*[=+\-@])", r"\1", max_replacements=1)


class InvalidValueError(Exception):
    """A cell that cannot be converted. The caller adds the file and the line."""

    def __init__(self, index: int, cause: str) -> None:
        super().__init__(cause)
        self.index = index
