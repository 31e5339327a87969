import json
import pickle
import shutil

import numpy as np
import pytest
import torch
from allennlp.common import Params
from allennlp.data import Vocabulary
from allennlp.models import Model
from scipy.stats import pearsonr, spearmanr

import iest_plugin
from iest_plugin.data.batches import make_batch
from iest_plugin.data.emoint_reader import EmoIntReader
from iest_plugin.formats.emoint import EMOTIONS, read_emoint
from tests.paths import CONFIGS
from tests.tiny_iitp import TEST_FILES, TINY_LEXICONS, get_tiny_iitp_overrides

TEXTS = ["I am LIVID :(", "such a #cosy evening", "@nobody", "😱", "not good " * 300]


@pytest.fixture(scope="module")
def archive(train, tiny_vectors, tmp_path_factory):
    """A whole IITP, whose lexicon and vector files are gone."""
    sources = tmp_path_factory.mktemp("sources")
    lexicons = shutil.copytree(TINY_LEXICONS, sources / "lexicons")
    vectors = shutil.copy(tiny_vectors, sources)
    settings = {**get_tiny_iitp_overrides(vectors), "model.svr.lexicons.folder": str(lexicons)}
    trained = train("iitp_per_emotion", settings)
    shutil.rmtree(sources)
    return trained


@pytest.fixture(scope="module")
def predictor(archive):
    return iest_plugin.load(archive, device="cpu")


def test_the_run_evaluate_and_scipy_agree_on_the_whole_system(
    archive, predictor, allennlp, tmp_path
):
    allennlp("evaluate", archive, TEST_FILES, "--output-file", tmp_path / "scores.json")
    evaluated = json.loads((tmp_path / "scores.json").read_text())
    run = json.loads((archive.parent / "metrics.json").read_text())
    for name, correlation in {"pearson": pearsonr, "spearman": spearmanr}.items():
        expected = {}
        for emotion in EMOTIONS:
            rows = [row for row in read_emoint(TEST_FILES, True) if row.emotion == emotion]
            results = predictor.predict([row.text for row in rows])
            predicted = [result["intensity"][emotion] for result in results]
            expected[f"{name}_{emotion}"] = correlation([row.score for row in rows], predicted)[0]
        expected[name] = np.mean(list(expected.values()))
        for key, value in expected.items():
            assert evaluated[key] == pytest.approx(value, abs=1e-4)
            assert run[f"best_validation_{key}"] == pytest.approx(value, abs=1e-4)
    assert run["network_best_validation_pearson"] != pytest.approx(evaluated["pearson"], abs=1e-3)


def test_any_text_gets_four_intensities_independent_of_the_batch(predictor):
    together = predictor.run(TEXTS).scores
    assert together.shape == (len(TEXTS), 4) and ((together >= 0) & (together <= 1)).all()
    alone = np.concatenate([predictor.run([text]).scores for text in TEXTS])
    np.testing.assert_allclose(alone, together, atol=1e-5)


def test_the_svr_is_clipped_to_the_range_of_scores(predictor):
    copy = pickle.loads(pickle.dumps(predictor))
    np.testing.assert_array_equal(copy.run(TEXTS).scores, predictor.run(TEXTS).scores)
    for regressor in copy.model.svr.regressors:
        regressor.intercept += 5
    assert (copy.run(TEXTS).scores == 1).all()


def test_the_selected_features_are_saved_by_name(archive, predictor):
    saved = json.loads((archive.parent / "selected_features.json").read_text())
    assert saved == predictor.model.selected_features and list(saved) == list(EMOTIONS)
    assert any("vader:compound" in names for names in saved.values())


def test_an_ensemble_of_duplicate_archives_matches_the_single_archive(
    archive, predictor, allennlp, tmp_path
):
    archive_copy = shutil.copy(archive, tmp_path / "twin.tar.gz")
    allennlp("ensemble", archive, archive_copy, "-o", tmp_path / "both.tar.gz")
    both = iest_plugin.load(tmp_path / "both.tar.gz", device="cpu")
    np.testing.assert_allclose(both.run(TEXTS).scores, predictor.run(TEXTS).scores, atol=1e-6)


def test_the_free_variant_needs_no_lexicon_directory(train, tiny_vectors):
    model = iest_plugin.load(
        train("iitp_free", get_tiny_iitp_overrides(tiny_vectors)), device="cpu"
    ).model
    used = {name.split(":")[0] for names in model.selected_features.values() for name in names}
    assert {"vader", "afinn"} <= used <= {"vader", "afinn", "emoticons", "negations"}


@pytest.mark.parametrize(
    "row, has_svr, features",
    [("bare_lstm", False, 0), ("lstm_svr", True, 0), ("lstm_svr_features", True, 4 * 9)],
)
def test_the_ladder_switches_stages_off(train, tiny_vectors, tmp_path, row, has_svr, features):
    config = tmp_path / "row.jsonnet"
    base, ladder = (json.dumps(str(CONFIGS / n)) for n in ("iitp_free.jsonnet", "ladder.libsonnet"))
    config.write_text(f"(import {base}) + (import {ladder}).{row}")
    settings = {
        key: value
        for key, value in get_tiny_iitp_overrides(tiny_vectors).items()
        if "svr" not in key
    }
    model = iest_plugin.load(train(config, settings), device="cpu").model
    assert bool(model.svr and model.svr.fitted) == has_svr
    assert sum(map(len, model.selected_features.values())) == features


def build_small_model(**settings):
    reader = EmoIntReader(keep_text=True)
    rows = [("so very cross", "anger", 0.9), ("glad", "joy", 0.6), ("a bit glad", "joy", 0.3)]
    instances = [reader.text_to_instance(*row) for row in rows]
    for instance in instances:
        reader.apply_token_indexers(instance)
    vocab = Vocabulary.from_instances(instances)
    config = {
        "type": "emotion_intensity",
        "text_field_embedder": {"token_embedders": {"tokens": {"embedding_dim": 4}}},
        "seq2seq_encoder": {"type": "packed_bilstm", "hidden_size": 3},
    }
    model = Model.from_params(Params({**config, **settings}), vocab=vocab)
    return model, lambda rows: make_batch(instances[rows], vocab, torch.device("cpu"))


def test_a_row_trains_only_its_own_emotions_network():
    model, batch = build_small_model(per_emotion=True)
    model(**batch(slice(1, 3)))["loss"].backward()
    for index, label in enumerate(model.labels):
        gradients = [weight.grad for weight in model.networks[index].parameters()]
        gradients.append(model.output.weight.grad[index])
        assert all(gradient.any() == (label == "joy") for gradient in gradients)


@pytest.mark.parametrize("per_emotion", [False, True])
def test_the_loss_is_the_squared_error_of_the_labelled_emotion(per_emotion):
    model, batch = build_small_model(per_emotion=per_emotion)
    rows = batch(slice(None))
    training_loss = model(**rows)["loss"].item()
    outputs = model.eval()(rows["tokens"])
    own = outputs["intensity"][range(3), rows["emotion"]]
    assert training_loss == pytest.approx((own - rows["score"]).square().mean().item())
    vectors = outputs["vector"].view(3, -1, 6).expand(3, 2, 6)[range(3), rows["emotion"]]
    torch.testing.assert_close(model.encode_for_emotion(rows["tokens"], rows["emotion"]), vectors)


def test_predicting_before_the_svr_is_fitted_warns():
    model, batch = build_small_model(svr={})
    rows = batch(slice(None))
    with pytest.warns(UserWarning, match="fit_svr"):
        model.eval()(rows["tokens"], text=rows["text"])
