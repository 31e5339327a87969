import pickle
from unittest import mock

import numpy as np
import pandas as pd
import pytest
import torch
from allennlp.predictors import Predictor

import iest_plugin
from iest_plugin import InputError
from tests.paths import FIXTURES
from tests.tiny import read_fixture_tweets

TEXTS = read_fixture_tweets("trial.csv")


@pytest.fixture(scope="module")
def predictor(smoke_archive):
    return iest_plugin.load(smoke_archive)


def test_all_four_predict_methods_agree(smoke_archive):
    predictor = Predictor.from_path(smoke_archive)
    instances = list(predictor.reader.read(FIXTURES / "iest" / "trial.csv"))[:3]
    expected = predictor.predict_batch_json([{"text": text} for text in TEXTS[:3]])[2]
    for actual in (
        predictor.predict_json({"sentence": TEXTS[2]}),
        predictor.predict_instance(instances[2]),
        predictor.predict_batch_instance(instances)[2],
    ):
        assert actual["probs"] == pytest.approx(expected["probs"], abs=1e-5)
        assert actual["label"] == max(actual["probs"], key=actual["probs"].get)


def test_string_list_and_series_agree_and_nulls_get_empty_results(predictor):
    (result,) = predictor.predict("so tired")
    empty = {"label": None, "probs": None}
    column = pd.Series([None, "so tired", np.nan, " ", pd.NA, "so tired"], index=list("fedcba"))
    assert predictor.predict(column) == [empty, result, empty, empty, empty, result]
    assert predictor.predict([]) == []
    assert predictor.run("so tired").scores.tolist() == [list(result["probs"].values())]


@pytest.mark.parametrize(
    "texts", [pd.DataFrame({"text": ["a"]}), {"text": "a"}, [["a"]], "a" * 100_001]
)
def test_invalid_texts_raise_input_error(predictor, texts):
    with pytest.raises(InputError):
        predictor.predict(texts)


def test_label_is_none_below_min_confidence(predictor):
    confidence = predictor.run(TEXTS).scores.max(1)
    threshold = float(np.median(confidence))
    results = predictor.predict(TEXTS, min_confidence=threshold)
    assert [result["label"] is None for result in results] == list(confidence < threshold)


def test_contribution_is_the_decrease_in_probability_without_the_token(predictor):
    (result,) = predictor.predict("so [#TRIGGERWORD#] that spiders exist 😱", explain=True)
    (without,) = predictor.predict("so [#TRIGGERWORD#] that exist 😱")
    weights = {part["token"]: part["weight"] for part in result["contributions"]}
    label = result["label"]
    assert list(weights) == ["so", "__TRIGGERWORD__", "that", "spiders", "exist", "😱"]
    assert weights["spiders"] == pytest.approx(
        result["probs"][label] - without["probs"][label], abs=1e-6
    )
    assert weights["__TRIGGERWORD__"] == 0
    with pytest.raises(InputError, match="the limit is 512"):
        predictor.predict("word " * 513, explain=True)


def test_out_of_memory_shrinks_the_batches_of_one_call_only(predictor):
    forward, batch_sizes = predictor.model.forward, []

    def forward_up_to_ten_texts(tokens):
        batch_sizes.append(len(tokens["tokens"]["tokens"]))
        if batch_sizes[-1] > 10:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return forward(tokens)

    expected = predictor.run(TEXTS).scores
    with mock.patch.object(predictor.model, "forward", forward_up_to_ten_texts):
        for _ in range(2):
            batch_sizes.clear()
            assert predictor.run(TEXTS).scores == pytest.approx(expected, abs=1e-5)
            assert batch_sizes[0] == len(set(TEXTS))


def test_fitted_temperature_survives_archiving_and_pickling(predictor):
    assert (
        pickle.loads(pickle.dumps(predictor)).model.temperature == predictor.model.temperature != 1
    )
