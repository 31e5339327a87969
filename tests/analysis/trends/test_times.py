"""Finding and parsing the time column, and choosing the interval."""

from datetime import UTC, datetime, timedelta, timezone
from email.utils import format_datetime
from zoneinfo import ZoneInfo

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from iest_plugin import InputError
from iest_plugin.analysis.trends import compute_trends
from iest_plugin.analysis.trends.arrays import InvalidValueError
from iest_plugin.analysis.trends.periods import format_period, list_automatic_intervals
from iest_plugin.analysis.trends.timestamps import TimeParser

TOKYO = timezone(timedelta(hours=9))
ABSOLUTE_FORMATS = [
    lambda time: time.isoformat(),
    lambda time: time.astimezone(TOKYO).isoformat(" "),
    lambda time: f"{time:%Y-%m-%dT%H:%M:%S}.000000000Z",
    lambda time: f"{time:%Y-%m-%d %H:%M:%S} UTC",
    lambda time: f"{time:%a %b %d %H:%M:%S %z %Y}",
    lambda time: f"{time.astimezone(TOKYO):%a %b %d %H:%M:%S %z %Y}",
    lambda time: f"{time.astimezone(TOKYO):%a %b %d %Y %H:%M:%S} GMT+0900 (Japan Standard Time)",
    lambda time: f"{time:%b %d, %Y · %I:%M:%S %p} UTC",
    lambda time: format_datetime(time.astimezone(TOKYO)),
    lambda time: str(int(time.timestamp())),
    lambda time: str(time.timestamp()),
    lambda time: str(int(time.timestamp()) * 1000),
]


def parse_values(values, zone="UTC", date_order=None):
    column = pa.array(values)
    return TimeParser(zone, date_order, lambda: [column]).parse_column(column).tolist()


def create_posts(**columns):
    posts = pd.DataFrame(columns)
    return posts.assign(text=posts.index.astype(str), intensity_joy=0.5)


def get_period_starts(posts, **options):
    return compute_trends(posts, **options)["start"].dropna().map(str).tolist()


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.lists(
        st.tuples(st.integers(10**9, 2 * 10**9), st.sampled_from(ABSOLUTE_FORMATS)),
        min_size=1,
        max_size=4,
    ),
    st.sampled_from(["UTC", "Europe/London", "America/New_York"]),
)
def test_absolute_times_in_any_mix_of_formats_agree_with_zoneinfo(values, zone):
    strings = [format_time(datetime.fromtimestamp(epoch, UTC)) for epoch, format_time in values]
    expected = [
        datetime.fromtimestamp(epoch, ZoneInfo(zone)).replace(tzinfo=None) for epoch, _ in values
    ]
    assert parse_values(strings, zone) == expected


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("2026-03-04 15:30", "2026-03-04 15:30"),
        ("2026/03/04 3:30 PM", "2026-03-04 15:30"),
        ("2026.3.4", "2026-03-04"),
        ("3/24/2026 12:05:00 AM", "2026-03-24 00:05"),
        ("3/24/26 12:05\u202fpm", "2026-03-24 12:05"),
        ("24.03.2026 15:30", "2026-03-24 15:30"),
        ("24-03-26", "2026-03-24"),
        ("4/4/2026", "2026-04-04"),
        ("4-Mar-26", "2026-03-04"),
        ("March 4th, 2026 at 3:30pm", "2026-03-04 15:30"),
        ("2026-03", "2026-03-01"),
        ("46085.75", "2026-03-04 18:00"),
        ("46085,75", "2026-03-04 18:00"),
        (46085, "2026-03-04"),
        (20260304, "2026-03-04"),
        ("20260304153000", "2026-03-04 15:30"),
        ("20260304T153000", "2026-03-04 15:30"),
        (2026, "2026-01-01"),
        (datetime(2026, 3, 4).date(), "2026-03-04"),
    ],
)
def test_a_time_with_no_offset_is_local(value, expected):
    assert parse_values([value], "America/New_York") == [datetime.fromisoformat(expected)]


def test_missing_values_and_placeholders_have_no_time():
    values = ["", " ", None, "NA", "NaT", "0", "0001-01-01T00:00:00Z", "9999-12-31"]
    assert parse_values(values, "Asia/Tokyo") == [None] * len(values)


@pytest.mark.parametrize(
    "value",
    ["soon", "Mar 4", "15:30", "2026-02-30", "2026-03-04 27:00", "7", "2026-03-04 10:00 XYZ"],
)
def test_an_invalid_time_is_reported_with_its_index(value):
    with pytest.raises(InvalidValueError, match="is not a time") as raised:
        parse_values(["2026-03-04", None, value, "2026-03-05"])
    assert raised.value.index == 2


