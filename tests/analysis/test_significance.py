from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from iest_plugin.analysis.significance import compress_rows, draw_bootstrap_weights


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 3), st.booleans()), min_size=1))
def test_compression_counts_each_distinct_row(rows):
    strata, *columns = np.array(rows).T
    compressed = compress_rows(columns, strata, np.random.default_rng(0))
    pairs = zip(compressed.indices, compressed.counts, strict=True)
    assert {rows[index]: count for index, count in pairs} == Counter(rows)


def test_many_columns_do_not_overflow_the_row_codes():
    columns = [np.array([0, 1, 0]), *[np.array([0, 0, 1])] * 70]
    assert len(compress_rows(columns, np.zeros(3, int), np.random.default_rng(0)).indices) == 3


def test_groups_keep_their_size():
    counts, groups = np.array([1, 1, 10, 20]), np.array([0, 0, 1, 1])
    weights = np.vstack(list(draw_bootstrap_weights(counts, groups, 50, np.random.default_rng(0))))
    assert weights[:, :2].sum(1).tolist() == [2] * 50
    assert weights[:, 2:].sum(1).tolist() == [30] * 50
