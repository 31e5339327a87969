"""Limits on a page's content, so that its size does not grow with the data."""

import numpy as np

MAX_DISPLAYED_CHARACTERS = 400


def sample_rows(row_count: int, limit: int) -> np.ndarray:
    """Return up to `limit` sorted row indices, sampled with a fixed seed."""
    return np.sort(np.random.default_rng(0).permutation(row_count)[:limit])


def truncate_text(text: str) -> str:
    return text if len(text) <= MAX_DISPLAYED_CHARACTERS else text[:MAX_DISPLAYED_CHARACTERS] + "…"
