"""Aggregates the posts to one row for each cell and emotion.

A cell is all posts, a period, a group, or a group in a period.
"""

import numpy as np
import pandas as pd
import pyarrow as pa

from iest_plugin.analysis.trends.database import Database
from iest_plugin.analysis.trends.intervals import compute_t_interval, compute_wilson_interval
from iest_plugin.analysis.trends.posts import Posts
from iest_plugin.analysis.trends.predictions import Emotion

PUBLIC_COLUMNS = [
    *("by", "group", "start", "end", "emotion", "post_count", "distinct_count", "count"),
    *("share", "share_low", "share_high", "intensity", "intensity_low", "intensity_high"),
]
EXAMPLES_PER_POINT = 5
MAX_GROUP_SERIES = 12
# Group series are added, largest groups first, up to this many cells times labels.
_MAX_GROUP_SERIES_POINTS = 14_000
# An example's sort key has its score above this many bits, and its row index in them.
_ROW_BITS = 36


def aggregate_posts(database: Database, posts: Posts) -> pd.DataFrame:
    """Return PUBLIC_COLUMNS and these, which count each text once in a cell:

    distinct_emotion_count : Texts with the emotion's bit in `label_mask`.
    distinct_intensity : Their mean intensity, over all the cell's texts.
    example_rows : Row indices of the texts with the highest score for the emotion.
    by_index, group_index, emotion_index : Indices for SQL; -1 where there is no group.
    """
    tables = [_aggregate_cells(database, posts, -1, False)]
    if posts.timeline:
        tables.append(_aggregate_cells(database, posts, -1, True))
        series_count = (
            _MAX_GROUP_SERIES_POINTS // len(tables[-1]) // (len(posts.group_columns) or 1)
        )
    for by_index, column in enumerate(posts.group_columns):
        tables.append(_aggregate_cells(database, posts, by_index, False))
        if posts.timeline and series_count:
            group_count = len(column.groups) - column.has_remainder
            group_count = min(group_count, series_count, MAX_GROUP_SERIES)
            tables.append(_aggregate_cells(database, posts, by_index, True, group_count))
    table = pa.concat_tables(tables)
    cells = table.drop_columns("example_keys").to_pandas()
    cells["count"] = cells["count"].astype("Int64")
    cells["example_rows"] = [
        [-key % 2**_ROW_BITS for key in keys or ()] for keys in table["example_keys"].to_pylist()
    ]
    columns = dict(enumerate(posts.group_columns))
    scopes = list(zip(map(columns.get, cells["by_index"]), cells["group_index"], strict=True))
    cells["by"] = pd.array([column and column.name for column, _ in scopes], "str")
    cells["group"] = pd.array([column and column.groups[index] for column, index in scopes], "str")
    cells["emotion"] = [posts.emotions[position].name for position in cells["position"]]

    counts, totals = (
        cells[name].to_numpy(float, na_value=np.nan) for name in ("count", "post_count")
    )
    cells["share"] = counts / totals
    cells["share_low"], cells["share_high"] = compute_wilson_interval(counts, totals)
    cells["intensity_low"], cells["intensity_high"] = compute_t_interval(
        *(cells[name].to_numpy(float) for name in ("intensity", "variance", "intensity_count"))
    )
    return cells


def _aggregate_cells(
    database: Database, posts: Posts, by_index: int, by_period: bool, group_count: int | None = None
) -> pa.Table:
    group = f"group_{by_index}" if by_index >= 0 else "(-1)::BIGINT"
    start, end, condition = "NULL::TIMESTAMP", "start", "true"
    if by_period and posts.timeline:
        start, end = "period", f"start + {posts.timeline.interval.format_sql()}"
        condition = "period IS NOT NULL" + (f" AND {group} < {group_count}" if group_count else "")
    aggregates = ", ".join(_format_aggregates(emotion, posts) for emotion in posts.emotions)
    table = database.sql(f"""
        WITH repeats AS (
            SELECT row_index AS repeat_index FROM repeated_posts WHERE {condition}
            QUALIFY row_number() OVER (
                PARTITION BY text_hash, {group}, {start} ORDER BY time, row_index
            ) > 1
        )
        SELECT * EXCLUDE (emotions), {by_index} AS by_index, {end} AS "end",
            unnest(emotions, max_depth := 2)
        FROM (
            SELECT {group} AS group_index, {start} AS start, count(*) AS post_count,
                count(*) - count(repeat_index) AS distinct_count, [{aggregates}] AS emotions
            FROM posts LEFT JOIN repeats ON row_index = repeat_index
            WHERE {condition} GROUP BY 1, 2
        )
    """).to_arrow_table()
    return table.sort_by([(name, "ascending") for name in ("group_index", "start", "position")])


def format_has_emotion(emotion: Emotion) -> str:
    return f"label_mask & {1 << emotion.index} != 0"


def format_score(emotion: Emotion) -> str:
    """Return the SQL expression by which a post is a stronger example of `emotion`."""
    if emotion.probability_column is not None:
        return f"coalesce(probability_{emotion.index}, 0)"
    return f"coalesce(intensity_{emotion.index}, 0)" if emotion.has_intensity else "0"


def _format_aggregates(emotion: Emotion, posts: Posts) -> str:
    has_emotion, is_distinct = format_has_emotion(emotion), "repeat_index IS NULL"
    is_example = f"{is_distinct} AND {has_emotion}" if emotion.has_share else is_distinct
    # Ties go to the earlier row, so the result does not depend on thread scheduling.
    score = f"(least(greatest({format_score(emotion)}, -1000), 1000) * 1e5)::BIGINT"
    key = f"if({is_example}, {score} * {2**_ROW_BITS} - row_index, NULL)"
    intensity = f"intensity_{emotion.index}"
    aggregates = {
        "position": str(posts.emotions.index(emotion)),
        "emotion_index": str(emotion.index),
        "count": f"count_if({has_emotion})::BIGINT" if emotion.has_share else "NULL::BIGINT",
        "distinct_emotion_count": f"count_if({is_distinct} AND {has_emotion})::BIGINT",
        "example_keys": f"max({key}, {EXAMPLES_PER_POINT})",
        **dict.fromkeys(
            ("intensity", "variance", "intensity_count", "distinct_intensity"), "NULL::DOUBLE"
        ),
    }
    if emotion.has_intensity:
        aggregates["intensity"] = f"avg({intensity})"
        aggregates["variance"] = f"var_samp({intensity})"
        aggregates["intensity_count"] = f"count({intensity})::DOUBLE"
    if not posts.has_shares:
        aggregates["distinct_intensity"] = f"avg(if({is_distinct}, {intensity}, NULL))"
    return "{" + ", ".join(f"{name}: {sql}" for name, sql in aggregates.items()) + "}"
