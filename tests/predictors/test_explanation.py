import numpy as np
import pytest

from iest_plugin.predictors import explanation
from tests.fake_predictor import FakePredictor


@pytest.mark.parametrize("labels", [["joy", "sad"], ["joy", "neutral", "sad"]])
def test_a_weight_is_the_decrease_in_confidence_without_the_token(monkeypatch, labels):
    monkeypatch.setattr(explanation, "_VARIANTS_PER_CALL", 10)
    predictor = FakePredictor("multi_label", labels)
    texts = [f"good day {index}" for index in range(20)]
    results = predictor.predict(texts, explain=True)
    assert {"joy", "sad", "neutral"} == {result["label"] for result in results}
    for text, result in zip(texts, results, strict=True):
        probs = [r["probs"] for r in predictor.predict([text, text.removeprefix("good ")])]
        label = result["label"]
        full, reduced = (p.get(label, np.prod([1 - v for v in p.values()])) for p in probs)
        weight = pytest.approx(full - reduced, abs=1e-6)
        assert result["contributions"][0] == {"token": "good", "weight": weight}


def test_the_model_receives_the_trigger_in_its_original_spelling():
    predictor = FakePredictor("intensity")
    (result,) = predictor.predict("so [#TRIGGERWORD#]", explain=True)
    full, reduced = predictor.run(["so [#TRIGGERWORD#]", "[#TRIGGERWORD#]"]).scores
    word, trigger = result["contributions"]
    assert list(word["weight"].values()) == pytest.approx(full - reduced)
    assert not any(trigger["weight"].values())
