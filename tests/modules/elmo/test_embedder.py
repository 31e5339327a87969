import json
import sys

import pytest
import torch
from allennlp.modules.elmo import Elmo, batch_to_ids
from hypothesis import given, settings
from hypothesis import strategies as st

from iest_plugin.common.errors import InputError
from iest_plugin.modules.elmo.embedder import FastElmo
from iest_plugin.modules.elmo.network import WARM_UP_SENTENCE
from iest_plugin.modules.lstm import recurrence
from tests.paths import SHARED, needs_real_data

TEXTS = [["so", "__TRIGGERWORD__", "😭"], ["a"], ["x" * 80, "so", "so", "é", "<S>", "!"]]
words = st.text(st.characters(exclude_categories=["Cs"]), min_size=1, max_size=60)
batches = st.lists(st.lists(words, min_size=1, max_size=7), min_size=1, max_size=4)


def compute_stock_vectors(stock, texts):
    return stock(batch_to_ids(texts))["elmo_representations"][0]


@pytest.fixture(scope="module")
def stock(tiny_elmo):
    return Elmo(*tiny_elmo.values(), 1, dropout=0.0)


@pytest.fixture(scope="module")
def zero_state_elmo(tiny_elmo):
    return FastElmo(**tiny_elmo, warm_up=False).eval()


@settings(max_examples=20)
@given(texts=batches)
def test_matches_allennlp_from_a_zero_state(stock, zero_state_elmo, texts):
    stock._elmo_lstm._elmo_lstm.reset_states()
    assert torch.allclose(
        zero_state_elmo(batch_to_ids(texts)), compute_stock_vectors(stock, texts), atol=1e-5
    )


def test_initial_state_matches_allennlp_after_the_warm_up_sentence(
    stock, zero_state_elmo, tiny_elmo
):
    stock._elmo_lstm._elmo_lstm.reset_states()
    compute_stock_vectors(stock, [WARM_UP_SENTENCE.split()] * len(TEXTS))
    warm_vectors = FastElmo(**tiny_elmo).eval()(batch_to_ids(TEXTS))
    assert torch.allclose(warm_vectors, compute_stock_vectors(stock, TEXTS), atol=1e-5)
    assert not torch.allclose(warm_vectors, zero_state_elmo(batch_to_ids(TEXTS)), atol=1e-3)


def test_a_text_depends_on_neither_its_batch_nor_earlier_ones(tiny_elmo, monkeypatch):
    elmo = FastElmo(**tiny_elmo).eval()
    batch_vectors = elmo(batch_to_ids(TEXTS))
    monkeypatch.setattr(recurrence, "_SPAN_TOKEN_COUNT", 2)
    for row, text in enumerate(TEXTS):
        assert torch.allclose(
            elmo(batch_to_ids([text]))[0], batch_vectors[row, : len(text)], atol=1e-5
        )


@pytest.mark.parametrize("texts", [[[], []], [[], ["word"]]])
def test_empty_texts_get_zeros(zero_state_elmo, texts):
    assert not zero_state_elmo(batch_to_ids(texts))[0].any()


def test_fine_tuning_gradients_match_allennlp(tiny_elmo):
    stock = Elmo(*tiny_elmo.values(), 1, dropout=0.0, requires_grad=True)
    elmo = FastElmo(**tiny_elmo, requires_grad=True, learn_mix=True, warm_up=False)
    compute_stock_vectors(stock, TEXTS).square().sum().backward()
    elmo(batch_to_ids(TEXTS)).square().sum().backward()
    language_model, layer = stock._elmo_lstm, elmo.network.layers[0]
    pairs = [
        (
            elmo.network.cnn.characters.grad,
            language_model._token_embedder._char_embedding_weights.grad[1:],
        ),
        (
            layer.recurrent.grad[1].T,
            language_model._elmo_lstm.backward_layer_0.state_linearity.weight.grad,
        ),
        (elmo.mix.gamma.grad, stock.scalar_mix_0.gamma.grad),
    ]
    for actual, expected in pairs:
        assert (actual - expected).norm() < 1e-4 * expected.norm()


def test_a_frozen_model_can_still_learn_its_mix(tiny_elmo, zero_state_elmo):
    elmo = FastElmo(**tiny_elmo, learn_mix=True, warm_up=False)
    vectors = elmo(batch_to_ids(TEXTS))
    assert torch.allclose(vectors, zero_state_elmo(batch_to_ids(TEXTS)), atol=1e-5)
    vectors.square().sum().backward()
    assert {name.split(".")[0] for name, p in elmo.named_parameters() if p.grad is not None} == {
        "mix"
    }


def test_bf16_error_is_under_five_percent(zero_state_elmo, monkeypatch):
    fp32_vectors = zero_state_elmo(batch_to_ids(TEXTS))
    monkeypatch.setenv("IEST_PRECISION", "bf16")
    assert (
        0
        < (zero_state_elmo(batch_to_ids(TEXTS)) - fp32_vectors).norm()
        < 0.05 * fp32_vectors.norm()
    )


def test_errors_name_the_invalid_file(tiny_elmo):
    options, weights = tiny_elmo.values()
    with pytest.raises(InputError, match="options.json is not the ELMo weight file"):
        FastElmo(options, options)
    with pytest.raises(InputError, match="weights.hdf5 is not an ELMo options file"):
        FastElmo(weights, weights)
    with pytest.raises(InputError, match="cannot get missing.hdf5"):
        FastElmo(options, "missing.hdf5")


def test_a_missing_h5py_error_names_the_python_version(tiny_elmo, monkeypatch):
    monkeypatch.setitem(sys.modules, "h5py", None)
    with pytest.raises(InputError, match="Python 3.14"):
        FastElmo(**tiny_elmo)


@needs_real_data
def test_matches_the_tensorflow_activations():
    h5py = pytest.importorskip("h5py")
    directory = SHARED / "data" / "elmo-tiny"
    files = [str(directory / name) for name in ("options.json", "lm_weights.hdf5")]
    top_layer = FastElmo(*files, scalar_mix_parameters=[-1e9, -1e9, 0], warm_up=False).eval()
    # Only each list's first sentence was computed from a zero state.
    for index, sentences in enumerate(json.loads((directory / "sentences.json").read_text())):
        with h5py.File(directory / f"lm_embeddings_{index}.hdf5") as file:
            directions = torch.from_numpy(file["0"][...])
        expected = torch.cat(list(directions), 1)[: len(sentences[0].split())]
        actual = top_layer(batch_to_ids([sentences[0].split()]))[0]
        assert torch.allclose(actual, expected, atol=1e-5)
