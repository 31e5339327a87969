"""The sections of a report on single-label or multi-label gold."""

from typing import Any

import numpy as np

from iest_plugin import metrics
from iest_plugin.analysis.model_evaluation import decode_scores
from iest_plugin.analysis.report.contributions import MAX_EXPLAINED_ERRORS, explain_text
from iest_plugin.analysis.report.emoji_effect import measure_emoji_effects
from iest_plugin.analysis.report.evaluation import Evaluation
from iest_plugin.analysis.report.label_views import LabelView, MultiLabelView, SingleLabelView
from iest_plugin.analysis.report.projection import project_vectors
from iest_plugin.analysis.report.running import run_model
from iest_plugin.analysis.report.sampling import truncate_text
from iest_plugin.analysis.report.selections import MAX_CORRECT_ROWS, Selection, store_selections
from iest_plugin.analysis.report.slices import describe_slices
from iest_plugin.analysis.shortcuts import Shortcut, find_shortcuts
from iest_plugin.text.emojis import is_emoji
from iest_plugin.text.splitter import TweetSplitter

_COVERAGE_THRESHOLDS = np.arange(100) / 100


def build_single_label_sections(
    evaluation: Evaluation, selections: dict[str, Selection]
) -> dict[str, Any]:
    view = SingleLabelView(evaluation)
    return {**_build_sections(view, selections), "forced_choice": _score_forced_choice(view)}


def build_multi_label_sections(
    evaluation: Evaluation, selections: dict[str, Selection]
) -> dict[str, Any]:
    return _build_sections(MultiLabelView(evaluation), selections)


def _build_sections(view: LabelView, selections: dict[str, Selection]) -> dict[str, Any]:
    evaluation = view.evaluation
    is_error = evaluation.row_scores[0] < 1
    error_rows = evaluation.rows_by_error[: is_error.sum()]
    selections = {"errors": Selection("All errors", error_rows), **selections}
    token_lists = list(map(TweetSplitter().split, evaluation.texts))
    shortcuts = find_shortcuts(token_lists, view.gold)

    def describe_row(row: int) -> dict[str, Any]:
        return {**evaluation.identify_row(row), **view.describe_labels(row)}

    def score_edited_texts(texts: list[str], rows: list[int]) -> np.ndarray:
        scores, _ = run_model(evaluation.predictor, texts)
        records = decode_scores("", evaluation.predictor.task, scores).records
        return view.scorer.take(np.array(rows)).compute_row_scores(view.encode_records(records))

    sections = {
        "labels": view.labels,
        "classes": _describe_classes(view),
        "confusion_labels": view.get_confusion_labels(),
        "confusion": _count_confusion(view, selections),
        "by": describe_slices(evaluation, is_error, selections),
        "presence": _score_token_presence(evaluation, token_lists),
        "emoji": measure_emoji_effects(
            evaluation.texts, evaluation.row_scores[0], score_edited_texts
        ),
        "shortcuts": [_describe_shortcut(view, shortcut) for shortcut in shortcuts],
        "calibration": _describe_calibration(view.compute_calibration_bins()),
        "coverage_curve": _compute_coverage_curve(view),
        "errors": [
            {
                **describe_row(row),
                "contributions": explain_text(evaluation.predictor, evaluation.texts[row]),
            }
            for row in error_rows[:MAX_EXPLAINED_ERRORS].tolist()
        ],
        "projection": _describe_projection(view, shortcuts),
    }
    return {**sections, **store_selections(selections, describe_row)}


def _describe_classes(view: LabelView) -> list[dict[str, Any]]:
    counts = metrics.count_labels(view.gold, view.predictions[0])
    scores = counts.compute_scores()._asdict()
    return [
        {
            "label": label,
            **{name: float(values[index]) for name, values in scores.items()},
            "tweets": int(counts.gold[index]),
        }
        for index, label in enumerate(view.labels)
    ]


def _count_confusion(view: LabelView, selections: dict[str, Selection]) -> list[list[int]]:
    """Also add each cell's rows to `selections`."""
    labels = view.get_confusion_labels()
    confusion = np.zeros((len(labels), len(labels)), int)
    for gold, predicted, rows in view.iter_confusion_cells():
        confusion[gold, predicted] = len(rows)
        selection = Selection(f"Gold {labels[gold]}, predicted {labels[predicted]}", rows)
        if gold == predicted:
            selection = selection._replace(limit=MAX_CORRECT_ROWS)
        selections[f"confusion-{gold}-{predicted}"] = selection
    return confusion.tolist()


