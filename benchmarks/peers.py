"""ONNX Runtime, OpenVINO and CTranslate2 on a `transformers` checkpoint. Needs the extra `bench`.

Each peer tokenizes, sorts by length, and runs batches on one single-threaded worker for each core.
It returns the first position's vector: it applies no head, and reads and writes no file.
"""

import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import batched
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from benchmarks.timing import measure_rate, read_texts, run_job
from iest_plugin.common.cores import get_core_count

PEERS = ("ONNX Runtime", "OpenVINO", "CTranslate2")
_BATCH_SIZE = 16

type EncodeBatch = Callable[[Sequence[list[int]]], np.ndarray]


def convert_checkpoint(directory: Path, model_name: str) -> None:
    """Write each peer's model next to the checkpoint."""
    import torch
    from ctranslate2.converters import TransformersConverter
    from onnxruntime.quantization import quantize_dynamic
    from transformers import AutoModel

    checkpoint = directory / model_name

    class FirstPosition(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.model = AutoModel.from_pretrained(checkpoint, attn_implementation="eager")

        def forward(self, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
            return self.model(input_ids=ids, attention_mask=mask)[0][:, 0]

    example = _pad_batch([[5, 6, 7], [5, 6]])
    torch.onnx.export(
        FirstPosition().eval(),
        tuple(map(torch.from_numpy, example.values())),
        checkpoint / "fp32.onnx",
        input_names=list(example),
        dynamic_axes={name: {0: "batch", 1: "positions"} for name in example},
        dynamo=False,
        opset_version=17,
    )
    quantize_dynamic(checkpoint / "fp32.onnx", checkpoint / "int8.onnx", per_channel=True)
    converter = TransformersConverter(str(checkpoint))
    converter.convert(str(checkpoint / "ctranslate2"), quantization="int8")


def measure_peer(directory: Path, model_name: str, peer: str) -> float:
    checkpoint, core_count = directory / model_name, get_core_count()
    tokenizer = Tokenizer.from_file(str(checkpoint / "tokenizer.json"))
    tokenizer.no_padding()
    loaders = dict(zip(PEERS, (_load_onnxruntime, _load_openvino, _load_ctranslate2), strict=True))
    encode_batch = loaders[peer](checkpoint, core_count)

    def encode_texts(texts: Sequence[str]) -> list[np.ndarray]:
        id_lists = [encoding.ids for encoding in tokenizer.encode_batch_fast(texts)]
        batches = batched(sorted(id_lists, key=len, reverse=True), _BATCH_SIZE)
        with ThreadPoolExecutor(core_count) as executor:
            return list(executor.map(encode_batch, batches))

    return measure_rate(encode_texts, read_texts(directory, model_name))


def _load_onnxruntime(checkpoint: Path, core_count: int) -> EncodeBatch:
    """Dynamic int8, with one activation scale for each batch."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(checkpoint / "int8.onnx", options)
    return lambda batch: session.run(None, _pad_batch(batch))[0]


def _load_openvino(checkpoint: Path, core_count: int) -> EncodeBatch:
    """bf16 on a CPU that supports it, otherwise fp32."""
    # Importing OpenVINO's converter sends usage telemetry, and the runtime does not need it.
    sys.modules["openvino.tools.ovc"] = None
    import openvino

    settings = {"NUM_STREAMS": core_count, "INFERENCE_NUM_THREADS": core_count}
    model = openvino.Core().compile_model(checkpoint / "fp32.onnx", "CPU", settings)
    return lambda batch: model.create_infer_request().infer(_pad_batch(batch))[0]


def _load_ctranslate2(checkpoint: Path, core_count: int) -> EncodeBatch:
    """int8, with one activation scale for each subword."""
    import ctranslate2

    encoder = ctranslate2.Encoder(
        str(checkpoint / "ctranslate2"),
        compute_type="int8",
        inter_threads=core_count,
        intra_threads=1,
    )
    return lambda batch: np.array(encoder.forward_batch(list(batch)).last_hidden_state)[:, 0].copy()


def _pad_batch(batch: Sequence[list[int]]) -> dict[str, np.ndarray]:
    """The first item of `batch` is the longest."""
    mask = np.arange(len(batch[0])) < np.array([len(ids) for ids in batch])[:, None]
    ids = np.ones(mask.shape, np.int64)
    ids[mask] = np.concatenate(batch)
    return {"ids": ids, "mask": mask.astype(np.int64)}


if __name__ == "__main__":
    run_job(convert_checkpoint, measure_peer)
