"""8-bit weight storage: a safetensors file with int8 matrices and an fp32 scale for each row.

A matrix `NAME` is restored as `NAME * NAME.row_scales[:, None]`. Every other tensor is stored
unchanged. Reading the file requires neither torch nor AllenNLP.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from iest_plugin.archives.reading import get_archive_name
from iest_plugin.common.errors import InputError, PathLike
from iest_plugin.compat.patching import replace_function

if TYPE_CHECKING:
    from torch import Tensor

INT8_WEIGHTS_FILE = "weights.safetensors"

_SCALES_SUFFIX = ".row_scales"
# A matrix with fewer rows or columns, such as a classifier's output layer, stays in fp32.
_MIN_QUANTIZED_DIMENSION = 16


class Int8Matrix(NamedTuple):
    values: np.ndarray  # (rows, columns) int8
    row_scales: np.ndarray  # (rows,) float32


type Weight = np.ndarray | Int8Matrix


def quantize_weight(weight: Weight, is_embedding: bool = False) -> Int8Matrix:
    """Round a matrix symmetrically, with a scale for each row.

    AVX2 multiplies pairs of weights by unsigned bytes and saturates each pair's sum at 16 bits.
    Unless `is_embedding`, the scale therefore also bounds the sum of each pair of columns by 128.
    """
    if isinstance(weight, Int8Matrix):
        return weight
    magnitudes = np.abs(weight).max(1)
    if not is_embedding:
        pair_sums = weight[:, :-1:2] + weight[:, 1::2]
        magnitudes = np.maximum(magnitudes, np.abs(pair_sums).max(1, initial=0))
    row_scales = np.maximum(magnitudes / 127, np.finfo(np.float32).tiny).astype(np.float32)
    return Int8Matrix(np.rint(weight / row_scales[:, None]).astype(np.int8), row_scales)


def dequantize_weight(weight: Weight) -> np.ndarray:
    if isinstance(weight, Int8Matrix):
        return weight.values * weight.row_scales[:, None]
    return weight


def write_int8_weights(state_dict: Mapping[str, "Tensor"], path: Path) -> None:
    arrays = {}
    for name, tensor in state_dict.items():
        array = arrays[name] = tensor.contiguous().numpy(force=True)
        is_float_matrix = array.dtype == np.float32 and array.ndim == 2
        if is_float_matrix and min(array.shape) >= _MIN_QUANTIZED_DIMENSION:
            if not np.isfinite(array).all():
                raise InputError(f"cannot store {name} in int8: it has NaN or infinite values")
            is_embedding = name.endswith("embeddings.weight")
            arrays[name], arrays[name + _SCALES_SUFFIX] = quantize_weight(array, is_embedding)
    save_file(arrays, path)


def read_int8_weights(path: Path) -> dict[str, Weight]:
    error_prefix = f"{get_archive_name(path.parent)} is corrupt: in {path.name},"
    try:
        weights: dict[str, Any] = load_file(path)
    except SafetensorError as error:
        raise InputError(f"{error_prefix} {error}") from None
    for scales_name in [name for name in weights if name.endswith(_SCALES_SUFFIX)]:
        name, row_scales = scales_name.removesuffix(_SCALES_SUFFIX), weights.pop(scales_name)
        values = weights.get(name)
        if values is None or values.ndim != 2 or row_scales.shape != values.shape[:1]:
            raise InputError(f"{error_prefix} {scales_name} does not match the rows of {name}")
        weights[name] = Int8Matrix(values, row_scales)
    return weights


def install() -> None:
    """Make AllenNLP find and read 8-bit weights."""
    import torch
    from allennlp.models import archival
    from allennlp.nn import util

    stock_get_weights_path = archival.get_weights_path
    stock_read_state_dict = util.read_state_dict

    def get_weights_path(serialization_dir: PathLike) -> str:
        path = Path(serialization_dir, INT8_WEIGHTS_FILE)
        return str(path) if path.exists() else stock_get_weights_path(serialization_dir)

    def read_state_dict(path: PathLike, *args: Any, **kwargs: Any) -> dict[str, "Tensor"]:
        if Path(path).name != INT8_WEIGHTS_FILE:
            return stock_read_state_dict(path, *args, **kwargs)
        weights = read_int8_weights(Path(path))
        return {name: torch.from_numpy(dequantize_weight(value)) for name, value in weights.items()}

    replace_function(stock_get_weights_path, get_weights_path)
    replace_function(stock_read_state_dict, read_state_dict)
