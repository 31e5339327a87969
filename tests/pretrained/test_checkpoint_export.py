import json
import subprocess
import sys

import pandas
import pytest

from iest_plugin import load
from iest_plugin.pretrained.checkpoint_export import export_checkpoint
from iest_plugin.pretrained.model_card import render_model_card
from iest_plugin.pretrained.sources import DEFAULT
from iest_plugin.tasks.multi_label import IntensityCurve, MultiLabelTask
from tests.tiny import read_fixture_tweets
from tests.tiny_checkpoints import write_checkpoint

TEXTS = [
    "so happy 😭😭 👍🏽 ❤️ 👨‍👩‍👧 https://t.co/AbC @some_one",
    "𝐛𝐨𝐥𝐝 and ｆｕｌｌ-width &amp; “quoted”\nlines",
    "a literal <mask> [SEP] and [#TRIGGERWORD#]",
    "THE MEETING IS AT 3PM",
    "long " * 700,
]
PIPELINE_PROGRAM = """
import json, sys
from transformers import pipeline

texts = json.load(sys.stdin)
results = [
    pipeline("text-classification", model=path, top_k=None, truncation=True, device="cpu")(texts)
    for path in sys.argv[1:]
]
assert not any(name.startswith(("iest_plugin", "allennlp")) for name in sys.modules)
print(json.dumps(results))
"""
LABEL_COLUMNS = {
    "bert": lambda index: ["joy", "sad", "fear"][index % 3],
    "roberta": lambda index: json.dumps([["joy"], ["sad", "fear"], [], ["sad"]][index % 4]),
    "xlm-roberta": lambda index: 100.5 + index,
    "modernbert": lambda index: ["joy", "sad"][index % 2],
}


def train_own_data(train, directory, family):
    texts = read_fixture_tweets()[:60]
    labels = list(map(LABEL_COLUMNS[family], range(len(texts))))
    encoder = write_checkpoint(directory / "encoder", family, "AutoModelForMaskedLM")
    pandas.DataFrame({"text": texts, "label": labels}).to_csv(directory / "own.csv", index=False)
    overrides = {
        "train_data_path": str(directory / "own.csv"),
        "model.model_name": encoder,
        "trainer.num_epochs": 1,
        "data_loader.batch_sampler.max_passes": 1,
    }
    return train("own_data", overrides)


def test_the_pipeline_gives_our_scores_without_this_package(train, allennlp, tmp_path):
    sources = [train_own_data(train, tmp_path / family, family) for family in LABEL_COLUMNS]
    sources.append(DEFAULT)
    directories = [tmp_path / f"exported_{index}" for index in range(len(sources))]
    for source, directory in zip(sources, directories, strict=True):
        allennlp("export", source, "-o", directory)
    command = [sys.executable, "-c", PIPELINE_PROGRAM, *directories]
    output = subprocess.check_output(command, input=json.dumps(TEXTS).encode(), cwd=tmp_path)
    for source, directory, results in zip(sources, directories, json.loads(output), strict=True):
        predictor = load(source, device="cpu", precision="fp32")
        expected = predictor.run(TEXTS).scores
        for result, row in zip(results, expected, strict=True):
            scores = {item["label"]: item["score"] for item in result}
            assert scores == pytest.approx(dict(zip(predictor.labels, row, strict=True)), abs=1e-4)
        assert load(directory).run(TEXTS).scores == pytest.approx(expected, abs=1e-4)
    card = (directories[-1] / "README.md").read_text(encoding="utf-8")
    assert "| threshold |" in card and "sigmoid(" in card and "not in English" in card


def test_all_exported_files_have_the_default_permissions(tmp_path):
    export_checkpoint(DEFAULT, tmp_path / "exported")
    (tmp_path / "reference").touch()
    modes = {file.stat().st_mode for file in (tmp_path / "exported").iterdir()}
    assert modes == {(tmp_path / "reference").stat().st_mode}


@pytest.mark.parametrize("intercept, term", [(-0.5, "- 0.5"), (2, "+ 2")])
def test_the_card_describes_the_neutral_output_and_the_intensity_curve(intercept, term):
    task = MultiLabelTask(("joy", "neutral"), intensity_curve=IntensityCurve(0.4, intercept))
    card = render_model_card(task, language=None, is_default=False)
    assert "`neutral` has no threshold" in card and "| neutral |" not in card
    assert f"`sigmoid(0.4 * logit(p) {term})`" in card


def test_a_model_that_cannot_be_exported_exactly_is_refused(
    smoke_archive, run_failing_command, tmp_path
):
    for source in (smoke_archive, "zero-shot"):
        assert "word-level tokenizer" in run_failing_command(
            "export", source, "-o", tmp_path / "out"
        )
    assert not list(tmp_path.iterdir())


def test_an_existing_directory_is_never_replaced(tmp_path):
    (tmp_path / "README.md").write_text("mine")
    with pytest.raises(ValueError, match="not an empty directory"):
        export_checkpoint("default", tmp_path)
    assert (tmp_path / "README.md").read_text() == "mine"
