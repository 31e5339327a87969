"""The stages before and after the models: texts to model inputs, and results to columns."""

from collections import Counter
from collections.abc import Sequence
from enum import IntEnum
from itertools import chain
from typing import Any

import numpy as np

from iest_plugin.common.errors import InputError
from iest_plugin.formats.tables.columns import make_unique_names
from iest_plugin.predictors.labelling.inference import ModelInput, ModelResult, ModelSpec
from iest_plugin.tasks import Column
from iest_plugin.text.screening import NO_WORDS, NOT_ENGLISH, find_skip_reasons

EMOTION = Column("emotion", str)
EMOTIONS = Column("emotions", list)
SKIPPED = Column("skipped", str)
TRUNCATED = Column("truncated", bool)
CONTRIBUTIONS = Column("contributions", list)

_DECIMALS = 6


class Status(IntEnum):
    """Whether a row was scored. Checkpoints store these values."""

    SCORED = 0
    EMPTY = 1
    NO_WORDS = 2
    NOT_ENGLISH = 3


_STATUS_BY_REASON = {
    None: Status.SCORED,
    NO_WORDS: Status.NO_WORDS,
    NOT_ENGLISH: Status.NOT_ENGLISH,
}
_REASON_BY_STATUS = np.array([None, None, NO_WORDS, NOT_ENGLISH], object)


class Labeller:
    """Picklable, and holds no weights.

    # Parameters

    existing_names : The table's column names. No name in `columns` repeats one of them.
    screen : False scores every non-empty text, whatever the model's language.
    """

    def __init__(
        self,
        specs: Sequence[ModelSpec],
        existing_names: Sequence[str],
        min_confidence: float = 0.0,
        explain: bool = False,
        language_check: bool = True,
        screen: bool = True,
    ) -> None:
        if min_confidence and not any(spec.task.has_confidence for spec in specs):
            raise InputError("--min-confidence needs a classifier; intensities have no confidence")
        self._specs = [spec if screen else spec._replace(language=None) for spec in specs]
        self._min_confidence = min_confidence
        self._explain = explain
        self._language_check = language_check
        self.columns_by_model = list(map(self._list_columns, self._specs))
        columns = list(chain.from_iterable(self.columns_by_model))
        names = make_unique_names((column.name for column in columns), existing_names)
        self.columns = dict(zip(names, columns, strict=True))

    def prepare_inputs(self, texts: Sequence[str | None]) -> list[ModelInput]:
        """Screen, deduplicate and tokenize `texts`, for each model."""
        indices: dict[str | None, int] = {}
        row_indices = np.array([indices.setdefault(text, len(indices)) for text in texts], int)
        unique_texts = [text or "" for text in indices]
        is_empty = np.array([not text or text.isspace() for text in unique_texts], bool)
        inputs = []
        for spec in self._specs:
            statuses = np.zeros(len(unique_texts), np.uint8)
            if spec.language == "en":
                reasons = find_skip_reasons(unique_texts, self._language_check)
                statuses[:] = [_STATUS_BY_REASON[reason] for reason in reasons]
            statuses[is_empty] = Status.EMPTY
            is_scored = statuses == Status.SCORED
            scored_texts = [unique_texts[index] for index in np.flatnonzero(is_scored).tolist()]
            unique_indices = (is_scored.cumsum() - 1)[row_indices[is_scored[row_indices]]]
            # An explanation removes words, so it needs the text.
            tokenizer = None if self._explain else spec.tokenizer
            payload = scored_texts if tokenizer is None else tokenizer.encode(scored_texts)
            inputs.append(
                ModelInput(statuses[row_indices], unique_indices, len(scored_texts), payload)
            )
        return inputs

    def build_columns(self, results: Sequence[ModelResult]) -> tuple[list[Any], Counter[str]]:
        """Return the values of `columns`, and row counts under the names of `Summary`'s fields.

        A float column is an array with NaN for an empty cell. The others are lists with None.
        """
        values = []
        below_min_confidence, truncated = np.zeros((2, len(results[0].statuses)), bool)
        for spec, columns, result in zip(self._specs, self.columns_by_model, results, strict=True):
            is_scored = result.statuses == Status.SCORED
            scored = spec.task.build_columns(result.scores, self._min_confidence)
            scored |= {TRUNCATED: result.truncated.tolist(), CONTRIBUTIONS: result.contributions}
            values += [
                _REASON_BY_STATUS[result.statuses].tolist()
                if column == SKIPPED
                else _expand_column(column, scored[column], is_scored)
                for column in columns
            ]
            truncated[is_scored] |= result.truncated
            if self._min_confidence and EMOTION in scored:
                below_min_confidence[is_scored] |= np.equal(np.array(scored[EMOTION]), None)
        statuses = np.max([result.statuses for result in results], 0)
        masks = {
            "empty_texts": statuses == Status.EMPTY,
            "no_words": statuses == Status.NO_WORDS,
            "not_english": statuses == Status.NOT_ENGLISH,
            "below_min_confidence": below_min_confidence,
            "without_result": (statuses != Status.SCORED) | below_min_confidence,
            "truncated": truncated,
        }
        return values, Counter({name: int(mask.sum()) for name, mask in masks.items()})

    def _list_columns(self, spec: ModelSpec) -> list[Column]:
        optional = {
            SKIPPED: spec.language == "en",
            TRUNCATED: spec.can_truncate,
            CONTRIBUTIONS: self._explain,
        }
        return spec.task.get_columns() + [column for column in optional if optional[column]]


def _expand_column(column: Column, scored_values: Any, is_scored: np.ndarray) -> Any:
    """Insert an empty cell for each row that was not scored."""
    if column.type is float:
        expanded = np.full(len(is_scored), np.nan)
        expanded[is_scored] = scored_values
        return expanded.round(_DECIMALS)
    remaining = iter(scored_values)
    return [next(remaining) if flag else None for flag in is_scored.tolist()]
