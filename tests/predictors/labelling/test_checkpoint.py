import io
import multiprocessing
import os
import random
import signal
import stat
import sys
import tempfile
import threading
from dataclasses import replace
from itertools import count
from pathlib import Path
from unittest import mock

import pytest

from iest_plugin.common.errors import InputError
from iest_plugin.predictors.labelling import ModelOptions, job, label_file
from iest_plugin.predictors.labelling.checkpoint import open_checkpoint
from tests.fake_predictor import FakeEngine

CONTENT = "id,text\n" + "".join(f"{number},text {number}\n" for number in range(50))


@pytest.fixture
def interrupted(label_content, monkeypatch):
    """Leaves the checkpoint of a run that was interrupted in its fourth chunk of ten rows."""
    monkeypatch.setattr(job, "CHUNK_ROWS", 10)
    monkeypatch.setattr(job, "get_core_count", lambda: 1)
    run = FakeEngine.run

    def run_or_interrupt(self, texts, vectors=False):
        if "text 30" in texts:
            raise KeyboardInterrupt
        return run(self, texts)

    Path("model").write_text("weights")
    Path("out.csv").write_text("earlier result")
    Path("out.csv").chmod(0o640)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(FakeEngine, "run", run_or_interrupt)
        label_content(CONTENT, "out.csv", models=ModelOptions(["model"]))


def test_an_interrupted_run_resumes(label_content, interrupted):
    assert Path("out.csv").read_text() == "earlier result"
    assert label_content(CONTENT, "out.csv", models=ModelOptions(["model"])).resumed == 30
    label_content(CONTENT, "uninterrupted.csv")
    assert Path("out.csv").read_text() == Path("uninterrupted.csv").read_text()
    assert not Path("out.csv.unfinished").exists()


def test_edited_rows_are_labelled_again(label_content, interrupted):
    edited = CONTENT.replace("text 15", "other")
    assert label_content(edited, "out.csv", models=ModelOptions(["model"])).resumed == 20


def test_another_model_invalidates_the_checkpoint(label_content, interrupted):
    Path("model").write_text("retrained weights")
    assert label_content(CONTENT, "out.csv", models=ModelOptions(["model"])).resumed == 0


def test_other_settings_invalidate_the_checkpoint(label_content, interrupted):
    models = ModelOptions(["model"], min_confidence=0.3)
    assert label_content(CONTENT, "out.csv", models=models).resumed == 0


def test_two_runs_cannot_write_one_file(label_content):
    with open_checkpoint("out.csv", "") as first:
        first.temporary_path.write_text("first")
        with pytest.raises(InputError, match="another run is writing"):
            label_content(CONTENT, "out.csv")
    assert Path("out.csv").read_text() == "first"


def run_until_call(output, fatal_call):
    """Count the labelling package's calls in all threads, and send SIGKILL at `fatal_call`."""
    calls = count()

    def count_call(frame, event, argument):
        if (
            frame.f_globals.get("__name__", "").startswith(job.__package__)
            and next(calls) == fatal_call
        ):
            os.kill(os.getpid(), signal.SIGKILL)

    threading.setprofile_all_threads(count_call)
    try:
        label_file("in.csv", output)
    finally:
        threading.setprofile_all_threads(None)
    return next(calls)


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("suffix", ["csv", "jsonl.gz"])
def test_a_run_killed_at_any_point_resumes_to_the_same_bytes(label_content, monkeypatch, suffix):
    monkeypatch.setattr(job, "CHUNK_ROWS", 50)
    monkeypatch.setattr(job, "get_core_count", lambda: 1)
    label_content(CONTENT * 8, f"uninterrupted.{suffix}")
    expected = Path(f"uninterrupted.{suffix}").read_bytes()
    call_count = run_until_call(f"uninterrupted.{suffix}", fatal_call=None)
    resumed = set()
    for fatal_call in random.Random(0).sample(range(call_count * 19 // 20), 8):
        output = Path(f"{fatal_call}.{suffix}")
        process = multiprocessing.get_context("fork").Process(
            target=run_until_call, args=(output, fatal_call)
        )
        process.start()
        process.join()
        assert process.exitcode == -signal.SIGKILL
        assert not output.exists() or output.read_bytes() == expected
        resumed.add(label_file("in.csv", output).resumed)
        assert output.read_bytes() == expected
    assert len(resumed) > 2
    assert not list(Path().glob("*.unfinished"))


def test_a_run_resumes_on_a_device_with_larger_groups(label_content, interrupted):
    models = ModelOptions(["model"], device="cuda:0", batch_size=7)
    assert label_content(CONTENT, "out.csv", models=models).resumed == 30
    label_content(CONTENT, "uninterrupted.csv")
    assert Path("out.csv").read_text() == Path("uninterrupted.csv").read_text()


def test_a_replaced_output_keeps_its_mode_and_its_checkpoint_is_private(label_content, interrupted):
    assert stat.S_IMODE(os.stat("out.csv.unfinished").st_mode) == 0o700
    label_content(CONTENT, "out.csv")
    assert stat.S_IMODE(os.stat("out.csv").st_mode) == 0o640


def test_every_column_of_every_model_is_restored(label_content, monkeypatch):
    monkeypatch.setattr(job, "CHUNK_ROWS", 2)
    content = f'text\n@pip\n""\nso glad\nIch habe solche Angst\n{"a" * 300}\n'
    models = ModelOptions(["truncating multi_label", "intensity"], explain=True)
    expected = label_content(content, "expected.jsonl", models=models)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", mock.Mock(side_effect=KeyboardInterrupt))
        label_content(content, "out.jsonl", models=models)
    assert label_content(content, "out.jsonl", models=models) == replace(expected, resumed=5)
    assert Path("out.jsonl").read_bytes() == Path("expected.jsonl").read_bytes()


def test_a_corrupt_checkpoint_is_reported(label_content, interrupted):
    Path("out.csv.unfinished/results.sqlite").write_text("corrupt" * 1000)
    with pytest.raises(InputError, match="delete that directory"):
        label_content(CONTENT, "out.csv")


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_killed_run_leaves_nothing_in_the_temporary_directory(label_content, monkeypatch):
    Path("temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", os.path.abspath("temporary"))
    monkeypatch.setattr(job, "CHUNK_ROWS", 10)
    monkeypatch.setattr(job, "get_core_count", lambda: 1)
    run = FakeEngine.run

    def run_or_kill(self, texts, vectors=False):
        return os.kill(os.getpid(), signal.SIGKILL) if "text 40" in texts else run(self, texts)

    def label_standard_input():
        sys.stdin = io.TextIOWrapper(io.BytesIO(CONTENT.encode()))
        label_file("-", "out.xlsx")

    monkeypatch.setattr(FakeEngine, "run", run_or_kill)
    process = multiprocessing.get_context("fork").Process(target=label_standard_input)
    process.start()
    process.join()
    assert process.exitcode == -signal.SIGKILL
    assert os.listdir("temporary") == []
