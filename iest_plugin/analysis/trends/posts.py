"""Defines the SQL view `posts`: the rows that count, with their period and group indices."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from iest_plugin.analysis.trends.database import Database, fetch_row
from iest_plugin.analysis.trends.loading import LoadedInput
from iest_plugin.analysis.trends.options import TrendOptions
from iest_plugin.analysis.trends.periods import Interval, list_automatic_intervals, parse_interval
from iest_plugin.analysis.trends.predictions import Emotion
from iest_plugin.common.errors import InputError

MAX_PERIODS = 1000
# Periods times labels. It bounds the size of the page.
MAX_TIME_POINTS = 12_000
BLANK_GROUP = "(blank)"
_MAX_GROUP_NAME_LENGTH = 200
_QUARTILE_SAMPLE_SIZE = 100_000


class GroupColumn(NamedTuple):
    name: str
    # From the largest group to the smallest. With `has_remainder`, the last holds all the others.
    groups: list[str]
    has_remainder: bool


class Timeline(NamedTuple):
    interval: Interval
    # The range that holds 99% of the dated posts, or None if the other 1% are close to it.
    central_range: tuple[datetime, datetime] | None
    first_time: datetime
    last_time: datetime


@dataclass
class Posts:
    """Describes the view, whose columns are those of `input_rows`, `period` and `group_<i>`."""

    emotions: list[Emotion]
    group_columns: list[GroupColumn]
    timeline: Timeline | None
    counts: dict[str, Any]

    @property
    def has_shares(self) -> bool:
        return any(emotion.has_share for emotion in self.emotions)

    def get_tested_emotions(self) -> list[Emotion]:
        """Return the emotions that have a bit in `label_mask`."""
        return [emotion for emotion in self.emotions if emotion.has_share or not self.has_shares]


def create_posts_view(database: Database, loaded: LoadedInput, options: TrendOptions) -> Posts:
    """Also creates `repeated_texts`, and `repeated_posts` with every copy of those texts."""
    counts = _delete_skipped_rows(database, loaded.name)
    counts |= _find_repeats(database, options.unique)
    counts["post_count"], dated_count = fetch_row(
        database, "SELECT count(*), count(time) FROM input_rows"
    )
    counts["undated_count"] = counts["post_count"] - dated_count if loaded.time_column else 0

    timeline = _create_timeline(database, options, len(loaded.emotions)) if dated_count else None
    period = f"time_bucket({timeline.interval.format_sql()}, time)" if timeline else "time"
    columns, joins = [f"{period} AS period"], []
    group_columns = []
    for position, name in enumerate(loaded.group_columns):
        column = _create_group_table(database, position, name, options.max_groups)
        group_columns.append(column)
        columns.append(f"coalesce(groups_{position}.id, {options.max_groups}) AS group_{position}")
        joins.append(
            f"LEFT JOIN groups_{position} "
            f"ON coalesce(group_name_{position}, '') = groups_{position}.spelling"
        )
    posts = Posts(loaded.emotions, group_columns, timeline, counts)
    mask = "label_mask" if posts.has_shares else _format_intensity_mask(database, loaded.emotions)
    database.execute(f"""
        CREATE VIEW posts AS
        SELECT input_rows.* REPLACE ({mask} AS label_mask), {", ".join(columns)}
        FROM input_rows {" ".join(joins)};

        CREATE TABLE repeated_posts AS
        SELECT COLUMNS('^(row_index|text_hash|time|period|group_[0-9]+)$')
        FROM posts SEMI JOIN repeated_texts USING (text_hash)
    """)
    return posts


def _delete_skipped_rows(database: Database, input_name: str) -> dict[str, Any]:
    database.execute(r"""
        UPDATE input_rows SET skip_reason = 'no_text'
        WHERE skip_reason = 'no_result' AND regexp_full_match(text, '\s*')
    """)
    query = "SELECT skip_reason, count(*) FROM input_rows GROUP BY ALL ORDER BY 2 DESC, 1 LIMIT 20"
    reason_counts = dict(database.execute(query).fetchall())
    row_count = fetch_row(database, "SELECT count(*) FROM input_rows")[0]
    if None not in reason_counts:
        reasons = ", ".join(f"{reason}: {count:,}" for reason, count in reason_counts.items())
        raise InputError(f"no row of {input_name} has a label to count ({reasons})")
    labelled_count = reason_counts.pop(None)
    database.execute("DELETE FROM input_rows WHERE skip_reason IS NOT NULL")
    return {
        "row_count": row_count,
        "skipped_count": row_count - labelled_count,
        "skipped_by_reason": reason_counts,
    }


def _find_repeats(database: Database, delete_repeats: bool) -> dict[str, int]:
    database.execute("""
        CREATE TABLE repeated_texts AS
        SELECT text_hash, count(*) AS copy_count FROM input_rows GROUP BY ALL HAVING count(*) > 1
    """)
    if delete_repeats:
        database.execute("""
            DELETE FROM input_rows WHERE row_index IN (
                SELECT row_index FROM input_rows SEMI JOIN repeated_texts USING (text_hash)
                QUALIFY row_number() OVER (PARTITION BY text_hash ORDER BY time, row_index) > 1
            )
        """)
    query = "SELECT coalesce(sum(copy_count - 1), 0) FROM repeated_texts"
    return {"repeat_count": fetch_row(database, query)[0]}


def _create_timeline(database: Database, options: TrendOptions, label_count: int) -> Timeline:
    database.execute("""
        CREATE TABLE minutes AS
        SELECT date_trunc('minute', time) AS time, count(*) AS post_count
        FROM input_rows WHERE time IS NOT NULL GROUP BY ALL
    """)
    first, last, low, high, post_count, clock_time_count = fetch_row(
        database,
        """
        SELECT min(time), max(time), min(time) FILTER (fraction > 0.005),
            min(time) FILTER (fraction >= 0.995), sum(post_count), count(DISTINCT time::TIME)
        FROM (SELECT *, sum(post_count) OVER (ORDER BY time) / sum(post_count) OVER () AS fraction
              FROM minutes)
        """,
    )
    has_outliers = low < high and last - first > 3 * (high - low)
    span = high - low if has_outliers else last - first
    if options.interval:
        intervals = [parse_interval(options.interval)]
    else:
        # Dates that were converted from another zone have one clock time, or two with DST.
        has_clock_times = clock_time_count > 2 or (clock_time_count == 2 and span.days == 0)
        intervals = list_automatic_intervals(span, post_count, has_clock_times)
    max_period_count = min(MAX_PERIODS, MAX_TIME_POINTS // label_count)
    for interval in intervals:
        query = f"SELECT count(DISTINCT time_bucket({interval.format_sql()}, time)) FROM minutes"
        period_count = fetch_row(database, query)[0]
        if period_count <= max_period_count:
            return Timeline(interval, (low, high) if has_outliers else None, first, last)
    raise InputError(
        f"an interval of one {interval} gives {period_count:,} periods; the limit is "
        f"{max_period_count:,}. Pass a longer --interval"
    )


def _create_group_table(
    database: Database, position: int, name: str, max_groups: int
) -> GroupColumn:
    """Create `groups_<position>`, which maps each spelling of the largest groups to an `id`."""
    database.execute(rf"""
        CREATE OR REPLACE TABLE spellings AS
        SELECT *, lower(nfc_normalize(trimmed)) AS key FROM (
            SELECT coalesce(group_name_{position}, '') AS spelling, count(*) AS post_count,
                trim(regexp_replace(spelling, '[\s\x{{a0}}]+', ' ', 'g')) AS trimmed
            FROM input_rows GROUP BY spelling
        );

        CREATE TABLE groups_{position} AS
        SELECT * FROM spellings JOIN (
            SELECT key, row_number() OVER (ORDER BY total DESC, key) - 1 AS id FROM (
                SELECT key, sum(post_count) AS total FROM spellings
                GROUP BY key ORDER BY total DESC, key LIMIT {max_groups}
            )
        ) USING (key)
    """)
    rows = database.execute(f"""
        SELECT left(first(trimmed ORDER BY post_count DESC, trimmed), {_MAX_GROUP_NAME_LENGTH})
        FROM groups_{position} GROUP BY id ORDER BY id
    """).fetchall()
    groups = [group or BLANK_GROUP for (group,) in rows]
    other_count = fetch_row(database, "SELECT count(DISTINCT key) FROM spellings")[0] - len(groups)
    if other_count:
        groups.append(f"({other_count:,} other{'s' * (other_count > 1)})")
    return GroupColumn(name, groups, bool(other_count))


def _format_intensity_mask(database: Database, emotions: list[Emotion]) -> str:
    """Return a SQL mask with an emotion's bit set where its intensity is in the top quartile.

    Spike detection then applies its test of proportions, which assumes no distribution.
    """
    columns = [f"intensity_{emotion.index}" for emotion in emotions]
    thresholds = fetch_row(
        database,
        f"""
        SELECT quantile_disc(COLUMNS('^intensity'), 0.75) FROM (
            SELECT {", ".join(f"min({column}) AS {column}" for column in columns)}
            FROM input_rows SEMI JOIN (
                SELECT DISTINCT text_hash FROM input_rows ORDER BY 1 LIMIT {_QUARTILE_SAMPLE_SIZE}
            ) USING (text_hash) GROUP BY text_hash
        )
        """,
    )
    return " + ".join(
        f"if({column} > '{threshold or 0}'::DOUBLE, {1 << emotion.index}::BIGINT, 0)"
        for emotion, column, threshold in zip(emotions, columns, thresholds, strict=True)
    )
