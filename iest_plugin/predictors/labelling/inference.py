"""The stage that runs the models. Its inputs and results are arrays, which are cheap to pickle."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from iest_plugin.predictors.base import BasePredictor
from iest_plugin.predictors.explanation import compute_contributions
from iest_plugin.tasks import Task
from iest_plugin.text.subword_tokenizer import SubwordBatch, SubwordTokenizer


class ModelSpec(NamedTuple):
    """The attributes of a predictor that the other stages need, without its weights."""

    task: Task
    language: str | None
    can_truncate: bool
    tokenizer: SubwordTokenizer | None
    device: str


class ModelInput(NamedTuple):
    """One chunk, prepared for one model."""

    statuses: np.ndarray  # (rows,) uint8: a `Status`
    unique_indices: np.ndarray  # (scored rows,): each one's index in `unique_texts`
    unique_count: int
    unique_texts: list[str] | SubwordBatch


class ModelResult(NamedTuple):
    """One model's result for one chunk."""

    statuses: np.ndarray  # (rows,) uint8
    scores: np.ndarray  # (scored rows, labels) float32
    truncated: np.ndarray  # (scored rows,) bool
    contributions: list[Any] | None  # for each scored row


def get_model_specs(predictors: Sequence[BasePredictor]) -> list[ModelSpec]:
    return [
        ModelSpec._make(getattr(predictor, name) for name in ModelSpec._fields)
        for predictor in predictors
    ]


def run_models(
    predictors: Sequence[BasePredictor], chunks: Sequence[Sequence[ModelInput]], explain: bool
) -> list[Sequence[ModelResult]]:
    """Call each predictor once for all chunks. `chunks` and the result are [chunk][model]."""
    results = [
        _run_model(predictor, [chunk[index] for chunk in chunks], explain)
        for index, predictor in enumerate(predictors)
    ]
    return list(zip(*results, strict=True))


def _run_model(
    predictor: BasePredictor, inputs: list[ModelInput], explain: bool
) -> list[ModelResult]:
    if not inputs:
        return []
    parts, contributions = [model_input.unique_texts for model_input in inputs], None
    if isinstance(parts[0], SubwordBatch):
        subwords = SubwordBatch._make(map(np.concatenate, zip(*parts, strict=True)))
        outputs = predictor.run_subwords(subwords)
    else:
        texts: list[Any] = list(chain.from_iterable(parts))
        outputs = predictor.run(texts)
        if explain:
            contributions = compute_contributions(predictor, texts, outputs.scores)
    scores = outputs.scores.astype(np.float32, copy=False)
    truncated = np.zeros(len(scores), bool) if outputs.truncated is None else outputs.truncated
    offsets = np.cumsum([0, *(model_input.unique_count for model_input in inputs)])
    results = []
    for model_input, offset in zip(inputs, offsets[:-1], strict=True):
        indices = model_input.unique_indices + offset
        selected = None if contributions is None else [contributions[i] for i in indices]
        results.append(
            ModelResult(model_input.statuses, scores[indices], truncated[indices], selected)
        )
    return results
