"""The int8 encoder and the NumPy layer, compared with `transformers` in fp32."""

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given, settings
from hypothesis import strategies as st

from iest_plugin.modules.int8 import encoder as encoder_module
from iest_plugin.modules.int8.encoder import Int8Encoder, supports_int8
from iest_plugin.modules.int8.numpy_layers import NumpyLayer, TiledLinear, compute_gelu
from iest_plugin.modules.int8.weights import Affine, collect_encoder_weights
from iest_plugin.text.subword_tokenizer import SubwordBatch

IDS = np.random.default_rng(0).integers(3, 200, (20, 12))


def build_model(family):
    sizes = {"hidden_dim" if family == "distilbert" else "intermediate_size": 96}
    config = transformers.AutoConfig.for_model(
        family, vocab_size=200, hidden_size=48, num_hidden_layers=3, num_attention_heads=4, **sizes
    )
    torch.manual_seed(0)
    model = transformers.AutoModel.from_config(config).eval().requires_grad_(False)
    for parameter in model.parameters():  # Biases and norms are constant when initialized.
        parameter.add_(0.1 * torch.randn_like(parameter))
    return model


def get_weights(model):
    arrays = {name: tensor.numpy() for name, tensor in model.state_dict().items()}
    return collect_encoder_weights(model.config.to_dict(), arrays)


def compute_reference_states(model):
    outputs = model(torch.from_numpy(IDS), output_hidden_states=True)
    return [states.numpy() for states in outputs.hidden_states]


def encode_texts(encoder, id_lists, batch_size=None):
    lengths = np.array([len(ids) for ids in id_lists])
    subwords = SubwordBatch(np.concatenate(id_lists), lengths, lengths < 0)
    batches = encoder.map_states(list, subwords, batch_size)
    states = {index: text for batch in batches for index, text in zip(*batch, strict=True)}
    return [states[index] for index in range(len(id_lists))]


def compute_relative_error(model):
    expected = compute_reference_states(model)[-2]
    actual = np.stack(encode_texts(Int8Encoder(get_weights(model)), IDS))
    return np.linalg.norm(actual - expected) / np.linalg.norm(expected - expected.mean((0, 1)))


@pytest.fixture(scope="module")
def encoder():
    return Int8Encoder(get_weights(build_model("bert")))


@pytest.mark.parametrize("family", ["bert", "roberta", "xlm-roberta", "camembert", "distilbert"])
def test_states_are_close_to_fp32(family):
    model = build_model(family)
    assert supports_int8(model.config.to_dict())
    assert 0 < compute_relative_error(model) < 0.04


def test_centering_removes_the_error_of_outlier_channels(monkeypatch):
    model = build_model("roberta")
    model.embeddings.LayerNorm.bias[5] += 200
    attention = model.encoder.layer[0].attention
    attention.output.dense.bias[5] -= 200
    for linear in (attention.self.query, attention.self.key, attention.self.value):
        linear.bias -= 200 * linear.weight[:, 5]
    assert compute_relative_error(model) < 0.04
    monkeypatch.setattr(encoder_module, "center_activations", lambda weights: weights)
    assert compute_relative_error(model) > 0.08


@settings(max_examples=25)
@given(
    st.lists(st.lists(st.integers(0, 199), min_size=1, max_size=6), min_size=1, max_size=30),
    st.none() | st.integers(1, 4),
)
def test_states_do_not_depend_on_the_batch(encoder, id_lists, batch_size):
    for ids, states in zip(id_lists, encode_texts(encoder, id_lists, batch_size), strict=True):
        assert states == pytest.approx(encode_texts(encoder, [ids])[0], abs=1e-5)


@pytest.mark.parametrize("change", [{"hidden_act": "silu"}, {"num_hidden_layers": 1}])
def test_other_activations_and_single_layers_are_unsupported(change):
    assert not supports_int8(transformers.BertConfig(**change).to_dict())


@pytest.mark.parametrize("query_count", [1, IDS.shape[1]])
def test_numpy_layer_equals_transformers(query_count):
    model = build_model("bert")
    weights, (*_, inputs, expected) = get_weights(model), compute_reference_states(model)
    layer = NumpyLayer(weights.layers[-1], weights.head_count, weights.norm_epsilon)
    actual = layer.run_feedforward(layer.run_attention(inputs, query_count))
    assert actual.dtype == np.float32
    assert actual == pytest.approx(expected[:, :query_count].reshape(actual.shape), abs=1e-4)


@pytest.mark.parametrize("shape", [(7, 384), (384, 256), (1, 5)])
def test_tiled_linear_equals_a_matrix_product(shape):
    rng = np.random.default_rng(0)
    weight, bias, inputs = (rng.normal(size=size) for size in (shape, shape[0], (37, shape[1])))
    assert TiledLinear(Affine(weight, bias))(inputs) == pytest.approx(inputs @ weight.T + bias)


def test_gelu_equals_torch():
    values = torch.linspace(-30, 30, 6001)
    expected = torch.nn.functional.gelu(values).numpy()
    assert compute_gelu(values.numpy()) == pytest.approx(expected, abs=2e-6)
