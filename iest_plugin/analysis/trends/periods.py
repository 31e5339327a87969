"""The length of a time bin, and the display name of a range of bins."""

import re
from datetime import datetime, time, timedelta
from typing import NamedTuple

from iest_plugin.common.errors import InputError

_UNIT_SPELLINGS = {
    "minute": ("min", "mins", "minutes"),
    "hour": ("h", "hours", "hourly"),
    "day": ("d", "days", "daily"),
    "week": ("w", "weeks", "weekly"),
    "month": ("mo", "months", "monthly"),
    "quarter": ("q", "quarters", "quarterly"),
    "year": ("y", "years", "yearly"),
}
_UNITS = {name: unit for unit, names in _UNIT_SPELLINGS.items() for name in (unit, *names)}
_UNIT_DAYS = dict(zip(_UNIT_SPELLINGS, (1 / 1440, 1 / 24, 1, 7, 30.4, 91.3, 365.25), strict=True))
_MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split()  # noqa: SIM905

_MAX_AUTOMATIC_BINS = 125
# A longer interval is preferred while bins are smaller than this and at least _MIN_BINS remain.
_MIN_MEAN_BIN_SIZE = 10
_MIN_BINS = 5


class Interval(NamedTuple):
    length: int
    unit: str

    def __str__(self) -> str:
        return self.unit if self.length == 1 else f"{self.length} {self.unit}s"

    def format_sql(self) -> str:
        return f"INTERVAL {self.length} {self.unit}"

    def get_day_count(self) -> float:
        return self.length * _UNIT_DAYS[self.unit]


def parse_interval(text: str) -> Interval:
    match = re.fullmatch(r"([1-9][0-9]{0,2})?\s*([a-z]+)", text.strip().lower())
    if not match or match[2] not in _UNITS:
        raise InputError(
            f"--interval is {text!r}; expected one of {', '.join(_UNIT_SPELLINGS)}, or a multiple "
            "such as 15min or 6h"
        )
    return Interval(int(match[1] or 1), _UNITS[match[2]])


def list_automatic_intervals(
    span: timedelta, post_count: int, has_clock_times: bool
) -> list[Interval]:
    """Return the intervals that suit `span`, from the preferred one to the longest."""
    names = ["minute", "10min", "hour"] if has_clock_times else []
    intervals = [parse_interval(name) for name in [*names, "day", "week", "month", "year"]]
    bin_counts = [span / timedelta(interval.get_day_count()) + 1 for interval in intervals]
    for index, bin_count in enumerate(bin_counts[:-1]):
        is_sparse = post_count / bin_count < _MIN_MEAN_BIN_SIZE
        if bin_count <= _MAX_AUTOMATIC_BINS and not (
            is_sparse and bin_counts[index + 1] >= _MIN_BINS
        ):
            return intervals[index:]
    return intervals[-1:]


def format_date(value: datetime) -> str:
    return f"{value.day} {_MONTHS[value.month - 1]} {value.year}"


def format_time(iso_time: str) -> str:
    value = datetime.fromisoformat(iso_time)
    return format_date(value) + ("" if value.time() == time.min else f", {value:%H:%M}")


def format_period(start: datetime, end: datetime) -> str:
    """Format the range from `start` to the exclusive `end`, such as `12–13 Oct 2026`."""
    last = end - timedelta(microseconds=1)
    if start.time() != time.min or end.time() != time.min:
        end_date = "" if start.date() == last.date() else f"{format_date(end)}, "
        return (
            f"{format_date(start)}, {start:%H:%M}{' – ' if end_date else '–'}{end_date}{end:%H:%M}"
        )
    # Shape: (day, month, year), without the fields that both bounds leave at their minimum.
    first_field = 0 if (start.day, end.day) != (1, 1) else 2 if start.month == end.month == 1 else 1
    first_fields = format_date(start).split()[first_field:]
    last_fields = format_date(last).split()[first_field:]
    last_text = " ".join(last_fields)
    while first_fields and first_fields[-1] == last_fields.pop():
        first_fields.pop()
    if not first_fields:
        return last_text
    return " ".join(first_fields) + ("–" if len(first_fields) == 1 else " – ") + last_text