def test_february_30_in_the_format_of_x_is_invalid():
    with pytest.raises(InvalidValueError):
        parse_values(["Mon Feb 30 10:00:00 +0000 2026"])


def test_an_ambiguous_date_names_the_option(tmp_path):
    path = tmp_path / "posts.csv"
    create_posts(date=["03/03/2026", "03/04/2026"]).to_csv(path, index=False)
    with pytest.raises(InputError, match="line 3: the date '03/04/2026'.*--date-order dmy"):
        compute_trends(path)
    assert get_period_starts(path, interval="day", date_order="dmy")[1] == "2026-04-03 00:00:00"
    assert get_period_starts(path, interval="day", date_order="mdy")[1] == "2026-03-04 00:00:00"


def test_a_later_row_decides_the_date_order():
    assert parse_values(["03/04/2026", "13/04/2026"])[0] == datetime(2026, 4, 3)
    assert parse_values(["03/04/2026", "03/14/2026"])[0] == datetime(2026, 3, 4)


@pytest.mark.parametrize(("first", "date_order"), [("13/04/2026", None), ("01/04/2026", "dmy")])
def test_two_date_orders_are_an_error(first, date_order):
    with pytest.raises(InvalidValueError, match="'04/14/2026' is in mdy order"):
        parse_values([first, "04/14/2026"], date_order=date_order)


@pytest.mark.parametrize("name", ["createdAt", "Date (UTC)", "created_utc", "Tweet Posted Time"])
def test_the_time_column_is_found_by_name(name):
    posts = create_posts(user_created_at=["2010-01-01"], time=["morning"], **{name: ["2026-03-04"]})
    assert get_period_starts(posts) == ["2026-03-04 00:00:00"]


def test_separate_date_and_clock_columns_are_joined():
    posts = create_posts(date=["2026-03-04"], time=["15:30:00"])
    assert get_period_starts(posts, interval="hour") == ["2026-03-04 15:00:00"]


def test_a_column_named_utc_is_converted():
    posts = create_posts(date_utc=["2026-03-04 23:30"])
    assert get_period_starts(posts, timezone="Asia/Tokyo") == ["2026-03-05 00:00:00"]


def test_weeks_start_on_monday_and_quarters_in_january():
    posts = create_posts(date=["2026-03-08", "2026-03-09", "2026-04-01"])
    assert [s[:10] for s in get_period_starts(posts, interval="week")[:2]] == [
        "2026-03-02",
        "2026-03-09",
    ]
    assert [s[:10] for s in get_period_starts(posts, interval="quarter")] == [
        "2026-01-01",
        "2026-04-01",
    ]


def test_one_old_post_does_not_decide_the_interval():
    dates = [pd.Timestamp("2012-01-01"), *pd.date_range("2026-03-01", periods=480, freq="h")]
    assert len(get_period_starts(create_posts(date=dates))) == 21


def test_too_many_periods_are_an_error():
    posts = create_posts(date=pd.date_range("2026-03-01", periods=1001, freq="h"))
    with pytest.raises(InputError, match="1,001 periods.*--interval"):
        compute_trends(posts, interval="hour")


@pytest.mark.parametrize(
    ("day_count", "post_count", "expected"),
    [
        (0.05, 10_000, "minute"),
        (2, 10_000, "hour"),
        (30, 10_000, "day"),
        (60, 200, "week"),
        (365, 10_000, "week"),
        (3000, 10_000, "month"),
    ],
)
def test_the_interval_follows_the_span(day_count, post_count, expected):
    assert str(list_automatic_intervals(timedelta(day_count), post_count, True)[0]) == expected


@pytest.mark.parametrize(
    ("start", "end", "expected"),
    [
        ("2026-03-04", "2026-03-05", "4 Mar 2026"),
        ("2026-03-04", "2026-03-06", "4–5 Mar 2026"),
        ("2026-03-04", "2026-04-05", "4 Mar – 4 Apr 2026"),
        ("2026-12-28", "2027-01-04", "28 Dec 2026 – 3 Jan 2027"),
        ("2026-03-01", "2026-04-01", "Mar 2026"),
        ("2026-01-01", "2026-04-01", "Jan–Mar 2026"),
        ("2026-01-01", "2027-01-01", "2026"),
        ("2026-03-04 14:00", "2026-03-04 16:00", "4 Mar 2026, 14:00–16:00"),
        ("2026-03-04 23:00", "2026-03-05 01:00", "4 Mar 2026, 23:00 – 5 Mar 2026, 01:00"),
    ],
)
def test_period_names(start, end, expected):
    assert format_period(*map(datetime.fromisoformat, (start, end))) == expected
