"""A predictor whose scores are a hash of the text: fast, and sensitive to any misread."""

import hashlib

import numpy as np

from iest_plugin.formats.emoint import EMOTIONS
from iest_plugin.formats.iest import LABELS
from iest_plugin.predictors.base import BasePredictor
from iest_plugin.predictors.labelling import ModelOptions
from iest_plugin.predictors.outputs import Outputs
from iest_plugin.tasks import IntensityCurve, MultiLabelTask, RegressionTask, SingleLabelTask
from iest_plugin.text.subword_tokenizer import SubwordBatch

MAX_LENGTH = 200


class CodePointTokenizer:
    def encode(self, texts):
        lengths = np.array(list(map(len, texts)), np.int64)
        ids = np.array(list(map(ord, "".join(texts))), np.int32)
        return SubwordBatch(ids, lengths, lengths > MAX_LENGTH)


class FakeEngine:
    def __init__(self, task, can_truncate, language, device):
        self.task = task
        self.can_truncate = can_truncate
        self.language = language
        self.device = device
        self.tokenizer = CodePointTokenizer() if language else None

    def run_subwords(self, subwords, vectors=False):
        id_arrays = np.split(subwords.ids, subwords.offsets[1:-1])
        return self.run(["".join(map(chr, ids)) for ids in id_arrays])

    def run(self, texts, vectors=False):
        digests = [hashlib.sha256(text.encode(errors="surrogatepass")).digest() for text in texts]
        values = np.array([list(digest) for digest in digests])[:, : len(self.task.labels)]
        scores = self.task.activate(values / 64 - 3 if self.task.has_confidence else values / 256)
        truncated = np.array([len(text) > MAX_LENGTH for text in texts])
        return Outputs(
            scores.astype(np.float32), None, truncated if self.can_truncate else None, None
        )


class FakePredictor(BasePredictor):
    """`kind` is `probs`, `intensity`, or `multi_label` for the outputs of the default model."""

    def __init__(self, kind="probs", labels=None, can_truncate=False, device="cpu"):
        if kind == "multi_label":
            labels = tuple(sorted(labels or [*LABELS, "neutral"]))
            task = MultiLabelTask(labels, intensity_curve=IntensityCurve(0.5, 0.0))
        elif kind == "intensity":
            task = RegressionTask(tuple(labels or EMOTIONS))
        else:
            task = SingleLabelTask(tuple(labels or LABELS))
        language = "en" if kind == "multi_label" else None
        super().__init__(FakeEngine(task, can_truncate, language, device))


def load_fake_predictor(archive=None, device=None, batch_size=None, labels=None, precision=None):
    """Replaces `iest_plugin.load`. The name of `archive` selects the kind of model."""
    kind = next((kind for kind in ("intensity", "multi_label") if kind in str(archive)), "probs")
    return FakePredictor(kind, labels, "truncating" in str(archive), device or "cpu")


class FakeModelOptions(ModelOptions):
    """Loads fake predictors in worker processes too, which a patched `load` does not reach."""

    def load_predictors(self, device):
        return [
            load_fake_predictor(archive, device, labels=self.labels) for archive in self.archives
        ]
