"""Finds a table's time column, by layout or by name."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from iest_plugin.analysis.trends.arrays import (
    InvalidValueError,
    convert_to_strings,
    nullify_missing_values,
)
from iest_plugin.analysis.trends.columns import split_column_name
from iest_plugin.analysis.trends.options import TrendOptions
from iest_plugin.analysis.trends.timestamps import CLOCK_PATTERN, AmbiguousDateError, TimeParser
from iest_plugin.formats.tables import Table
from iest_plugin.formats.tables.columns import get_column_index

# In order of preference, without separators. A `utc` or `gmt` in a name is ignored.
_TIME_NAMES = (
    *("createdat", "timestamp", "datetime", "time", "date", "created", "createtime"),
    *("publishedat", "published", "postedat", "posted", "timestampms", "epoch", "day"),
    *("week", "month"),
)
# A column with one of these words in its name is the next candidate...
_TIME_WORDS = {"date", "time", "timestamp", "datetime", "created", "published", "posted"}
# ...unless it describes the account or the export.
_EXCLUDED_WORDS = {"user", "author", "account", "join", "birth", "updated", "edited", "zone"}
_EXCLUDED_WORDS |= {"retrieved", "scraped", "collected", "exported", "response", "wait"}
_UTC_WORDS = {"utc", "gmt"}
_SAMPLE_SIZE = 20


class TimeColumn(NamedTuple):
    """`indices` has the time column, or a date column and a clock-time column."""

    indices: tuple[int, ...]
    parser: TimeParser

    def parse_batch(self, columns: list[pa.Array]) -> np.ndarray:
        if len(columns) == 1:
            return self.parser.parse_column(columns[0])
        dates, clock_times = (nullify_missing_values(convert_to_strings(c)) for c in columns)
        dates = pc.replace_substring_regex(dates, r"[T ]00:00:00(\.0+)?$", "")
        joined = pc.binary_join_element_wise(dates, clock_times, " ")
        return self.parser.parse_column(pc.coalesce(joined, dates))


def find_time_column(table: Table, options: TrendOptions, notes: list[str]) -> TimeColumn | None:
    """Return the column that `options.time` names, or the first candidate that holds times."""
    if options.time is False:
        return None
    candidates = _list_candidates(table)
    named = (
        []
        if options.time is None
        else [get_column_index(table, options.time, "--time", table.metadata_columns)]
    )
    samples = _read_samples(table, list(dict.fromkeys([*named, *candidates])))
    clock_indices = [index for index in samples if _has_only_clock_times(samples[index])]
    rejected = []
    for index in named or [index for index in candidates if index not in clock_indices]:
        parser = _create_parser(table, index, options)
        times = _parse_sample(parser, samples[index])
        if not named and times is None:
            rejected.append(table.columns[index])
            continue
        has_only_dates = times is not None and (times == times.astype("datetime64[D]")).all()
        if clock_indices and has_only_dates:
            return TimeColumn((index, clock_indices[0]), parser)
        return TimeColumn((index,), parser)
    if rejected:
        notes.append(f"The column {rejected[0]!r} holds no dates, so it is not the time column.")
    return None


def _list_candidates(table: Table) -> list[int]:
    ranked = []
    for index, name in enumerate(table.columns):
        words = [word for word in split_column_name(name) if word not in _UTC_WORDS]
        if index == table.metadata_columns.get("time"):
            ranked.append((-1, index))
        elif "".join(words) in _TIME_NAMES:
            ranked.append((_TIME_NAMES.index("".join(words)), index))
        elif _TIME_WORDS.intersection(words) and not _EXCLUDED_WORDS.intersection(words):
            ranked.append((len(_TIME_NAMES), index))
    return [index for _, index in sorted(ranked) if index != table.text_index]


def _read_samples(table: Table, indices: list[int]) -> dict[int, pa.Array]:
    """Return the first non-missing values of each column, from the first batch that has any."""
    samples = dict.fromkeys(indices, pa.array([], pa.string()))
    if not indices:
        return samples
    for batch in table.iter_record_batches(indices):
        for index, column in zip(indices, batch.columns, strict=True):
            is_present = nullify_missing_values(convert_to_strings(column)).is_valid()
            samples[index] = column.filter(is_present)[:_SAMPLE_SIZE]
        if any(map(len, samples.values())):
            break
    return samples


def _has_only_clock_times(sample: pa.Array) -> bool:
    is_clock_time = pc.match_substring_regex(
        convert_to_strings(sample), rf"^\s*{CLOCK_PATTERN}\s*$"
    )
    return bool(pc.all(is_clock_time).as_py())


def _create_parser(table: Table, index: int, options: TrendOptions) -> TimeParser:
    def iter_column() -> Iterator[pa.Array]:
        return (batch.column(0) for batch in table.iter_record_batches([index]))

    is_utc = bool(_UTC_WORDS.intersection(split_column_name(table.columns[index])))
    return TimeParser(options.timezone, options.date_order, iter_column, is_utc)


def _parse_sample(parser: TimeParser, sample: pa.Array) -> np.ndarray | None:
    """Return the times in `sample`, or None if it has none. Loading reports the invalid ones."""
    times = []
    for index in range(len(sample)):
        try:
            times.append(parser.parse_column(sample[index : index + 1])[0])
        except AmbiguousDateError:
            times.append(np.datetime64(0, "us"))
        except InvalidValueError:
            continue
    valid_times = [time for time in times if not np.isnat(time)]
    return np.array(valid_times) if valid_times else None
