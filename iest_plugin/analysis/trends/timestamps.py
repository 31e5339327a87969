"""Parses time values of any common format to wall-clock times in the requested time zone."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import datetime
from functools import lru_cache

import dateutil.parser
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from iest_plugin.analysis.trends.arrays import (
    InvalidValueError,
    convert_to_strings,
    nullify_missing_values,
)

_NAIVE = pa.timestamp("us")
_UTC = pa.timestamp("us", "UTC")
_X_FORMAT = "%a %b %d %H:%M:%S %z %Y"
_NUMBER = r"^\d+([.,]\d*)?([eE]\+?\d+)?$"
_SPREADSHEET_EPOCH_DAYS = 25_569
# Epoch seconds from 1973. Each smaller unit starts at 1,000 times the previous one's minimum.
_MIN_EPOCH_SECONDS = 1e8
_VALID_RANGE = np.array(["1000-01-01", "2200-01-01"], "datetime64[us]")

# The clock time is parsed in Arrow, so dateutil parses only the few distinct dates around it.
CLOCK_PATTERN = (
    r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)?"
    r"(?:[\s\x{202f}\x{a0}]?(?P<meridiem>[AaPp])\.?[Mm]\b\.?)?"
)
_DATE_AND_CLOCK = rf"^(?P<before>.*?)(?:{CLOCK_PATTERN}(?P<after>.*))?$"
_NUMERIC_DATE = re.compile(r"(?<![\d./-])(\d\d?)[./-] ?(\d\d?)[./-] ?\d\d")
_ZONE_HOURS = {
    **{"UTC": 0, "GMT": 0, "UT": 0, "Z": 0, "CET": 1, "CEST": 2, "JST": 9},
    **{"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7},
}
# dateutil reads `GMT+2` with the POSIX sign, as two hours west. Exports mean east.
_PREFIXED_OFFSET = re.compile(r"(?:GMT|UTC) ?([+-]\d[\d:]*)(?: \(.*\))?")


class AmbiguousDateError(InvalidValueError):
    """The order of day and month is unknown, or differs between rows."""


class TimeParser:
    """Converts one time column, batch by batch.

    timezone : The zone of the result, and of the values that have no UTC offset.
    date_order : "dmy" or "mdy". None infers it from `iter_column()`, on the first numeric date.
    is_utc : Whether values with no offset are in UTC instead.
    """

    def __init__(
        self,
        timezone: str,
        date_order: str | None,
        iter_column: Callable[[], Iterable[pa.Array]],
        is_utc: bool = False,
    ) -> None:
        self._timezone = timezone
        self._date_order = date_order
        self._iter_column = iter_column
        self._is_utc = is_utc
        self._parse_date_cached = lru_cache(100_000)(self._parse_date)

    def parse_column(self, column: pa.Array) -> np.ndarray:
        """Return datetime64[us] values, with NaT for each missing one."""
        if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
            target = _UTC if getattr(column.type, "tz", None) else _NAIVE
            times = self._localize_times(column.cast(target, safe=False))
        else:
            times = self._parse_strings(nullify_missing_values(convert_to_strings(column)))
        # Placeholders such as 0001-01-01 and 9999-12-31 stand for a missing time.
        is_valid = (times >= _VALID_RANGE[0]) & (times < _VALID_RANGE[1])
        return np.where(is_valid, times, np.datetime64("NaT", "us"))

    def _localize_times(self, times: pa.Array) -> np.ndarray:
        if (times.type.tz or self._is_utc) and self._timezone != "UTC":
            times = pc.local_timestamp(times.cast(pa.timestamp("us", self._timezone)))
        return times.cast(_NAIVE).to_numpy(zero_copy_only=False)

    def _parse_strings(self, strings: pa.Array) -> np.ndarray:
        # A failing Arrow cast is slow, so each format is tried on the first values alone.
        converters: list[Callable[[pa.Array], pa.Array]] = [
            lambda values: values.cast(_UTC),
            lambda values: values.cast(_NAIVE),
            lambda values: pc.strptime(values, _X_FORMAT, "us"),
        ]
        first_values = strings.drop_null()[:16]
        for convert in converters:
            with suppress(pa.ArrowInvalid):
                convert(first_values)
                return self._localize_times(convert(strings))

        times = np.full(len(strings), np.datetime64("NaT", "us"))
        is_number = pc.match_substring_regex(strings, _NUMBER)
        for selection, parse in (
            (is_number, self._parse_numbers),
            (pc.invert(is_number), self._parse_text),
        ):
            indices = pc.indices_nonzero(selection.fill_null(False)).to_numpy()
            if len(indices):
                times[indices] = parse(strings.take(indices))
        is_invalid = np.isnat(times) & strings.is_valid().to_numpy(zero_copy_only=False)
        if is_invalid.any():
            index = int(is_invalid.argmax())
            raise self._create_error(index, strings[index].as_py())
        return times

    def _parse_numbers(self, strings: pa.Array) -> np.ndarray:
        numbers = pc.replace_substring(strings, ",", ".").cast(pa.float64()).to_numpy()
        times = np.full(len(numbers), np.datetime64("NaT", "us"))
        times[numbers == 0] = np.datetime64("0001-01-01")

        # A year, YYYYMM, YYYYMMDD or YYYYMMDDhhmmss. As epochs, the last would be after 2500.
        for digit_count, pattern in ((4, "%Y"), (6, "%Y%m"), (8, "%Y%m%d"), (14, "%Y%m%d%H%M%S")):
            years = numbers / 10 ** (digit_count - 4)
            selected = (years >= 1900) & (years < 2200)
            if selected.any():
                digits = pa.array(numbers[selected].astype(np.int64)).cast(pa.string())
                times[selected] = self._localize_times(
                    pc.strptime(digits, pattern, "us", error_is_null=True)
                )

        is_serial = (numbers >= _SPREADSHEET_EPOCH_DAYS) & (numbers < 80_000)
        seconds = np.rint((numbers[is_serial] - _SPREADSHEET_EPOCH_DAYS) * 86_400)
        times[is_serial] = self._localize_times(pa.array(seconds.astype(np.int64) * 10**6, _NAIVE))

        for units_per_second in (1, 1e3, 1e6, 1e9):
            seconds = numbers / units_per_second
            selected = (seconds >= _MIN_EPOCH_SECONDS) & (seconds < 5e9)
            times[selected] = self._localize_times(
                pa.array(seconds[selected].astype(np.int64) * 10**6, _UTC)
            )
        return times

    def _parse_text(self, strings: pa.Array) -> np.ndarray:
        fields = pc.extract_regex(strings, _DATE_AND_CLOCK)
        hours, minutes, seconds = (
            pc.utf8_lpad(fields.field(name).fill_null(""), 1, "0").cast(pa.int64()).to_numpy()
            for name in ("hour", "minute", "second")
        )
        meridiem = pc.ascii_lower(fields.field("meridiem").fill_null(""))
        is_am, is_pm = (pc.equal(meridiem, name).to_numpy(zero_copy_only=False) for name in "ap")
        hours = np.where(is_am | is_pm, hours % 12 + 12 * is_pm, hours)
        clock_times = (hours * 3600 + minutes * 60 + seconds).astype("timedelta64[s]")
        clock_times[(hours > 24) | (minutes > 59) | (seconds > 60)] = np.timedelta64("NaT", "s")

        midnight = pc.if_else(pc.equal(fields.field("hour"), ""), "", "00:00:00")
        dates = pc.binary_join_element_wise(
            fields.field("before"), midnight, fields.field("after"), ""
        )
        encoded = dates.fill_null("").dictionary_encode()
        midnights = np.full(len(encoded.dictionary), np.datetime64("NaT", "us"))
        has_offset = np.zeros(len(midnights), bool)
        for index, text in enumerate(encoded.dictionary.to_pylist()):
            try:
                date = self._parse_date_cached(text)
            except (ValueError, OverflowError):
                break  # The dictionary is in row order, so the first NaT is this value's row.
            offset = date.utcoffset()
            has_offset[index] = offset is not None
            midnights[index] = np.datetime64(date.replace(tzinfo=None)) - np.timedelta64(
                offset or 0, "us"
            )
        indices = encoded.indices.to_numpy()
        times = midnights[indices] + clock_times
        return np.where(
            has_offset[indices],
            self._localize_times(pa.array(times).cast(_UTC)),
            self._localize_times(pa.array(times)),
        )

    def _parse_date(self, text: str) -> datetime:
        if len(text) > 100:
            raise ValueError("longer than any date")
        is_day_first = False
        if (match := _NUMERIC_DATE.search(text)) and int(match[1]) != int(match[2]):
            self._date_order = self._date_order or self._infer_date_order()
            if self._date_order == "unknown" or _get_order(match) not in (None, self._date_order):
                raise ValueError("ambiguous day and month")
            is_day_first = self._date_order == "dmy"
        text = _PREFIXED_OFFSET.sub(r"\1", text).replace("·", " ")
        # With two defaults, a year that `text` lacks gives two different results.
        first, second = (
            dateutil.parser.parse(
                text, default=datetime(year, 1, 1), dayfirst=is_day_first, tzinfos=_get_utc_offset
            )
            for year in (2000, 2004)
        )
        if first != second:
            raise ValueError("no year")
        return first

    def _infer_date_order(self) -> str:
        """Return the order of the first date that is valid in only one order."""
        pattern = r"(?:^|[^\d./-])(?P<date>\d\d?[./-] ?\d\d?[./-] ?\d\d)"
        for column in self._iter_column():
            dates = pc.extract_regex(convert_to_strings(column), pattern).drop_null().field("date")
            for date in dates.unique().to_pylist():
                if (match := _NUMERIC_DATE.search(date)) and (order := _get_order(match)):
                    return order
        return "unknown"

    def _create_error(self, index: int, value: str) -> InvalidValueError:
        match = _NUMERIC_DATE.search(value)
        if match and self._date_order == "unknown":
            return AmbiguousDateError(
                index,
                f"the date {value[:60]!r} could be day-first or month-first, and no other row "
                "decides it; pass --date-order dmy or --date-order mdy",
            )
        if match and (order := _get_order(match)) and self._date_order not in (None, order):
            return AmbiguousDateError(
                index,
                f"the date {value[:60]!r} is in {order} order, but --date-order or an earlier row "
                f"gives {self._date_order}; use one order in every row",
            )
        return InvalidValueError(
            index,
            f"{value[:60]!r} is not a time; expected a date with a year, such as "
            "2026-10-12T09:30:00Z, an epoch or an empty cell. --time selects another column, and "
            "--no-time uses none",
        )


def _get_order(match: re.Match[str]) -> str | None:
    """Return the only order in which a `_NUMERIC_DATE` match can be valid, if there is one."""
    first, second = int(match[1]), int(match[2])
    return "dmy" if first > 12 >= second else "mdy" if second > 12 >= first else None


def _get_utc_offset(zone_name: str | None, offset_seconds: int | None) -> int | None:
    if offset_seconds is not None or zone_name is None:
        return offset_seconds
    if zone_name not in _ZONE_HOURS:
        raise ValueError(f"unknown time zone abbreviation {zone_name}")
    return _ZONE_HOURS[zone_name] * 3600
