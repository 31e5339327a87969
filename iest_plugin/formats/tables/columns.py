"""Column lookup by name, and the naming of added columns."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from iest_plugin.common.errors import InputError

if TYPE_CHECKING:
    from iest_plugin.formats.tables.table import Table

TEXT_NAMES = ("text", "tweet", "full_text", "content", "sentence", "tweet_text")
LABEL_NAMES = ("label", "emotion", "class", "target")
MAX_COLUMNS = 16_384
_MAX_LISTED_NAMES = 40


class MissingTextColumnError(InputError):
    """A table or record lacks the requested text column, or any column with a default name."""

    @classmethod
    def for_columns(
        cls, source_name: str, columns: Sequence[str], text_column: str | None, hint: str = ""
    ) -> "MissingTextColumnError":
        defaults = f"text column ({', '.join(TEXT_NAMES)})"
        return cls(
            f"{source_name} has no {defaults if text_column is None else repr(text_column)}; its "
            f"columns are {format_names(columns)}. Select one with --text-column (text_column in "
            f"Python or a config){hint}"
        )


def normalize_name(name: str) -> str:
    return "_".join(name.casefold().replace("-", " ").split())


def find_column(
    columns: Sequence[str], name: str | None, default_names: Sequence[str]
) -> int | None:
    """Return the index of `name`, or else of the first default name, ignoring case and spacing."""
    if name is not None and name in columns:
        return columns.index(name)
    keys = [normalize_name(column) for column in columns]
    candidates = map(normalize_name, default_names if name is None else [name])
    return next((keys.index(key) for key in candidates if key in keys), None)


def format_names(columns: Sequence[str]) -> str:
    listing = ", ".join(repr(column[:40]) for column in columns[:_MAX_LISTED_NAMES])
    return listing + (", ..." if len(columns) > _MAX_LISTED_NAMES else "") or "none"


def get_column_index(
    table: "Table", name: str, option: str | None = None, aliases: Mapping[str, int] | None = None
) -> int:
    """Return the index of the column `name`, or else the index that `aliases` has for it.

    `option` is the command-line option that gave `name`, for the error message.
    """
    index = find_column(table.columns, name, ())
    if index is None and aliases:
        index = aliases.get(name.casefold())
    if index is None:
        cause = (
            f"{option} is {name!r}, but {table.source.name} has no such column"
            if option
            else f"{table.source.name} has no column {name!r}"
        )
        hint = ". Repeat --by for each column" if option == "--by" and "," in name else ""
        raise InputError(f"{cause}; its columns are {format_names(table.columns)}{hint}")
    return index


def get_text_index(source_name: str, columns: Sequence[str], text_column: str | None) -> int:
    index = find_column(columns, text_column, TEXT_NAMES)
    if index is None:
        raise MissingTextColumnError.for_columns(source_name, columns, text_column)
    return index


def check_column_count(source_name: str, column_count: int) -> None:
    if column_count > MAX_COLUMNS:
        raise InputError(f"{source_name} has more than the limit of {MAX_COLUMNS:,} columns")


def make_unique_names(names: Iterable[str], existing_names: Iterable[str] = ()) -> list[str]:
    """Append `_2`, `_3`... to each name that repeats or is in `existing_names`, ignoring case."""
    names = list(names)
    used_keys = {name.strip().casefold() for name in existing_names}
    reserved_keys = {name.strip().casefold() for name in names}
    repeat_counts: Counter[str] = Counter()
    unique_names = []
    for name in names:
        candidate, key = name, name.strip().casefold()
        base_key = key
        while key in used_keys or (key != base_key and key in reserved_keys):
            repeat_counts[base_key] += 1
            candidate = f"{name}_{repeat_counts[base_key] + 1}"
            key = candidate.strip().casefold()
        used_keys.add(key)
        unique_names.append(candidate)
    return unique_names


def get_unique_keys(columns: Sequence[str]) -> list[str]:
    """Return column names for a format that does not allow duplicates."""
    return list(columns) if len(set(columns)) == len(columns) else make_unique_names(columns)
