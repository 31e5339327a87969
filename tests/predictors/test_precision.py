"""`precision` in `load`, and the default model's torch-free int8 predictor."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

import iest_plugin
from iest_plugin import InputError
from iest_plugin.modules.precision import use_precision
from iest_plugin.modules.transformer.network import TransformerNetwork
from iest_plugin.predictors import loading
from iest_plugin.predictors.int8_predictor import Int8Predictor
from iest_plugin.pretrained import sources
from tests.paths import ROOT
from tests.tiny import read_fixture_tweets

RELEASED_DIRECTORY = ROOT / "tests" / "released"
TINY_DEFAULT_ARCHIVE = RELEASED_DIRECTORY / "int8_weights.tar.gz"
TEXTS = [*read_fixture_tweets("trial.csv"), "very long " * 200]


@pytest.fixture
def predictor(monkeypatch):
    """The default predictor, with a tiny archive in place of the shipped one."""
    monkeypatch.delenv("IEST_PRECISION")
    for module in (loading, sources):
        monkeypatch.setattr(module, "DEFAULT_ARCHIVE", TINY_DEFAULT_ARCHIVE)
    return iest_plugin.load(device="cpu")


def test_default_model_runs_in_int8_and_agrees_with_fp32(predictor):
    reference = iest_plugin.load(device="cpu", precision="fp32")
    assert isinstance(predictor, Int8Predictor) and not isinstance(reference, Int8Predictor)
    for name in ("task", "labels", "language", "can_truncate", "device"):
        assert getattr(predictor, name) == getattr(reference, name)
    actual, expected = (each.run(TEXTS, vectors=True) for each in (predictor, reference))
    assert actual.scores.dtype == np.float32
    assert actual.scores == pytest.approx(expected.scores, abs=0.02)
    assert actual.vectors == pytest.approx(expected.vectors, abs=0.2)
    assert actual.truncated.tolist() == expected.truncated.tolist() and actual.truncated[-1]


def test_scores_are_equal_alone_in_a_batch_and_from_threads(predictor):
    expected = predictor.run(TEXTS).scores
    with ThreadPoolExecutor(4) as executor:
        alone = [outputs.scores[0] for outputs in executor.map(predictor.run, TEXTS)]
    assert np.array(alone) == pytest.approx(expected, abs=1e-5)
    subwords = predictor.tokenizer.encode(TEXTS)
    assert predictor.run_subwords(subwords).scores == pytest.approx(expected, abs=1e-5)


def test_predict_skips_texts_and_run_does_not(predictor):
    texts = ["@someone http://t.co/x", None, "¡Qué día tan triste para todos nosotros!", "so glad"]
    results = predictor.predict(texts, explain=True)
    assert results[:3] == [
        {"label": None, "probs": None, "skipped": "no_words"},
        {"label": None, "probs": None},
        {"label": None, "probs": None, "skipped": "not_english"},
    ]
    assert [part["token"] for part in results[3]["contributions"]] == ["so", "glad"]
    unchecked = predictor.predict(texts, language_check=False)
    assert unchecked[0]["skipped"] == "no_words" and unchecked[2]["probs"]
    assert np.isfinite(predictor.run([texts[0], texts[2], ""]).scores).all()


def test_int8_predictor_has_the_allennlp_methods_and_pickles_without_them(predictor):
    size = len(pickle.dumps(predictor))
    expected = predictor.predict_json({"sentence": TEXTS[0]})
    result = predictor.predict_instance(predictor.reader.text_to_instance(TEXTS[0]))
    assert result["probs"] == pytest.approx(expected["probs"], abs=0.02)
    assert len(pickle.dumps(predictor)) == size
    assert pickle.loads(pickle.dumps(predictor)).predict(TEXTS[0]) == [expected]
    assert not hasattr(predictor, "unknown_attribute")


@pytest.mark.parametrize(
    "name", ["cloze", "frozen_transformer", "ensemble_transformer", "int8_weights"]
)
def test_int8_applies_to_any_bert_style_archive(name, monkeypatch):
    archive = RELEASED_DIRECTORY / f"{name}.tar.gz"
    fp32_predictor = iest_plugin.load(archive, device="cpu")
    int8_predictor = iest_plugin.load(archive, precision="int8")
    expected, actual = fp32_predictor.run(TEXTS).scores, int8_predictor.run(TEXTS).scores
    assert 1e-5 < np.abs(actual - expected).max() < 0.1
    assert int8_predictor.run(TEXTS[3]).scores[0] == pytest.approx(actual[3], abs=1e-5)
    assert (pickle.loads(pickle.dumps(int8_predictor)).run(TEXTS).scores == actual).all()
    monkeypatch.setenv("IEST_PRECISION", "int8")
    assert (fp32_predictor.run(TEXTS).scores == actual).all()


def test_int8_weights_follow_the_torch_weights(tiny_transformer):
    network = TransformerNetwork(str(tiny_transformer), False, None).eval()
    ids = torch.arange(5, 29).view(3, 8)

    def encode_with_precision(precision):
        with torch.no_grad(), use_precision(precision):
            return network(ids, ids > 0, ids > 0)

    def negate_embeddings_while_training():
        network.train().model.embeddings.word_embeddings.weight.data.neg_()
        network.eval()

    def load_negated_weights():
        network.load_state_dict({name: -value for name, value in network.state_dict().items()})

    for change_weights in (negate_embeddings_while_training, load_negated_weights):
        encode_with_precision("int8")
        change_weights()
        assert (encode_with_precision("int8") - encode_with_precision("fp32")).abs().mean() < 0.05


def test_invalid_precision_is_rejected(smoke_archive, monkeypatch):
    with pytest.raises(InputError, match="precision is 'fp8'; expected auto, fp32, bf16 or int8"):
        iest_plugin.load(smoke_archive, precision="fp8")
    with pytest.raises(InputError, match="precision int8 needs a BERT"):
        iest_plugin.load(smoke_archive, precision="int8")
    monkeypatch.setenv("IEST_PRECISION", "half")
    with pytest.raises(InputError, match="IEST_PRECISION is 'half'"):
        iest_plugin.load(smoke_archive)
