"""Each token's contribution to the prediction, for the errors that a report explains."""

from typing import Any

import numpy as np

from iest_plugin.analysis.report.sampling import MAX_DISPLAYED_CHARACTERS
from iest_plugin.predictors.base import BasePredictor
from iest_plugin.predictors.explanation import compute_contributions

MAX_EXPLAINED_ERRORS = 10


def explain_text(
    predictor: BasePredictor, text: str, label: str | None = None
) -> list[dict[str, Any]]:
    """Return the contributions to `label`, by default the predicted one.

    Each token costs a forward pass, so a text that the page truncates is not explained.
    """
    if len(text) > MAX_DISPLAYED_CHARACTERS:
        return []
    if label is None:
        return compute_contributions(predictor, [text], predictor.run([text]).scores)[0]
    # A classifier explains the label that its scores select; a regressor explains every label.
    one_hot_scores = np.equal([predictor.labels], label).astype(np.float32)
    return [
        {**item, "weight": item["weight"][label]} if isinstance(item["weight"], dict) else item
        for item in compute_contributions(predictor, [text], one_hot_scores)[0]
    ]
