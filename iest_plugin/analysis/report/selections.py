"""The lists of rows that a reader can open from a report, within one limit on their total size."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

MAX_STORED_ROWS = 5000
MAX_CORRECT_ROWS = 100


class Selection(NamedTuple):
    title: str
    # Row indices in display order.
    rows: np.ndarray
    limit: int = MAX_STORED_ROWS


def store_selections(
    selections: dict[str, Selection], describe_row: Callable[[int], dict[str, Any]]
) -> dict[str, Any]:
    """Return the keys `rows` and `selections`. Each row is stored once.

    Rows are admitted by their rank within a selection, so the longest selections are cut first.
    """
    prefixes = [selection.rows[: selection.limit] for selection in selections.values()]
    ranks = np.concatenate([np.arange(len(prefix)) for prefix in prefixes])
    by_rank = np.concatenate(prefixes)[np.argsort(ranks, kind="stable")]
    stored_rows = sorted(list(dict.fromkeys(by_rank.tolist()))[:MAX_STORED_ROWS])
    entries = {}
    for (key, selection), prefix in zip(selections.items(), prefixes, strict=True):
        stored_prefix = prefix[np.logical_and.accumulate(np.isin(prefix, stored_rows))]
        entries[key] = {
            "title": selection.title,
            "total": len(selection.rows),
            "rows": np.searchsorted(stored_rows, stored_prefix).tolist(),
        }
    return {"rows": list(map(describe_row, stored_rows)), "selections": entries}
