"""Adds keywords and typical posts to spikes, from deterministic samples of distinct texts."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import pyarrow as pa

from iest_plugin.analysis.trends.aggregation import format_has_emotion, format_score
from iest_plugin.analysis.trends.database import Database
from iest_plugin.analysis.trends.keywords import TermExtractor, find_keywords, select_typical_texts
from iest_plugin.analysis.trends.spikes import Spike

_SPIKE_SAMPLE_SIZE = 1000
_BASELINE_SAMPLE_SIZE = 3000
_EXAMPLE_COUNT = 4


class _SampledPost(NamedTuple):
    row_index: int
    score: float
    has_emotion: bool


def add_evidence(database: Database, spikes: Sequence[Spike]) -> None:
    samples = [_sample_spike(database, spike) for spike in spikes]
    row_indices = {post.row_index for pair in samples for sample in pair for post in sample}
    extractor = TermExtractor()
    terms = {
        row_index: extractor.extract_terms(text)
        for row_index, text in database.execute(
            f"SELECT row_index, text FROM {_select_rows(database, row_indices)} ORDER BY row_index"
        ).fetchall()
    }
    spellings = extractor.get_hashtag_spellings()
    for spike, (sample, baseline) in zip(spikes, samples, strict=True):
        texts = [terms[post.row_index] for post in sample]
        spike.keywords = find_keywords(
            texts,
            [terms[post.row_index] for post in baseline],
            [terms[post.row_index] for post in baseline if post.has_emotion and spike.is_rise],
        )
        for keyword in spike.keywords:
            keyword["spelling"] = spellings.get(keyword["term"], keyword["term"])
        scores = [max(post.score, 0.01) if spike.is_rise else 1 for post in sample]
        indices = select_typical_texts(texts, scores, spike.keywords, _EXAMPLE_COUNT)
        spike.example_rows = [sample[index].row_index for index in indices]


def _sample_spike(database: Database, spike: Spike) -> list[list[_SampledPost]]:
    """Sample the spike's posts and its baseline's. For a fall, the posts lack the emotion."""
    in_group = f"group_{spike.by_index} = {spike.group_index}" if spike.by_index >= 0 else "true"
    if spike.start is None:
        inside, outside = in_group, f"NOT ({in_group})"
    else:
        excluded = ", ".join(f"TIMESTAMP '{start}'" for start in spike.excluded_periods)
        inside = f"{in_group} AND time >= '{spike.start}' AND time < '{spike.end}'"
        outside = f"{in_group} AND period NOT IN ({excluded})"
    has_emotion = format_has_emotion(spike.emotion)
    inside += f" AND {'' if spike.is_rise else 'NOT'} ({has_emotion})"
    inside_count = spike.distinct_emotion_count
    if not spike.is_rise:
        inside_count = spike.distinct_count - inside_count
    samples = []
    for condition, size, population in (
        (inside, _SPIKE_SAMPLE_SIZE, inside_count),
        (outside, _BASELINE_SAMPLE_SIZE, spike.baseline_distinct_count),
    ):
        # Hashes are uniform, so a threshold selects a random sample without sorting every row.
        threshold = min(2**64 * 4 * size // max(population, 1), 2**64 - 1)
        rows = database.execute(f"""
            SELECT min(row_index), max({format_score(spike.emotion)}), bool_or({has_emotion})
            FROM posts WHERE text_hash <= {threshold}::UBIGINT AND {condition}
            GROUP BY text_hash ORDER BY text_hash LIMIT {size}
        """).fetchall()
        samples.append([_SampledPost(*row) for row in rows])
    return samples


def fetch_posts(
    database: Database, row_indices: Sequence[int], max_length: int
) -> dict[int, dict[str, Any]]:
    """Return the text, time and number of copies of each row."""
    rows = database.execute(
        f"""
        SELECT row_index,
            if(length(text) > {max_length}, left(text, {max_length - 1}) || '…', text),
            strftime(time, '%Y-%m-%dT%H:%M:%S'), coalesce(copy_count, 1)
        FROM {_select_rows(database, row_indices)}
        LEFT JOIN repeated_texts USING (text_hash)
        """
    ).fetchall()
    return {
        row_index: {"row": row_index + 1, "text": text, "time": time, "copy_count": copy_count}
        for row_index, text, time, copy_count in rows
    }


def find_most_repeated_rows(database: Database, count: int) -> list[int]:
    """Return the earliest row of each of the `count` texts that have the most copies."""
    rows = database.execute(f"""
        SELECT arg_min(row_index, (coalesce(time, 'infinity'), row_index)) AS first_row
        FROM repeated_posts JOIN (
            FROM repeated_texts ORDER BY copy_count DESC, text_hash LIMIT {count}
        ) USING (text_hash)
        GROUP BY text_hash, copy_count ORDER BY copy_count DESC, first_row
    """).fetchall()
    return [row_index for (row_index,) in rows]


def _select_rows(database: Database, row_indices: Iterable[int]) -> str:
    """Return a subquery of `input_rows` that is valid until the next call."""
    database.register("selection", pa.table({"row_index": pa.array(row_indices, pa.int64())}))
    return "(FROM input_rows SEMI JOIN selection USING (row_index))"
