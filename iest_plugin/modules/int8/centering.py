"""Rewrites an encoder so that the inputs of its linear layers have a mean near zero.

A few channels of a layer normalization's output are large for every subword. They would determine
each subword's int8 scale, and leave few levels for the other channels. Subtracting a constant from
the normalization's bias, and adding it back in the biases of its consumers, removes them without
changing the function.
"""

import numpy as np

from iest_plugin.archives.weights import Int8Matrix, dequantize_weight
from iest_plugin.modules.int8.numpy_layers import NumpyLayer, apply_norm
from iest_plugin.modules.int8.weights import Affine, EncoderWeights

# The means are estimated from fixed pseudo-random ids, so they do not depend on any input text.
_SAMPLE_SHAPE = (3, 16)


def center_activations(encoder: EncoderWeights) -> EncoderWeights:
    """Return weights that compute the same output as `encoder`."""
    states = _embed_sample(encoder)
    input_mean = _compute_mean(states)
    embedding_norm = _add_bias(encoder.embedding_norm, -input_mean)
    layers = []
    for layer in encoder.layers:
        numpy_layer = NumpyLayer(layer, encoder.head_count, encoder.norm_epsilon)
        context = numpy_layer.run_attention(states, states.shape[1])
        states = numpy_layer.run_feedforward(context).reshape(states.shape)
        context_mean = _compute_mean(context)
        is_last = layer is encoder.layers[-1]
        output_mean = np.zeros_like(input_mean) if is_last else _compute_mean(states)
        layers.append(
            layer._replace(
                query=_add_input_offset(layer.query, input_mean),
                key=_add_input_offset(layer.key, input_mean),
                value=_add_input_offset(layer.value, input_mean),
                # The residual connection is added to this layer's output.
                context_linear=_add_bias(layer.context_linear, input_mean),
                context_norm=_add_bias(layer.context_norm, -context_mean),
                inner_linear=_add_input_offset(layer.inner_linear, context_mean),
                output_linear=_add_bias(layer.output_linear, context_mean),
                output_norm=_add_bias(layer.output_norm, -output_mean),
            )
        )
        input_mean = output_mean
    return encoder._replace(embedding_norm=embedding_norm, layers=layers)


def _embed_sample(encoder: EncoderWeights) -> np.ndarray:
    table = encoder.word_embeddings
    vocabulary_size = len(table.values if isinstance(table, Int8Matrix) else table)
    ids = np.random.RandomState(0).randint(vocabulary_size, size=_SAMPLE_SHAPE).ravel()
    rows = (
        Int8Matrix(*(part[ids] for part in table)) if isinstance(table, Int8Matrix) else table[ids]
    )
    embeddings = dequantize_weight(rows).reshape(*_SAMPLE_SHAPE, -1)
    embeddings = embeddings + encoder.position_embeddings[: _SAMPLE_SHAPE[1]]
    return apply_norm(encoder.embedding_norm, embeddings, encoder.norm_epsilon)


def _compute_mean(states: np.ndarray) -> np.ndarray:
    return states.reshape(-1, states.shape[-1]).mean(0)


def _add_bias(affine: Affine, offset: np.ndarray) -> Affine:
    return affine._replace(bias=affine.bias + offset)


def _add_input_offset(linear: Affine, offset: np.ndarray) -> Affine:
    return _add_bias(linear, np.vecdot(dequantize_weight(linear.weight), offset))
