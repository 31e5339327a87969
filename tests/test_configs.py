"""Every shipped config, shrunk onto generated substitutes for its pretrained files."""

import json
import pickle
import shutil
import tarfile

import numpy as np
import pytest
import spacy
import torch
from allennlp.commands.train import train_model_from_file
from allennlp.training import TrainerCallback

import iest_plugin
from iest_plugin.compat.restore_logging_state import restore_logging_state
from iest_plugin.predictors.emotion import EmotionPredictor
from tests.gpu import needs_gpu
from tests.paths import CONFIGS, FIXTURES
from tests.tiny import EMBEDDER, read_fixture_tweets
from tests.tiny_configs import Sources, get_tiny_overrides
from tests.tiny_iitp import TINY_LEXICONS

NAMES = sorted(str(p.relative_to(CONFIGS).with_suffix("")) for p in CONFIGS.rglob("*.jsonnet"))
TEXTS = [*read_fixture_tweets("trial.csv")[:5], "@only_a_mention", "😭", "unheard-of words " * 40]


@pytest.fixture
def sources(tiny_elmo, tiny_vectors, tmp_path, request):
    """Copies of the pretrained files, which a test may delete."""
    directory = tmp_path / "sources"
    lexicons = shutil.copytree(TINY_LEXICONS, directory / "lexicons")
    elmo = {key: shutil.copy(path, directory) for key, path in tiny_elmo.items()}
    transformer = shutil.copytree(
        request.getfixturevalue("tiny_transformer"), directory / "roberta"
    )
    return Sources(directory, elmo, transformer, shutil.copy(tiny_vectors, directory), lexicons)


@pytest.fixture(scope="module")
def tiny_tagger(tmp_path_factory):
    pipeline = spacy.blank("en")
    tagger = pipeline.add_pipe("tagger")
    for tag in ("NN", "VB"):
        tagger.add_label(tag)
    pipeline.initialize()
    pipeline.to_disk(directory := tmp_path_factory.mktemp("tagger"))
    return str(directory)


def train_config(name, directory, overrides, recover=False):
    with restore_logging_state():
        return train_model_from_file(CONFIGS / f"{name}.jsonnet", directory, overrides, recover)


@pytest.mark.parametrize("name", NAMES)
def test_trains_saves_and_reloads_without_its_sources(name, sources, tiny_tagger, tmp_path):
    trained = train_config(name, tmp_path / "run", get_tiny_overrides(name, sources, tiny_tagger))
    archive = shutil.move(tmp_path / "run" / "model.tar.gz", tmp_path)
    shutil.rmtree(tmp_path / "run")
    shutil.rmtree(sources.directory)

    loaded = pickle.loads(pickle.dumps(iest_plugin.load(archive)))
    scores = loaded.run(TEXTS).scores
    assert scores == pytest.approx(
        EmotionPredictor(trained, loaded.reader).run(TEXTS).scores, abs=1e-6
    )
    assert scores == pytest.approx(
        np.concatenate([loaded.run([t]).scores for t in TEXTS]), abs=1e-5
    )
    assert ((scores >= 0) & (scores <= 1)).all() and scores.std(0).max() > 0
    with tarfile.open(archive) as tar:
        assert json.load(tar.extractfile("iest_format.json")) == {"format_version": 1}


@TrainerCallback.register("record_rates")
class RecordRates(TrainerCallback):
    rates = []
    crash_at = None

    def on_batch(self, trainer, *args, is_training, **kwargs):
        if is_training:
            RecordRates.rates.append(
                (trainer._total_batches_completed, trainer.optimizer.param_groups[0]["lr"])
            )
            if trainer._total_batches_completed == RecordRates.crash_at:
                raise MemoryError


@pytest.mark.parametrize("name", ["iiidyt", "iiidyt_vectors", "cloze", "intensity"])
def test_a_run_that_crashes_mid_epoch_recovers_its_schedule(name, sources, tmp_path):
    steps = 3 if name != "intensity" else 6
    settings = {
        **get_tiny_overrides(name, sources),
        "data_loader.batch_sampler.batch_size": 20,
        "trainer.num_epochs": 3,
        "trainer.callbacks": [{"type": "record_rates"}],
        "trainer.checkpointer": {"save_every_num_batches": 1},
    }
    RecordRates.rates, RecordRates.crash_at = [], None
    train_config(name, tmp_path / "uninterrupted", settings)
    uninterrupted, RecordRates.crash_at = RecordRates.rates[:], steps + 2
    with pytest.raises(MemoryError):
        train_config(name, tmp_path / "interrupted", settings)
    RecordRates.rates, RecordRates.crash_at = [], None
    train_config(name, tmp_path / "interrupted", settings, recover=True)
    assert RecordRates.rates == uninterrupted[steps + 1 :] and len(uninterrupted) == 3 * steps
    assert iest_plugin.load(tmp_path / "interrupted" / "model.tar.gz").run(TEXTS).scores.std() > 0


