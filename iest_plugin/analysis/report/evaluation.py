"""Runs one or two models on gold records, and holds what every section of a report needs."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from iest_plugin.analysis.model_evaluation import decode_scores, prepare_model_gold
from iest_plugin.analysis.report.running import run_model
from iest_plugin.analysis.report.sampling import sample_rows, truncate_text
from iest_plugin.analysis.scoring.comparison import Comparison, compare_records
from iest_plugin.analysis.scoring.gold import Gold
from iest_plugin.analysis.scoring.records import Records
from iest_plugin.predictors.base import BasePredictor
from iest_plugin.text.screening import NOT_ENGLISH, find_skip_reasons

MAX_PROJECTED_ROWS = 5000


class NamedModel(NamedTuple):
    name: str
    predictor: BasePredictor


@dataclass(frozen=True)
class Evaluation:
    """Every array covers the scored rows. Unless stated, a field describes the first model."""

    predictor: BasePredictor
    comparison: Comparison
    gold: Records
    texts: list[str]
    confidence: np.ndarray | None
    # By the model's own label names.
    probs: dict[str, np.ndarray]
    # The sentence vectors of a sample of the rows, by row index.
    vectors: dict[int, np.ndarray]
    # The number of rows that the model skipped, by reason.
    skip_counts: dict[str, int]

    @cached_property
    def row_scores(self) -> list[np.ndarray]:
        """Each model's score on each row."""
        return list(map(self.comparison.scorer.compute_row_scores, self.comparison.predictions))

    @cached_property
    def rows_by_error(self) -> np.ndarray:
        """Row indices from the worst prediction to the best; ties by descending confidence."""
        confidence = np.zeros(len(self.texts)) if self.confidence is None else self.confidence
        return np.lexsort((-confidence, self.row_scores[0]))

    @cached_property
    def _line_numbers(self) -> Sequence[int]:
        return self.gold.source.read_line_numbers()

    def compute_metrics(self, rows: np.ndarray, model_index: int = 0) -> dict[str, float]:
        predicted = self.comparison.predictions[model_index][rows]
        return self.comparison.scorer.take(rows).compute_metrics(predicted)

    def identify_row(self, row: int) -> dict[str, Any]:
        return {
            "id": None if self.gold.ids is None else truncate_text(self.gold.ids[row].as_py()),
            "line": self._line_numbers[self.gold.row_indices[row]],
            "text": truncate_text(self.texts[row]),
        }


def evaluate_models(models: Sequence[NamedModel], gold: Gold, language_check: bool) -> Evaluation:
    """A row that a model skips, as `label` would, is an abstention."""
    gold, texts = prepare_model_gold(gold, {name: predictor.task for name, predictor in models})
    vector_rows = sample_rows(len(texts), MAX_PROJECTED_ROWS)
    outputs = []
    for index, (name, predictor) in enumerate(models):
        reasons = find_skip_reasons(texts, language_check) if predictor.language == "en" else []
        vector_texts = {texts[row] for row in vector_rows} if index == 0 else set()
        scores, vectors = run_model(predictor, texts, vector_texts)
        is_skipped = np.array(list(map(bool, reasons))) if reasons else None
        skip_counts = Counter(filter(None, reasons))
        outputs.append(
            (decode_scores(name, predictor.task, scores, is_skipped), vectors, skip_counts)
        )
    comparison = compare_records(gold, [output[0].records for output in outputs], True)
    if count := max(skip_counts[NOT_ENGLISH] for _, _, skip_counts in outputs):
        note = f"Rows skipped as not English: {count:,}; --no-language-check scores them too."
        comparison = replace(comparison, notes=[*comparison.notes, note])
    (predictions, vectors, skip_counts), rows = outputs[0], comparison.rows
    scored_texts = [texts[row] for row in rows]
    return Evaluation(
        models[0].predictor,
        comparison,
        gold.records.take(rows),
        scored_texts,
        None if predictions.confidence is None else predictions.confidence[rows].astype(float),
        {label: values[rows] for label, values in predictions.probs.items()},
        {
            row: vectors[scored_texts[row]]
            for row in np.flatnonzero(np.isin(rows, vector_rows)).tolist()
            if scored_texts[row] in vectors
        },
        dict(skip_counts),
    )
