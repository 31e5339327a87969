"""The predictor that `load` returns for the default model on a CPU."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from iest_plugin.archives.reading import open_archive_directory
from iest_plugin.predictors.base import BasePredictor
from iest_plugin.predictors.int8_engine import Int8Engine

# The attributes that `EmotionPredictor` adds to `BasePredictor`.
_ALLENNLP_ATTRIBUTES = frozenset(
    ("model", "reader", "cuda_device", "load_line", "dump_line")
    + ("predict_instance", "predict_batch_instance", "capture_model_internals")
)


class Int8Predictor(BasePredictor):
    """Starts without torch and AllenNLP, and imports them only for an attribute that needs them.

    # Parameters

    archive : An archive that `Int8Engine` can read.
    batch_size : The maximum number of texts in a batch.
    load_torch_predictor : Returns the `EmotionPredictor` of the same model. It must be picklable.
    """

    def __init__(
        self,
        archive: Path,
        batch_size: int | None,
        load_torch_predictor: Callable[[], BasePredictor],
    ) -> None:
        with open_archive_directory(archive) as directory:
            super().__init__(Int8Engine(directory, batch_size))
        self._load_torch_predictor = load_torch_predictor
        self._torch_predictor: BasePredictor | None = None

    def __getattr__(self, name: str) -> Any:
        if name not in _ALLENNLP_ATTRIBUTES:
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        self._torch_predictor = self._torch_predictor or self._load_torch_predictor()
        return getattr(self._torch_predictor, name)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_torch_predictor": None}
