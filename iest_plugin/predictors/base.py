"""The Python API that every predictor shares. It imports neither torch nor AllenNLP."""

from collections.abc import Iterable, Sequence
from typing import Any, Protocol

import numpy as np

from iest_plugin.common.errors import InputError
from iest_plugin.predictors.explanation import compute_contributions
from iest_plugin.predictors.inputs import convert_to_text, get_record_text
from iest_plugin.predictors.outputs import Outputs, make_empty_outputs
from iest_plugin.tasks.base import Result, Task
from iest_plugin.text.screening import find_skip_reasons
from iest_plugin.text.subword_tokenizer import SubwordBatch, SubwordTokenizer


class ScoringEngine(Protocol):
    """Computes scores, with columns in the order of `task.labels`. Its methods are thread-safe."""

    task: Task
    language: str | None
    can_truncate: bool
    tokenizer: SubwordTokenizer | None

    @property
    def device(self) -> str: ...

    def run(self, texts: Sequence[str], vectors: bool = False) -> Outputs: ...

    def run_subwords(self, subwords: SubwordBatch, vectors: bool = False) -> Outputs: ...


def check_batch_size(batch_size: int | None) -> None:
    if batch_size is not None and batch_size < 1:
        raise InputError(f"the batch size is {batch_size}; it must be 1 or more")


class BasePredictor:
    """Returns the emotions or intensities of texts, with labels by name.

    # Attributes

    labels : The label names, in alphabetical order.
    task : The model's `Task`, which decodes scores.
    language : The ISO 639-1 code of the only language that the model accepts, or None.
    can_truncate : Whether the model has a maximum input length.
    tokenizer : The tokenizer of a `sequence_classifier`; None for other models.
    """

    def __init__(self, engine: ScoringEngine, explain: bool = False) -> None:
        self._engine = engine
        self._explain = explain
        self.task = engine.task
        self.labels = list(engine.task.labels)
        self.language = engine.language
        self.can_truncate = engine.can_truncate
        self.tokenizer = engine.tokenizer

    @property
    def device(self) -> str:
        """`cpu` or `cuda:N`."""
        return self._engine.device

    def predict(
        self,
        texts: str | Iterable[Any],
        min_confidence: float = 0.0,
        explain: bool = False,
        language_check: bool = True,
    ) -> list[Result]:
        """Return a result for each text of a list or Series, in order. A string is one text.

        A blank or null text gets an empty result. Below `min_confidence`, `label` is None. A model
        with a `language` skips a text that has no words or, with `language_check`, is in another
        language: its result is empty, and `skipped` gives the reason.
        """
        if not 0 <= min_confidence <= 1:
            raise InputError(f"min_confidence is {min_confidence}; it must lie between 0 and 1")
        if isinstance(texts, (dict, bytes)) or getattr(texts, "ndim", 1) != 1:
            raise InputError(f"expected a text or a column of texts, not a {type(texts).__name__}")
        is_single = isinstance(texts, str) or not isinstance(texts, Iterable)
        converted = [convert_to_text(text) for text in ([texts] if is_single else texts)]
        results = [self.task.get_empty_result() for _ in converted]
        pending = {index: text for index, text in enumerate(converted) if text is not None}
        if self.language:
            reasons = find_skip_reasons(list(pending.values()), language_check)
            for index, reason in zip(list(pending), reasons, strict=True):
                if reason:
                    results[index]["skipped"] = reason
                    del pending[index]
        outputs = self.run(list(pending.values()))
        for index, result in zip(
            pending, self._decode_outputs(outputs, min_confidence), strict=True
        ):
            results[index] = result
        if explain or self._explain:
            contributions = compute_contributions(self, list(pending.values()), outputs.scores)
            for index, text_contributions in zip(pending, contributions, strict=True):
                results[index]["contributions"] = text_contributions
        return results

    def run(self, texts: Sequence[str], vectors: bool = False) -> Outputs:
        """Return the scores of every text, with columns in the order of `labels`.

        Every text must be a string. A repeated text, such as a retweet, is scored once.
        """
        unique_indices: dict[str, int] = {}
        indices = [
            unique_indices.setdefault(text, len(unique_indices))
            for text in ([texts] if isinstance(texts, str) else texts)
        ]
        for text, unique_index in unique_indices.items():
            if not isinstance(text, str):
                raise InputError(
                    f"texts[{indices.index(unique_index)}] is {text!r}; run expects only strings, "
                    "and predict accepts nulls and numbers"
                )
        if not indices:
            return make_empty_outputs(len(self.labels))
        return self._engine.run(list(unique_indices), vectors).select(np.array(indices))

    def run_subwords(self, subwords: SubwordBatch, vectors: bool = False) -> Outputs:
        """`run` for the output of `tokenizer.encode`."""
        if not len(subwords.lengths):
            return make_empty_outputs(len(self.labels))
        return self._engine.run_subwords(subwords, vectors)

    def predict_json(self, inputs: dict[str, Any]) -> Result:
        return self.predict_batch_json([inputs])[0]

    def predict_batch_json(self, inputs: list[dict[str, Any]]) -> list[Result]:
        return self.predict([get_record_text(record) for record in inputs])

    def _decode_outputs(self, outputs: Outputs, min_confidence: float = 0.0) -> list[Result]:
        results = self.task.decode(outputs.scores, min_confidence)
        if outputs.truncated is not None:
            for index in np.flatnonzero(outputs.truncated):
                results[index]["truncated"] = True
        return results
