"""An encoder layer in fp32 NumPy, for a small number of queries."""

import math

import numpy as np

from iest_plugin.archives.weights import dequantize_weight
from iest_plugin.modules.int8.weights import Affine, LayerWeights

# OpenBLAS computes a product of up to 16 x 128 x 128 on the calling thread. A larger one starts its
# own pool, whose threads then spin on the cores that the int8 workers need.
_TILE_ROWS, _TILE_SIZE = 16, 128
# Abramowitz and Stegun, formula 7.1.26: erfc(x) within 1.5e-7, as a polynomial in 1 / (1 + px).
_ERFC_P = 0.3275911
_ERFC_COEFFICIENTS = (1.061405429, -1.453152027, 1.421413741, -0.284496736, 0.254829592)


class TiledLinear:
    """A linear layer that runs on the calling thread."""

    def __init__(self, linear: Affine) -> None:
        weight = dequantize_weight(linear.weight)
        output_tile, input_tile = (math.gcd(size, _TILE_SIZE) for size in weight.shape)
        tiles = weight.reshape(-1, output_tile, weight.shape[1] // input_tile, input_tile)
        # Shape: (input tiles, output tiles, input tile size, output tile size)
        self._tiles = np.ascontiguousarray(tiles.transpose(2, 0, 3, 1))
        self._bias = linear.bias

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        """Shape: (rows, input dim) -> (rows, output dim)"""
        outputs = []
        for start in range(0, len(inputs), _TILE_ROWS):
            rows = inputs[start : start + _TILE_ROWS]
            # Shape: (input tiles, 1, rows, input tile size)
            tiles = rows.reshape(len(rows), len(self._tiles), 1, -1).transpose(1, 2, 0, 3)
            outputs.append((tiles @ self._tiles).sum(0).swapaxes(0, 1).reshape(len(rows), -1))
        return np.concatenate(outputs) + self._bias


def apply_norm(norm: Affine, states: np.ndarray, epsilon: float) -> np.ndarray:
    centered = states - states.mean(-1, keepdims=True)
    deviations = np.sqrt(np.square(centered).mean(-1, keepdims=True) + epsilon)
    return centered / deviations * dequantize_weight(norm.weight) + norm.bias


def compute_gelu(values: np.ndarray) -> np.ndarray:
    magnitudes = np.abs(values)
    reciprocals = 1 / (1 + _ERFC_P / math.sqrt(2) * magnitudes)
    polynomial = np.zeros_like(values)
    for coefficient in _ERFC_COEFFICIENTS:
        polynomial += coefficient
        polynomial *= reciprocals
    return np.maximum(values, 0) - magnitudes / 2 * polynomial * np.exp(-np.square(values) / 2)


class NumpyLayer:
    def __init__(self, weights: LayerWeights, head_count: int, norm_epsilon: float) -> None:
        self._weights = weights
        self._norm_epsilon = norm_epsilon
        self._query = TiledLinear(weights.query)
        self._context_linear = TiledLinear(weights.context_linear)
        self._inner_linear = TiledLinear(weights.inner_linear)
        self._output_linear = TiledLinear(weights.output_linear)
        # Shapes: (heads, head dim, dim)
        key, self._value = (
            dequantize_weight(linear.weight).reshape(head_count, -1, len(linear.bias))
            for linear in (weights.key, weights.value)
        )
        self._key = key / math.sqrt(key.shape[1])

    def run_attention(self, states: np.ndarray, query_count: int) -> np.ndarray:
        """Return the attention block's output at each text's first `query_count` positions.

        No key or value is computed for each position: their weights multiply the query and the
        attention-weighted mean. The key bias cancels in the softmax.

        Shape: (texts, positions, dim) -> (texts * query_count, dim)
        """
        (head_count, head_dim, dim), text_count = self._key.shape, len(states)
        query_states = states[:, :query_count].reshape(-1, dim)
        # Shape: (heads, queries, dim)
        queries = self._query(query_states).reshape(-1, head_count, head_dim).swapaxes(0, 1)
        queries = queries @ self._key
        # Shape: (texts, query_count * heads, positions)
        scores = queries.swapaxes(0, 1).reshape(text_count, -1, dim) @ states.swapaxes(1, 2)
        scores = np.exp(scores - scores.max(2, keepdims=True))
        # Shape: (heads, queries, dim)
        means = (scores / scores.sum(2, keepdims=True)) @ states
        means = means.reshape(-1, head_count, dim).swapaxes(0, 1)
        context = (means @ self._value.swapaxes(1, 2)).swapaxes(0, 1).reshape(-1, dim)
        outputs = self._context_linear(context + self._weights.value.bias) + query_states
        return apply_norm(self._weights.context_norm, outputs, self._norm_epsilon)

    def run_feedforward(self, states: np.ndarray) -> np.ndarray:
        """Shape: (rows, dim) -> (rows, dim)"""
        outputs = self._output_linear(compute_gelu(self._inner_linear(states))) + states
        return apply_norm(self._weights.output_norm, outputs, self._norm_epsilon)