def test_two_workers_report_what_one_process_scores(sources, train, allennlp, tmp_path, capsys):
    # 41 rows in batches of 20 leave one worker one extra batch, which AllenNLP would drop.
    lines = (FIXTURES / "iest" / "train.csv").read_text(encoding="utf-8").splitlines(True)
    (tmp_path / "dev.csv").write_text("".join(lines[:41]), encoding="utf-8")
    settings = {
        "validation_data_path": str(tmp_path / "dev.csv"),
        "data_loader.batch_sampler.batch_size": 20,
        "distributed": {"cuda_devices": [-1, -1]},
    }
    archive = train("iiidyt", {**get_tiny_overrides("iiidyt", sources), **settings})
    logged = json.loads((archive.parent / "metrics.json").read_text())
    capsys.readouterr()
    allennlp("evaluate", archive, tmp_path / "dev.csv")
    scores = json.loads(capsys.readouterr().out)
    assert scores["accuracy"] > 0
    for name in scores.keys() - {"loss", "calibration_error"}:
        assert logged[f"best_validation_{name}"] == pytest.approx(scores[name])


def test_two_workers_fine_tune_with_timed_checkpoints(sources, train):
    settings = {
        **get_tiny_overrides("own_data", sources),
        "distributed": {"cuda_devices": [-1, -1]},
    }
    assert iest_plugin.load(train("own_data", settings)).run(TEXTS).scores.std() > 0


def test_cloze_archives_its_last_epoch_even_if_an_earlier_one_scored_better(sources, train):
    settings = {
        "trainer.num_epochs": 2,
        "trainer.optimizer.lr": 0.01,
        "trainer.validation_metric": "+loss",
    }
    run = train("cloze", {**get_tiny_overrides("cloze", sources), **settings}).parent
    first, last = (json.loads((run / f"metrics_epoch_{n}.json").read_text()) for n in (0, 1))
    assert first["validation_loss"] > last["validation_loss"] and last["best_epoch"] == 1


def test_a_numeric_target_trains_a_regressor_on_its_own_scale(sources, train, tmp_path):
    rows = [f"{text}\t{1000.5 + len(text)}\n" for text in read_fixture_tweets()[:60]]
    (tmp_path / "own.tsv").write_text("body\tlength\n" + "".join(rows), encoding="utf-8")
    columns = {"dataset_reader.text_column": "body", "dataset_reader.label_column": "length"}
    settings = {
        **get_tiny_overrides("own_data", sources),
        **columns,
        "train_data_path": str(tmp_path / "own.tsv"),
    }
    (result,) = iest_plugin.load(train("own_data", settings)).predict("any words")
    assert 1000 < result["intensity"]["length"] < 1200


def test_intensity_can_start_from_a_classifier(sources, train):
    classifier = train(
        "cloze", {**get_tiny_overrides("cloze", sources), "trainer.optimizer.lr": 0.01}
    )
    start = {f"{EMBEDDER}.start_from": str(classifier), "trainer.optimizer.lr": 0.0}
    archive = train("intensity", {**get_tiny_overrides("intensity", sources), **start})
    expected = iest_plugin.load(classifier).model.embedder.state_dict()
    classifier.unlink()
    actual = iest_plugin.load(archive).model.embedder.state_dict()
    assert all(torch.equal(actual[name], weight) for name, weight in expected.items())


@needs_gpu
@pytest.mark.parametrize("precision, tolerance", [("fp32", 1e-3), ("bf16", 0.05)])
@pytest.mark.parametrize("name", ["iiidyt", "iiidyt_roberta", "iitp", "cloze", "intensity"])
def test_cuda_is_used_and_agrees_with_the_cpu(
    name, precision, tolerance, sources, tmp_path, monkeypatch
):
    monkeypatch.setenv("IEST_PRECISION", precision)
    assert next(
        train_config(name, tmp_path / "run", get_tiny_overrides(name, sources)).parameters()
    ).is_cuda
    archive = tmp_path / "run" / "model.tar.gz"
    on_gpu = iest_plugin.load([archive, archive])
    assert next(on_gpu.model.parameters()).is_cuda
    scores = on_gpu.run(TEXTS).scores
    monkeypatch.setenv("IEST_PRECISION", "fp32")
    assert scores == pytest.approx(
        iest_plugin.load(archive, "cpu").run(TEXTS).scores, abs=tolerance
    )