def _score_forced_choice(view: LabelView) -> dict[str, float] | None:
    """Score the most probable of the gold's labels, if the model also predicts other labels."""
    is_gold_label = view.gold.any(0)
    if not view.predictions[0][:, ~is_gold_label].any():
        return None
    predicted = np.where(is_gold_label, view.merge_probs(), -1).argmax(1)
    return metrics.classification_metrics(view.scorer.gold, predicted, ())


def _score_rows(evaluation: Evaluation, rows: np.ndarray) -> dict[str, Any]:
    """For label sets, `accuracy` is the Jaccard accuracy."""
    if not len(rows):
        return {"tweets": 0, "accuracy": None, "macro_f1": None}
    return {
        "tweets": len(rows),
        "accuracy": float(evaluation.row_scores[0][rows].mean()),
        "macro_f1": evaluation.compute_metrics(rows)["macro_f1"],
    }


def _score_token_presence(evaluation: Evaluation, token_lists: list[list[str]]) -> dict[str, Any]:
    """Score the rows with and without emoji and hashtags (IIIDYT's Table 4)."""
    vocabulary = set().union(*token_lists)
    presence = {}
    for name, is_match in (("emoji", is_emoji), ("hashtags", _is_hashtag)):
        matching_tokens = set(filter(is_match, vocabulary))
        is_absent = np.array(list(map(matching_tokens.isdisjoint, token_lists)))
        presence[name] = {
            "with": _score_rows(evaluation, np.flatnonzero(~is_absent)),
            "without": _score_rows(evaluation, np.flatnonzero(is_absent)),
        }
    return presence


def _is_hashtag(token: str) -> bool:
    return token.startswith(("#", "＃")) and any(map(str.isalnum, token))


def _describe_shortcut(view: LabelView, shortcut: Shortcut) -> dict[str, Any]:
    other_rows = np.delete(np.arange(len(view.gold)), shortcut.rows)
    return {
        "pattern": truncate_text(shortcut.pattern),
        "label": view.labels[shortcut.label],
        "tweets": len(shortcut.rows),
        "with_label": shortcut.label_count,
        "accuracy": _score_rows(view.evaluation, shortcut.rows)["accuracy"],
        "without": _score_rows(view.evaluation, other_rows),
    }


def _describe_calibration(bins: metrics.CalibrationBins) -> dict[str, Any]:
    return {
        "error": bins.compute_error(),
        "bins": [
            {
                "from": index / metrics.CALIBRATION_BINS,
                "to": (index + 1) / metrics.CALIBRATION_BINS,
                "tweets": int(row_count),
                "confidence": float(confidence),
                "accuracy": float(accuracy),
            }
            for index, (row_count, confidence, accuracy) in enumerate(zip(*bins, strict=True))
            if row_count
        ],
    }


def _compute_coverage_curve(view: LabelView) -> list[dict[str, Any]]:
    """For each `--min-confidence`, describe the rows that keep their label."""
    curve = []
    for threshold in _COVERAGE_THRESHOLDS.tolist():
        row_scores = view.evaluation.row_scores[0][view.confidence >= threshold]
        if len(row_scores):
            curve.append(
                {
                    "min_confidence": threshold,
                    "tweets": len(row_scores),
                    "coverage": len(row_scores) / view.evaluation.comparison.gold_row_count,
                    "accuracy": float(row_scores.mean()),
                }
            )
    return curve


def _describe_projection(view: LabelView, shortcuts: list[Shortcut]) -> dict[str, Any]:
    vectors, texts = view.evaluation.vectors, view.evaluation.texts
    positions, variance_ratios = project_vectors(np.array(list(vectors.values())))
    return {
        "explained_variance": variance_ratios.tolist(),
        "points": [
            {"position": position, **view.describe_labels(row), "text": truncate_text(texts[row])}
            for row, position in zip(vectors, positions.round(3).tolist(), strict=True)
        ],
        "points_of_shortcuts": [
            np.flatnonzero(np.isin(list(vectors), shortcut.rows)).tolist() for shortcut in shortcuts
        ],
    }
