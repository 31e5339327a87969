"""The effect of removing each frequent emoji on a classifier's accuracy (IIIDYT's Table 5)."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import regex

from iest_plugin.text.emojis import EMOJI_RUN, is_emoji, split_emoji

MAX_EMOJI = 12
MIN_ROWS = 3

# An emoji is the same with or without this selector.
_VARIATION_SELECTOR = "\ufe0f"
_SPACED_EMOJI_RUN = regex.compile(f" ?({EMOJI_RUN}) ?", regex.V1)


def measure_emoji_effects(
    texts: Sequence[str],
    row_scores: np.ndarray,
    score_edited_texts: Callable[[list[str], list[int]], np.ndarray],
) -> list[dict[str, Any]]:
    """For each frequent emoji, return the accuracy on its rows with it and without it.

    `score_edited_texts(texts, rows)` scores `texts` against the gold labels of `rows`.
    """
    import emoji

    edited_texts: dict[str, dict[int, str]] = {}
    for row, text in enumerate(texts):
        for symbol in _find_emoji(text):
            if edited_text := remove_emoji(text, symbol):
                edited_texts.setdefault(symbol, {})[row] = edited_text

    effects = []
    by_frequency = sorted(edited_texts, key=lambda symbol: (-len(edited_texts[symbol]), symbol))
    for symbol in by_frequency[:MAX_EMOJI]:
        rows = list(edited_texts[symbol])
        if len(rows) < MIN_ROWS:
            break
        total_with = row_scores[rows].sum().item()
        total_without = score_edited_texts(list(edited_texts[symbol].values()), rows).sum().item()
        name = emoji.demojize(symbol, language="alias")
        effects.append(
            {
                "emoji": emoji.emojize(name, language="alias"),
                "name": name.strip(":"),
                "tweets": len(rows),
                "right_with": total_with,
                "right_without": total_without,
                "accuracy_with": total_with / len(rows),
                "accuracy_without": total_without / len(rows),
                "change": (total_without - total_with) / len(rows),
            }
        )
    return effects


def remove_emoji(text: str, symbol: str) -> str:
    """Remove every `symbol`, except inside a longer emoji sequence such as a family."""

    def filter_run(run: regex.Match) -> str:
        symbols = list(split_emoji(run[1]))
        remaining = [item for item in symbols if item.replace(_VARIATION_SELECTOR, "") != symbol]
        if len(remaining) == len(symbols):
            return run[0]
        return run[0].replace(run[1], "".join(remaining)) if remaining else " "

    return _SPACED_EMOJI_RUN.sub(filter_run, text).strip()


def _find_emoji(text: str) -> set[str]:
    runs = [] if text.isascii() else _SPACED_EMOJI_RUN.findall(text)
    symbols = (symbol for run in runs for symbol in split_emoji(run))
    return {symbol.replace(_VARIATION_SELECTOR, "") for symbol in symbols if is_emoji(symbol)}
