"""Serializes an encoder in CTranslate2's model format.

`ctranslate2.specs` writes the same format, but importing it imports torch.
"""

import json
import struct

import numpy as np

from iest_plugin.archives.weights import Weight, dequantize_weight, quantize_weight
from iest_plugin.modules.int8.weights import Affine, EncoderWeights

_BINARY_VERSION, _SPEC_NAME, _SPEC_REVISION = 6, "TransformerEncoderSpec", 1
_DTYPE_IDS = {"float32": 0, "int8": 1, "int16": 2}
_GELU_ID = 3

type _Variables = dict[str, np.ndarray]


def build_model_files(encoder: EncoderWeights) -> dict[str, bytes]:
    """Return the `files` argument of `ctranslate2.Encoder`."""
    variables = _collect_variables(encoder)
    parts = [
        struct.pack("=I", _BINARY_VERSION),
        _pack_string(_SPEC_NAME),
        struct.pack("=II", _SPEC_REVISION, len(variables)),
    ]
    for name, array in variables.items():
        header = (array.ndim, *array.shape, _DTYPE_IDS[array.dtype.name], array.nbytes)
        parts += [_pack_string(f"encoder/{name}"), struct.pack(f"=B{array.ndim}IBI", *header)]
        parts.append(array.tobytes())
    parts.append(struct.pack("=I", 0))  # the alias count
    # The inputs are ids, so the vocabulary needs only the special tokens.
    special_tokens = dict.fromkeys(("bos_token", "eos_token", "unk_token"), "<unk>")
    config = {**special_tokens, "layer_norm_epsilon": encoder.norm_epsilon}
    return {
        "model.bin": b"".join(parts),
        "config.json": json.dumps(config).encode(),
        "vocabulary.json": b'["<unk>"]',
    }


def _collect_variables(encoder: EncoderWeights) -> _Variables:
    variables: dict[str, np.ndarray] = {
        "num_heads": np.array(encoder.head_count, np.int16),
        "pre_norm": np.array(False, np.int8),
        "scale_embeddings": np.array(False, np.int8),
        "activation": np.array(_GELU_ID, np.int8),
        "position_encodings/encodings": encoder.position_embeddings,
        **_convert_matrices(
            "embeddings_0", quantize_weight(encoder.word_embeddings, is_embedding=True)
        ),
        **_convert_norm("layernorm_embedding", encoder.embedding_norm),
    }
    for index, layer in enumerate(encoder.layers):
        attention, feedforward = f"layer_{index}/self_attention", f"layer_{index}/ffn"
        variables |= _convert_linears(f"{attention}/linear_0", layer.query, layer.key, layer.value)
        variables |= _convert_linears(f"{attention}/linear_1", layer.context_linear)
        variables |= _convert_norm(f"{attention}/layer_norm", layer.context_norm)
        variables |= _convert_linears(f"{feedforward}/linear_0", layer.inner_linear)
        variables |= _convert_linears(f"{feedforward}/linear_1", layer.output_linear)
        variables |= _convert_norm(f"{feedforward}/layer_norm", layer.output_norm)
    return variables


def _convert_matrices(scope: str, *matrices: Weight) -> _Variables:
    quantized = [quantize_weight(matrix) for matrix in matrices]
    values = np.concatenate([matrix.values for matrix in quantized])
    row_scales = np.concatenate([matrix.row_scales for matrix in quantized])
    return {f"{scope}/weight": values, f"{scope}/weight_scale": 1 / row_scales}


def _convert_linears(scope: str, *linears: Affine) -> _Variables:
    """Fuse linear layers that have the same input."""
    weights, biases = zip(*linears, strict=True)
    return {**_convert_matrices(scope, *weights), f"{scope}/bias": np.concatenate(biases)}


def _convert_norm(scope: str, norm: Affine) -> _Variables:
    return {f"{scope}/gamma": dequantize_weight(norm.weight), f"{scope}/beta": norm.bias}


def _pack_string(text: str) -> bytes:
    return struct.pack("=H", len(text) + 1) + text.encode() + b"\0"
