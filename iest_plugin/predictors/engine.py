"""Runs a torch model over texts, sorted by length, in batches that fit a token budget."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import batched
from typing import NamedTuple

import numpy as np
import torch
from allennlp.data import DatasetReader, Instance

from iest_plugin.common.errors import InputError
from iest_plugin.data.batches import get_token_count, make_batch, make_instances
from iest_plugin.models.base import EmotionModel
from iest_plugin.models.sequence_classifier import SequenceClassifier
from iest_plugin.modules.precision import is_int8_enabled, resolve_precision, use_precision
from iest_plugin.modules.transformer.network import TransformerNetwork
from iest_plugin.predictors.base import check_batch_size
from iest_plugin.predictors.forking import make_fork_safe
from iest_plugin.predictors.outputs import Outputs
from iest_plugin.text.subword_tokenizer import SubwordBatch

logger = logging.getLogger(__name__)

# Texts are tokenized in windows of this size, while a GPU is still computing the previous window.
_WINDOW_SIZE = 2048
_SUBWORD_WINDOW_SIZE = 16384
# A batch's token budget, padding included, is its maximum size times this number.
_TOKENS_PER_TEXT = 64
# A floating-point encoder on a CPU is fastest when each thread's activations stay in its cache.
_ENCODER_TOKENS_PER_THREAD = 768
# The int8 encoder divides a batch among its workers, which all wait for the last one.
_INT8_TOKENS_PER_THREAD = 4096

type _Tensors = dict[str, torch.Tensor]


class _Window(NamedTuple):
    """Tokenized texts. `score_batch` runs the model on the texts at the given indices."""

    lengths: np.ndarray
    score_batch: Callable[[np.ndarray], _Tensors]


def get_default_batch_size(device: torch.device) -> int:
    return 2048 if device.type == "cuda" else 256


class Engine:
    """The `ScoringEngine` of a torch model."""

    def __init__(
        self,
        model: EmotionModel,
        reader: DatasetReader,
        batch_size: int | None = None,
        precision: str | None = None,
    ) -> None:
        check_batch_size(batch_size)
        self._model = model
        self._reader = reader
        self._batch_size = batch_size
        self._precision = precision
        self.task = model.task.sort_labels()
        self.language = model.language
        networks = [part for part in model.modules() if isinstance(part, TransformerNetwork)]
        self.can_truncate = bool(networks)
        self._supports_int8 = any(network.supports_int8 for network in networks)
        if precision and resolve_precision(precision) == "int8" and not self._supports_int8:
            raise InputError(
                "precision int8 needs a BERT, RoBERTa, XLM-RoBERTa, CamemBERT or DistilBERT "
                "encoder with GELU and 2 or more layers, and this model has none"
            )
        self.tokenizer = model.tokenizer if isinstance(model, SequenceClassifier) else None

    @property
    def device(self) -> str:
        return str(next(self._model.parameters()).device)

    def run(self, texts: Sequence[str], vectors: bool = False) -> Outputs:
        # The character count approximates the token count, so each window has similar lengths.
        order = np.argsort([-len(text) for text in texts], kind="stable")
        window_size = _SUBWORD_WINDOW_SIZE if self.tokenizer else _WINDOW_SIZE
        groups = batched(
            [texts[index] for index in order.tolist()], max(window_size, self._batch_size or 0)
        )
        return self._run_windows(map(self._tokenize_texts, groups), vectors).select(
            np.argsort(order)
        )

    def run_subwords(self, subwords: SubwordBatch, vectors: bool = False) -> Outputs:
        return self._run_windows([self._make_subword_window(subwords)], vectors)

    def run_instances(self, instances: Sequence[Instance]) -> Outputs:
        return self._run_windows([self._make_instance_window(instances)], vectors=False)

    def _tokenize_texts(self, texts: Sequence[str]) -> _Window:
        if self.tokenizer:
            return self._make_subword_window(self.tokenizer.encode(texts))
        return self._make_instance_window(make_instances(self._reader, texts))

    def _make_subword_window(self, subwords: SubwordBatch) -> _Window:
        def score_batch(indices: np.ndarray) -> _Tensors:
            batch = subwords.select(indices)
            truncated = torch.from_numpy(batch.truncated)
            return {**self._model.score_subwords(batch), "truncated": truncated}

        return _Window(subwords.lengths, score_batch)

    def _make_instance_window(self, instances: Sequence[Instance]) -> _Window:
        def score_batch(indices: np.ndarray) -> _Tensors:
            batch = [instances[index] for index in indices.tolist()]
            return self._model(**make_batch(batch, self._model.vocab, torch.device(self.device)))

        return _Window(np.array(list(map(get_token_count, instances))), score_batch)

    @make_fork_safe
    def _run_windows(self, windows: Iterable[_Window], vectors: bool) -> Outputs:
        score_key = self.task.score_key
        keys = {score_key, "truncated", "by_member", *["vector"] * vectors}
        parts: dict[str, list[torch.Tensor]] = defaultdict(list)
        order: list[int] = []
        with torch.no_grad(), use_precision(self._precision):
            for window in windows:
                window_start = len(order)
                for indices, tensors in self._score_batches(window):
                    for key in keys & tensors.keys():
                        # A copy to the host waits for the GPU, so only large outputs move now.
                        parts[key].append(tensors[key].cpu() if key == "vector" else tensors[key])
                    order += (indices + window_start).tolist()

        arrays = {key: torch.cat(tensors).cpu().numpy() for key, tensors in parts.items()}
        columns = [self._model.labels.index(label) for label in self.task.labels]
        by_member = arrays["by_member"][..., columns] if "by_member" in arrays else None
        outputs = Outputs(
            arrays[score_key][:, columns], arrays.get("vector"), arrays.get("truncated"), by_member
        )
        return outputs.select(np.argsort(order))

    def _score_batches(self, window: _Window) -> Iterator[tuple[np.ndarray, _Tensors]]:
        """Yield each batch's indices and outputs, longest texts first."""
        size_limit, token_budget = self._get_batch_limits()
        remaining = np.argsort(-window.lengths, kind="stable")
        while len(remaining):
            padded_length = max(int(window.lengths[remaining[0]]), 1)
            indices = remaining[: max(min(size_limit, token_budget // padded_length), 1)]
            try:
                tensors = window.score_batch(indices)
            except RuntimeError as error:
                if "out of memory" not in str(error) or len(indices) == 1:
                    raise
                size_limit = len(indices) // 2
                logger.warning("Out of memory; retrying with a batch size of %d.", size_limit)
                continue
            yield indices, tensors
            remaining = remaining[len(indices) :]

    def _get_batch_limits(self) -> tuple[int, int]:
        """Return the maximum number of texts, and of padded tokens, in a batch."""
        device = torch.device(self.device)
        size_limit = self._batch_size or get_default_batch_size(device)
        token_budget = size_limit * _TOKENS_PER_TEXT
        if self._batch_size is None and self.can_truncate and device.type == "cpu":
            is_int8 = self._supports_int8 and is_int8_enabled(device)
            per_thread = _INT8_TOKENS_PER_THREAD if is_int8 else _ENCODER_TOKENS_PER_THREAD
            size_limit = token_budget = per_thread * torch.get_num_threads()
        return size_limit, token_budget
