"""Each token's contribution to a result, measured by leaving the token out."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from iest_plugin.common.errors import InputError
from iest_plugin.common.limits import MAX_EXPLAINED_TOKENS
from iest_plugin.text.markers import FROM_IEST, TRIGGER
from iest_plugin.text.splitter import TweetSplitter

if TYPE_CHECKING:
    from iest_plugin.predictors.base import BasePredictor

type Contributions = list[dict[str, Any]]

# Variants of several texts share a call of the model, up to about this number.
_VARIANTS_PER_CALL = 2048
# Every tokenizer recognises the IEST spelling of a mention, a link, a line break and the trigger.
_MARKER_TEXTS = {marker: text for text, marker in FROM_IEST.items()}

_splitter = TweetSplitter(False, False)


def get_explanation_error(text: str) -> str | None:
    token_count = len(_splitter.split(text))
    if token_count <= MAX_EXPLAINED_TOKENS:
        return None
    return f"cannot explain a text of {token_count:,} tokens; the limit is {MAX_EXPLAINED_TOKENS}"


def compute_contributions(
    predictor: "BasePredictor", texts: Sequence[str], scores: np.ndarray
) -> list[Contributions]:
    """For each text, return the decrease in its label's score when each token is removed.

    `scores` are those of `texts`. If results have no label, a weight is a dict of every score's
    decrease. Tokens are removed from the text, so this applies to any model.
    """
    for text in texts:
        if message := get_explanation_error(text):
            raise InputError(message)
    labels = [result.get("label") for result in predictor.task.decode(scores)]
    contributions: list[Contributions] = []
    pending: list[tuple[list[str], str | None, int]] = []
    variants: list[str] = []
    for index, (text, label) in enumerate(zip(texts, labels, strict=True)):
        tokens = _splitter.split(text)
        pending.append((tokens, label, len(variants)))
        variants += _build_variants(tokens)
        if len(variants) >= _VARIANTS_PER_CALL or index == len(texts) - 1:
            variant_scores = predictor.run(variants).scores
            contributions += [
                _compute_weights(predictor.labels, tokens, label, variant_scores[offset:])
                for tokens, label, offset in pending
            ]
            pending, variants = [], []
    return contributions


def _build_variants(tokens: list[str]) -> list[str]:
    """Return the whole text, then the text without each token. The trigger is never removed."""
    words = [_MARKER_TEXTS.get(token, token) for token in tokens]
    variants = [
        words if token == TRIGGER else words[:index] + words[index + 1 :]
        for index, token in enumerate(tokens)
    ]
    return list(map(" ".join, [words, *variants]))


def _compute_weights(
    labels: list[str], tokens: list[str], label: str | None, variant_scores: np.ndarray
) -> Contributions:
    scores = variant_scores[: len(tokens) + 1]
    if label is not None:
        # `neutral`, if the model has no output for it, is the probability that no label applies.
        scores = scores[:, labels.index(label)] if label in labels else (1 - scores).prod(1)
    weights = (scores[0] - scores[1:]).tolist()
    if label is None:
        weights = [dict(zip(labels, row, strict=True)) for row in weights]
    return [
        {"token": token, "weight": weight} for token, weight in zip(tokens, weights, strict=True)
    ]
