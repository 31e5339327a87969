import json
import shutil
from unittest import mock

import numpy as np
import pytest

import iest_plugin
from iest_plugin.modules.elmo.network import ElmoNetwork
from tests.paths import FIXTURES
from tests.tiny import (
    NARROW,
    ON_FIXTURES,
    get_elmo_overrides,
    get_transformer_overrides,
    read_fixture_tweets,
)

TEXTS = read_fixture_tweets("trial.csv")[:12]
TRIAL = FIXTURES / "iest" / "trial.csv"


@pytest.fixture(scope="module")
def members(train, smoke_archive, tiny_elmo, tiny_transformer):
    elmo = {**ON_FIXTURES, **NARROW, **get_elmo_overrides(tiny_elmo)}
    roberta = {**ON_FIXTURES, **NARROW, **get_transformer_overrides(tiny_transformer)}
    seeds = [train("iiidyt", {**elmo, "pytorch_seed": seed}) for seed in (1, 2)]
    return [*seeds, train("iiidyt_roberta", roberta), smoke_archive]


def test_the_ensemble_averages_by_label_name_across_architectures(members, allennlp, tmp_path):
    member_predictors = [iest_plugin.load(member) for member in members]
    assert len({tuple(predictor.model.labels) for predictor in member_predictors}) > 1
    member_results = [predictor.predict(TEXTS) for predictor in member_predictors]
    allennlp("ensemble", *members, "-o", tmp_path / "all.tar.gz")
    for ensemble in (iest_plugin.load(tmp_path / "all.tar.gz"), iest_plugin.load(members)):
        for result, *member_outputs in zip(ensemble.predict(TEXTS), *member_results, strict=True):
            mean = {k: np.mean([m["probs"][k] for m in member_outputs]) for k in result["probs"]}
            assert result["probs"] == pytest.approx(mean, abs=1e-5)
            assert result["votes"] == [member["label"] for member in member_outputs]
            assert result["agreement"] == result["votes"].count(result["label"]) / 4


def test_a_shared_embedder_is_stored_and_run_once(members, allennlp, tmp_path):
    allennlp("ensemble", *members[:2], "-o", tmp_path / "two.tar.gz")
    ensemble = iest_plugin.load(tmp_path / "two.tar.gz")
    (network,) = [m for m in ensemble.model.modules() if isinstance(m, ElmoNetwork)]
    weights = network.layers[1].projection.numpy().tobytes()[:64]
    assert (tmp_path / "two.tar.gz").read_bytes().count(weights) == 1
    with mock.patch.object(network, "compute", wraps=network.compute) as compute:
        ensemble.predict(TEXTS)
    assert compute.call_count == 1


def test_an_ensemble_can_be_a_member(members, allennlp, tmp_path):
    allennlp("ensemble", *members[:2], "-o", tmp_path / "inner.tar.gz")
    allennlp("ensemble", tmp_path / "inner.tar.gz", members[0], "-o", tmp_path / "outer.tar.gz")
    first, second = (iest_plugin.load(member).run(TEXTS).scores for member in members[:2])
    actual = iest_plugin.load(tmp_path / "outer.tar.gz").run(TEXTS).scores
    assert actual == pytest.approx(0.75 * first + 0.25 * second, abs=1e-5)


def test_select_writes_the_subset_whose_score_it_shows(members, allennlp, tmp_path, capsys):
    capsys.readouterr()
    allennlp("ensemble", *members, "--select", TRIAL, "-o", tmp_path / "best.tar.gz")
    table = capsys.readouterr().out.split("best members\n")[1].splitlines()[:4]
    allennlp("evaluate", tmp_path / "best.tar.gz", TRIAL)
    score = json.loads(capsys.readouterr().out)["macro_f1"]
    assert score == pytest.approx(max(float(line.split()[1]) for line in table), abs=1e-4)


def test_members_with_other_labels_are_rejected(
    train, smoke_archive, run_failing_command, tmp_path
):
    (tmp_path / "two.csv").write_text("joy\tgood\nsad\tbad\n")
    paths = dict.fromkeys(("train_data_path", "validation_data_path"), str(tmp_path / "two.csv"))
    error = run_failing_command(
        "ensemble", smoke_archive, train("smoke", paths), "-o", tmp_path / "out.tar.gz"
    )
    assert "same labels" in error and not (tmp_path / "out.tar.gz").exists()


def test_a_member_is_never_overwritten(smoke_archive, run_failing_command, tmp_path):
    member = shutil.copy(smoke_archive, tmp_path)
    assert "is an input" in run_failing_command("ensemble", member, smoke_archive, "-o", member)
    run = shutil.copytree(smoke_archive.parent, tmp_path / "run")
    assert "is an input" in run_failing_command(
        "ensemble", run, smoke_archive, "-o", run / "model.tar.gz"
    )
