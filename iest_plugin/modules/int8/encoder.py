"""Runs all but the last layer of an encoder in int8, with CTranslate2.

Each subword has its own activation scale, and a batch holds texts of one length. The states of a
text therefore do not depend on the other texts.
"""

import ctypes
import os
import threading
import weakref
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from iest_plugin.common.cores import get_core_count
from iest_plugin.modules.int8.centering import center_activations
from iest_plugin.modules.int8.model_files import build_model_files
from iest_plugin.modules.int8.weights import EncoderWeights
from iest_plugin.text.subword_tokenizer import SubwordBatch

# A smaller batch does not amortize packing the weights, and a larger one exceeds a core's cache.
_SUBWORDS_PER_BATCH = 448

_encoders: "weakref.WeakSet[Int8Encoder]" = weakref.WeakSet()


def supports_int8(config: Mapping[str, Any]) -> bool:
    """Whether `Int8Encoder` can run the BERT-family encoder with this `transformers` config."""
    layer_count = config.get("num_hidden_layers") or config["n_layers"]
    return layer_count > 1 and (config.get("hidden_act") or config["activation"]) == "gelu"


class Int8Encoder:
    """Thread-safe and picklable. Each process starts one single-threaded worker for each core.

    The caller runs the last layer in fp32, at only the positions that it reads.
    """

    def __init__(self, weights: EncoderWeights) -> None:
        self._weights = weights
        self._backend: Any = None
        self._worker_count = 0
        self._lock = threading.Lock()
        _encoders.add(self)

    def __reduce__(self) -> tuple[type, tuple[EncoderWeights]]:
        return Int8Encoder, (self._weights,)

    def map_states[T](
        self,
        function: Callable[[np.ndarray], T],
        subwords: SubwordBatch,
        batch_size: int | None = None,
    ) -> list[tuple[np.ndarray, T]]:
        """Return each batch's text indices, and the result of `function` on its states.

        The states have shape (texts, positions, dim). `function` runs on several threads at once.
        """
        backend, offsets = self._get_backend(), subwords.offsets

        def encode_batch(indices: np.ndarray) -> tuple[np.ndarray, T]:
            length = int(subwords.lengths[int(indices[0])])
            positions: np.ndarray = offsets[indices, None] + np.arange(length)
            ids = subwords.ids[positions]
            states = np.array(backend.forward_batch(ids.tolist()).last_hidden_state)
            return indices, function(states)

        batches = _group_by_length(subwords.lengths, self._worker_count, batch_size)
        if len(batches) == 1:
            return [encode_batch(batches[0])]
        # With two threads for each worker, a batch is queued while the other thread needs the GIL.
        with ThreadPoolExecutor(2 * self._worker_count) as executor:
            return list(executor.map(encode_batch, batches))

    def _get_backend(self) -> Any:
        with self._lock:
            if self._backend is None:
                self._worker_count = get_core_count()
                # CTranslate2 sets the OpenMP thread count of the thread that constructs it, and
                # torch shares that setting.
                with ThreadPoolExecutor(1) as executor:
                    self._backend = executor.submit(self._start_backend).result()
            return self._backend

    def _start_backend(self) -> Any:
        import ctranslate2

        weights = center_activations(self._weights._replace(layers=self._weights.layers[:-1]))
        return ctranslate2.Encoder(
            "encoder",
            compute_type="int8",
            inter_threads=self._worker_count,
            intra_threads=1,
            files=build_model_files(weights),
        )

    def _abandon_backend(self) -> None:
        """A forked child has no workers, and the backend's destructor would wait for them."""
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(self._backend))
        self._backend, self._lock = None, threading.Lock()


def _group_by_length(
    lengths: np.ndarray, worker_count: int, batch_size: int | None
) -> list[np.ndarray]:
    """Return batches of text indices, longest texts first, with one length in each batch."""
    subword_budget = min(_SUBWORDS_PER_BATCH, max(int(lengths.sum()) // worker_count, 1))
    order = np.argsort(-lengths, kind="stable")
    batches = []
    for indices in np.split(order, np.flatnonzero(np.diff(lengths[order])) + 1):
        size_limit = min(-(-subword_budget // lengths[indices[0]]), batch_size or len(indices))
        batches += np.array_split(indices, -(-len(indices) // size_limit))
    return batches


def _abandon_backends() -> None:
    for encoder in _encoders:
        encoder._abandon_backend()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_abandon_backends)
