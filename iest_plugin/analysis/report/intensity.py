"""The sections of a report on gold intensities."""

from typing import Any

import numpy as np

from iest_plugin.analysis.report.contributions import MAX_EXPLAINED_ERRORS, explain_text
from iest_plugin.analysis.report.evaluation import Evaluation
from iest_plugin.analysis.report.sampling import sample_rows, truncate_text
from iest_plugin.analysis.report.selections import Selection, store_selections
from iest_plugin.analysis.report.slices import describe_slices

MAX_POINTS_PER_EMOTION = 1000


def build_intensity_sections(
    evaluation: Evaluation, selections: dict[str, Selection]
) -> dict[str, Any]:
    comparison, predictor, texts = evaluation.comparison, evaluation.predictor, evaluation.texts
    labels, emotions = comparison.scorer.labels, comparison.scorer.get_groups()
    model_labels = {index: label for label, index in comparison.label_indices[0].items()}
    absolute_errors = -evaluation.row_scores[0]
    selections = {"errors": Selection("All rows by error", evaluation.rows_by_error), **selections}

    def describe_values(row: int) -> dict[str, float]:
        predictions = zip(("predicted", "against"), comparison.predictions, strict=False)
        return {
            "gold": float(comparison.scorer.gold[row]),
            **{key: round(float(values[row]), 4) for key, values in predictions},
        }

    def describe_row(row: int) -> dict[str, Any]:
        emotion = labels[emotions[row]]
        return {**evaluation.identify_row(row), "emotion": emotion, **describe_values(row)}

    def describe_emotion(emotion: int) -> dict[str, Any]:
        rows = np.flatnonzero(emotions == emotion)
        return {
            "emotion": labels[emotion],
            "tweets": len(rows),
            "mean_absolute_error": float(absolute_errors[rows].mean()),
            "points": [
                {**describe_values(row), "text": truncate_text(texts[row])}
                for row in rows[sample_rows(len(rows), MAX_POINTS_PER_EMOTION)]
            ],
        }

    # `predictor.model` would make the int8 predictor load its torch model.
    selected_features = getattr(vars(predictor).get("model"), "selected_features", {})
    sections = {
        "labels": list(dict.fromkeys([*predictor.labels, *labels])),
        "mean_absolute_error": float(absolute_errors.mean()),
        "selected_features": {emotion: list(names) for emotion, names in selected_features.items()},
        "errors": [
            {
                **describe_row(row),
                "contributions": explain_text(predictor, texts[row], model_labels[emotions[row]]),
            }
            for row in evaluation.rows_by_error[:MAX_EXPLAINED_ERRORS].tolist()
        ],
        "emotions": list(map(describe_emotion, np.unique(emotions))),
        "by": describe_slices(evaluation, absolute_errors > 0, selections),
    }
    return {**sections, **store_selections(selections, describe_row)}
