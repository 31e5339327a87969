import numpy as np
import pytest
import torch
from huggingface_hub import try_to_load_from_cache
from transformers import AutoModelForMaskedLM, AutoTokenizer

from iest_plugin import InputError, load
from iest_plugin.common.hub import DEFAULT_ENCODER
from iest_plugin.predictors.emotion import EmotionPredictor
from iest_plugin.pretrained.zero_shot import build_zero_shot_model, compute_label_logits
from tests.tiny import read_fixture_tweets, write_transformer

LABELS = {"pride": ["proud", "happy"], "boredom": ["bored", "lackadaisical"]}


@pytest.mark.parametrize("family", ["roberta", "bert"])
def test_logits_are_the_language_models_for_the_labels_words(family, tmp_path):
    directory = write_transformer(tmp_path, family)
    model, reader = build_zero_shot_model(LABELS, str(directory))
    found = (
        compute_label_logits(model, reader, ["we won so I am [#TRIGGERWORD#]"])
        - model.head.offsets[0]
    )

    tokenizer = AutoTokenizer.from_pretrained(directory)
    inputs = tokenizer("we won so I am<mask>", return_tensors="pt")["input_ids"]
    at_mask = AutoModelForMaskedLM.from_pretrained(directory)(inputs).logits[0, -2]
    expected = []
    for words in (["bored"], ["proud", "happy"]):
        spellings = [space + word for word in words for space in (" ", "")]
        ids = [tokenizer.encode(spelling, add_special_tokens=False) for spelling in spellings]
        expected.append(at_mask[[one[0] for one in ids if len(one) == 1]].logsumexp(0))
    assert model.labels == ["boredom", "pride"]
    assert torch.allclose(found[0], torch.stack(expected), atol=1e-5)


@pytest.mark.skipif(
    not try_to_load_from_cache(DEFAULT_ENCODER, "model.safetensors"), reason="needs RoBERTa-base"
)
def test_a_text_that_names_its_emotion_gets_that_label():
    expected = {
        "I feel sad": "sad",
        "I feel scared": "fear",
        "I feel angry": "anger",
        "I feel so depressed": "sad",
        "I am so sad today": "sad",
        "I feel happy": "joy",
    }
    assert [result["label"] for result in load("zero-shot").predict(list(expected))] == [
        *expected.values()
    ]


def test_any_text_gets_the_same_result_alone_and_in_a_batch(tiny_transformer):
    predictor = EmotionPredictor(*build_zero_shot_model(model_name=str(tiny_transformer)))
    texts = ["no trigger", "[#TRIGGERWORD#] and [#TRIGGERWORD#]", "my <mask>", "rain " * 400]
    texts += read_fixture_tweets()[:4]
    alone = np.concatenate([predictor.run([text]).scores for text in texts])
    assert predictor.run(texts).scores == pytest.approx(alone, abs=1e-5)
    assert [i for i, result in enumerate(predictor.predict(texts)) if result.get("truncated")] == [
        3
    ]


@pytest.mark.parametrize(
    "labels, cause",
    [
        ({"pride": ["proud"]}, "two labels or more.*pride.*shame"),
        ({"pride": "proud", "calm": ["happy"]}, "list of strings"),
        ({"pride": ["proud"], "ennui": ["lackadaisical"]}, "none of the words for 'ennui'"),
    ],
)
def test_unusable_labels_are_explained(labels, cause, tiny_transformer):
    with pytest.raises(InputError, match=cause):
        build_zero_shot_model(labels, str(tiny_transformer))
