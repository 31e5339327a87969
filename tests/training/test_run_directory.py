"""`--force` replaces an earlier run and nothing else."""

import json
import shutil
import tarfile

import pytest
from allennlp.commands import train as train_command

from iest_plugin.common.errors import InputError
from iest_plugin.training.run_directory import check_replaceable, find_input_paths
from tests.paths import CONFIGS, FIXTURES
from tests.tiny import ON_FIXTURES

SMOKE = CONFIGS / "smoke.jsonnet"


def read_tree(directory):
    return {path: path.is_file() and path.read_bytes() for path in directory.rglob("*")}


def build_command(directory, overrides=None, config=SMOKE):
    settings = json.dumps({**ON_FIXTURES, **(overrides or {})})
    return "train", config, "-s", directory, "-f", "-o", settings


@pytest.fixture
def earlier_run(smoke_archive, tmp_path):
    return shutil.copytree(smoke_archive.parent, tmp_path / "run")


@pytest.fixture
def assert_rejected(run_failing_command, tmp_path):
    def check_rejection(command, message):
        before = read_tree(tmp_path)
        assert message in run_failing_command(*command)
        assert read_tree(tmp_path) == before

    return check_rejection


def test_force_replaces_an_earlier_run(allennlp, earlier_run):
    earlier_archive = (earlier_run / "model.tar.gz").read_bytes()
    allennlp(*build_command(earlier_run))
    assert (earlier_run / "model.tar.gz").read_bytes() != earlier_archive
    assert not (earlier_run / "metrics_epoch_3.json").exists()
    assert not list(earlier_run.glob(".*"))


@pytest.mark.parametrize("exists", [True, False])
def test_force_accepts_an_empty_or_absent_directory(exists, allennlp, tmp_path):
    directory = tmp_path if exists else tmp_path / "new" / "run"
    allennlp(*build_command(directory))
    assert (directory / "model.tar.gz").exists()


@pytest.mark.parametrize("directory", [".", ".."])
def test_force_rejects_the_working_directory(directory, earlier_run, monkeypatch):
    before = read_tree(earlier_run)
    monkeypatch.chdir(earlier_run / ("vocabulary" if directory == ".." else ""))
    with pytest.raises(InputError, match="holds the working directory"):
        train_command.train_model_from_file(SMOKE, directory, ON_FIXTURES, force=True)
    assert read_tree(earlier_run) == before


@pytest.mark.parametrize("name", ["notes.txt", "config.json"])
def test_force_rejects_a_directory_that_is_not_a_run(name, assert_rejected, tmp_path):
    (tmp_path / name).write_text('{"trainer": {}}')
    assert_rejected(build_command(tmp_path), "it is not an earlier training run")


def test_force_rejects_a_non_run_directory_for_another_plugins_config(assert_rejected, tmp_path):
    (tmp_path / "notes.txt").write_text("keep")
    overrides = {"dataset_reader": {"type": "text_classification_json"}}
    assert_rejected(build_command(tmp_path, overrides), "it is not an earlier training run")


def test_force_rejects_an_extracted_archive(smoke_archive, assert_rejected, tmp_path):
    with tarfile.open(smoke_archive) as archive:
        archive.extractall(tmp_path, filter="data")
    assert_rejected(build_command(tmp_path), "it is not an earlier training run")


def test_force_rejects_a_run_that_holds_another(smoke_archive, earlier_run, assert_rejected):
    shutil.copytree(smoke_archive.parent, earlier_run / "seeds" / "2")
    assert_rejected(build_command(earlier_run), "it holds another run")


@pytest.mark.parametrize("key", ["train_data_path", "validation_data_path", "test_data_path"])
def test_force_rejects_a_run_that_holds_the_data(key, earlier_run, assert_rejected):
    path = shutil.copy(FIXTURES / "iest" / "train.csv", earlier_run)
    assert_rejected(build_command(earlier_run, {key: path}), "train.csv, an input of this run")


def test_force_rejects_a_run_that_holds_the_config(earlier_run, assert_rejected):
    command = build_command(earlier_run, config=earlier_run / "config.json")
    assert_rejected(command, "config.json, an input of this run")


@pytest.mark.parametrize(
    "value",
    ["run/model.tar.gz", "run", "holdout:run/out.log", "a.txt, run/*.log", "~/run/out.log"]
    + ["link/out.log", "file_link", "run/outward_link", "run/model.tar.gz!config.json"],
)
def test_an_input_is_found_in_any_notation(value, earlier_run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "link").symlink_to(earlier_run)
    (tmp_path / "file_link").symlink_to(earlier_run / "out.log")
    (earlier_run / "outward_link").symlink_to(FIXTURES / "posts.csv")
    check_replaceable("run", find_input_paths({"type": "run", "path": "elsewhere"}))
    with pytest.raises(InputError, match="an input of this run"):
        check_replaceable("run", find_input_paths({"model": {"members": [{"source": value}]}}))


@pytest.mark.parametrize(
    "overrides, message",
    [
        ({"train_data_path": "no/such.csv"}, "no/such.csv"),
        ({"validation_data_path": "no/such.csv"}, "no/such.csv"),
        ({"trainer.epochs": 1}, "no setting 'epochs'"),
        ({"model.seq2seq_encoder.type": "lstmm"}, "lstmm"),
        ({"trainer.optimizer.type": "adamm"}, "adamm"),
        ({"trainer.validation_metric": "+acuracy"}, "acuracy"),
    ],
)
def test_an_invalid_config_leaves_the_earlier_run_intact(
    overrides, message, earlier_run, assert_rejected
):
    assert_rejected(build_command(earlier_run, overrides), message)


def test_a_dry_run_leaves_the_earlier_run_intact(allennlp, earlier_run):
    before = read_tree(earlier_run)
    allennlp(*build_command(earlier_run), "--dry-run")
    assert read_tree(earlier_run) == before


def test_force_after_a_killed_force_keeps_the_backup_until_it_succeeds(
    allennlp, earlier_run, assert_rejected, tmp_path
):
    directory = tmp_path / "killed"
    directory.mkdir()
    earlier_run.rename(directory / ".replaced-0")
    assert_rejected(build_command(directory, {"trainer.optimizer.type": "adamm"}), "adamm")
    allennlp(*build_command(directory))
    assert not list(directory.glob(".*"))


def test_a_study_does_not_replace_a_directory_of_other_files(assert_rejected, tmp_path):
    run = tmp_path / "share_1" / "seed_1"
    run.mkdir(parents=True)
    (run / "notes.txt").write_text("keep")
    command = "study", "data-size", SMOKE, "-s", tmp_path, "--values", 1
    assert_rejected(command, "it is not an earlier training run")
