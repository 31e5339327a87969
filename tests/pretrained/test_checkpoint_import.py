import numpy as np
import pytest
import transformers
from huggingface_hub import try_to_load_from_cache

from iest_plugin import InputError, load
from iest_plugin.formats.iest import read_iest
from tests.paths import FIXTURES, SHARED, needs_real_data
from tests.tiny import read_fixture_tweets
from tests.tiny_checkpoints import write_checkpoint

FAMILIES = ["bert", "roberta", "xlm-roberta", "distilbert", "modernbert"]
LABELS = {0: "sad", 1: "anger", 2: "Mixed feelings"}
HEADS = {
    "single_label": {"id2label": LABELS},
    "multi_label": {"id2label": LABELS, "problem_type": "multi_label_classification"},
    "regression": {"id2label": {0: "valence"}, "problem_type": "regression"},
}
SENTIMENT_MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"


def assert_matches_pipeline(checkpoint, texts):
    predictor = load(checkpoint, device="cpu")
    pipeline = transformers.pipeline("text-classification", checkpoint, top_k=None, device="cpu")
    results = pipeline(texts, batch_size=50, truncation=True, max_length=256)
    by_label = [{item["label"]: item["score"] for item in result} for result in results]
    expected = np.array([[scores[label] for label in predictor.labels] for scores in by_label])
    assert expected.std(0).max() > 1e-3
    assert predictor.run(texts).scores == pytest.approx(expected, abs=1e-4)
    return predictor


@pytest.fixture(scope="module")
def tweets():
    """500 real tweets where the data is present, and otherwise model-written ones."""
    path = SHARED / "data" / "iest" / "trial-v3.csv"
    texts = [row.text for row in read_iest(path, False)] if path.exists() else read_fixture_tweets()
    return [*texts[:500], "a literal <mask> token", "ｓｏ 𝐛𝐨𝐥𝐝 &amp; 😭"]


@pytest.mark.parametrize("task_name", HEADS)
@pytest.mark.parametrize("family", FAMILIES)
def test_scores_match_the_pipeline(family, task_name, tweets, tmp_path):
    checkpoint = write_checkpoint(tmp_path, family, **HEADS[task_name])
    assert assert_matches_pipeline(checkpoint, tweets).task.name == task_name


def test_a_single_output_with_no_problem_type_is_a_sigmoid(tweets, tmp_path):
    assert_matches_pipeline(write_checkpoint(tmp_path, "bert", id2label={0: "toxic"}), tweets[:9])


@needs_real_data
@pytest.mark.skipif(
    not try_to_load_from_cache(SENTIMENT_MODEL, "model.safetensors"), reason="needs the checkpoint"
)
def test_a_hub_name_matches_the_pipeline(tweets):
    assert_matches_pipeline(SENTIMENT_MODEL, tweets[:20])


@pytest.mark.parametrize("family", FAMILIES)
def test_a_checkpoint_with_no_trained_head_is_rejected(family, tmp_path):
    with pytest.raises(InputError, match="no trained classification head"):
        load(write_checkpoint(tmp_path, family, "AutoModelForMaskedLM"))


@pytest.mark.parametrize("name", ["modle", "runs/model.tar.gz", "./owner/name", "a/b/c"])
def test_a_mistyped_path_is_not_taken_for_a_hub_name(name):
    with pytest.raises(InputError, match="file not found"):
        load(name)


def test_checkpoints_can_be_ensembled_and_evaluated(tmp_path, allennlp, capsys):
    labels = dict(enumerate(["surprise", "sad", "joy", "fear", "disgust", "anger"]))
    members = [write_checkpoint(tmp_path / f, f, id2label=labels) for f in ("bert", "roberta")]
    allennlp("ensemble", *members, "-o", tmp_path / "ensemble.tar.gz")
    texts = read_fixture_tweets()[:5]
    expected = np.mean([load(member).run(texts).scores for member in members], 0)
    assert load(tmp_path / "ensemble.tar.gz").run(texts).scores == pytest.approx(expected, abs=1e-5)
    assert load(members).run(texts).scores == pytest.approx(expected, abs=1e-5)
    allennlp("evaluate", members[0], FIXTURES / "iest" / "trial.csv")
    assert "macro_f1" in capsys.readouterr().out


@pytest.mark.parametrize(
    "names, has_same_labels",
    [(["sad", "joy"], True), (["SAD", "JOY"], True), (["spam", "ham"], False)],
)
def test_own_data_keeps_a_trained_head_only_for_the_same_labels(
    names, has_same_labels, train, tmp_path
):
    labels = dict(enumerate(names))
    checkpoint = write_checkpoint(tmp_path / "checkpoint", "roberta", id2label=labels)
    texts = ["we won the game", "the bus is late", "what a day", "it is over"]
    rows = [
        f"{text} {index},{['joy', 'joy', 'sad'][index % 3]}" for index, text in enumerate(texts * 6)
    ]
    (tmp_path / "own.csv").write_text("\n".join(["text,label", *rows]))
    overrides = {
        "train_data_path": str(tmp_path / "own.csv"),
        "model.model_name": checkpoint,
        "trainer.num_epochs": 1,
        "trainer.callbacks": [],
        "trainer.optimizer": {"type": "sgd", "lr": 0},
    }
    scores = load(train("own_data", overrides)).run(texts).scores
    assert np.allclose(scores, load(checkpoint).run(texts).scores, atol=1e-5) == has_same_labels
