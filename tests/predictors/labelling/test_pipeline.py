import json
import os
import random
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from iest_plugin.common.errors import InputError
from iest_plugin.predictors.labelling import ModelOptions, job, label_file, pipeline
from iest_plugin.predictors.labelling.inference import get_model_specs
from iest_plugin.predictors.labelling.workers import start_process_pool
from tests.fake_predictor import FakeEngine, FakeModelOptions, FakePredictor
from tests.paths import ROOT

TEXTS = ["", "@pip", "Ich habe solche Angst", "=1+1", *(f"day {index}" for index in range(90))]
CONTENT = "".join(
    json.dumps({"id": index, "text": text}) + "\n"
    for index, text in enumerate(random.Random(0).choices(TEXTS, k=300))
)
ARCHIVES = ["multi_label", "intensity"]


@pytest.fixture
def expected_summary(label_content, monkeypatch):
    """Writes expected.csv from one chunk, and makes later runs use many."""
    summary = label_content(CONTENT, "expected.csv", "in.jsonl", models=ModelOptions(ARCHIVES))
    monkeypatch.setattr(job, "CHUNK_ROWS", 7)
    return summary


@pytest.mark.parametrize(
    "plan, device",
    [(pipeline.Plan(5, 0), "cpu"), (pipeline.Plan(3, 2), "cpu"), (pipeline.Plan(2, 0), "cpu,cpu")],
)
def test_output_is_independent_of_groups_and_workers(expected_summary, monkeypatch, plan, device):
    monkeypatch.setattr(pipeline, "choose_plan", lambda *_: plan)
    thread_count = threading.active_count()
    summary = label_file("in.jsonl", "out.csv", FakeModelOptions(ARCHIVES, device=device))
    assert Path("out.csv").read_bytes() == Path("expected.csv").read_bytes()
    assert summary == expected_summary
    assert threading.active_count() == thread_count


class RecordingEngine(FakeEngine):
    def run(self, texts, vectors=False):
        Path(f"{self.device}.{os.getpid()}.used").touch()
        return super().run(texts)


class RecordingOptions(FakeModelOptions):
    def load_predictors(self, device):
        predictors = super().load_predictors(device)
        predictors[0]._engine.__class__ = RecordingEngine
        return predictors


def test_all_uses_one_process_for_each_gpu(expected_summary, monkeypatch):
    monkeypatch.setattr("iest_plugin.predictors.devices.count_gpus", lambda: 2)
    label_file("in.jsonl", "out.csv", RecordingOptions(ARCHIVES, device="all"))
    devices, process_ids, _ = zip(*(p.name.split(".") for p in Path().glob("*.used")), strict=True)
    assert sorted(devices) == ["cuda:0", "cuda:1"]
    assert len({*process_ids, str(os.getpid())}) == 3
    assert Path("out.csv").read_bytes() == Path("expected.csv").read_bytes()


def test_reading_stays_a_bounded_distance_ahead_of_the_model(expected_summary, monkeypatch):
    prepared, distances = [], []
    prepare_inputs, run = pipeline.HostStages.prepare_inputs, FakeEngine.run
    monkeypatch.setattr(job, "get_core_count", lambda: 1)
    monkeypatch.setattr(
        pipeline.HostStages, "prepare_inputs", lambda *a: prepared.append(1) or prepare_inputs(*a)
    )
    monkeypatch.setattr(
        FakeEngine, "run", lambda *a: distances.append(len(prepared) - len(distances)) or run(*a)
    )
    label_file("in.jsonl", "out.csv")
    assert len(distances) == 43 and max(distances) <= 3


@pytest.mark.parametrize(
    "device, row_count, core_count, expected",
    [
        ("cpu", 10**6, 2, (1, 0)),
        ("cpu", 10**6, 64, (16, 10)),
        ("cuda:0", 1000, 16, (16, 0)),
        ("cuda:0", 10**6, 16, (16, 15)),
    ],
)
def test_processes_are_for_large_inputs_on_fast_devices(device, row_count, core_count, expected):
    (spec,) = get_model_specs([FakePredictor(device=device)])
    assert pipeline.choose_plan(spec, row_count, core_count) == expected


def fail_to_load():
    print("This must not corrupt the responses.")
    raise InputError("cannot load")


def test_a_workers_exception_reaches_the_caller():
    with start_process_pool([fail_to_load], 1) as submit, pytest.raises(InputError, match="load"):
        submit(str).result()


def test_a_killed_worker_is_an_error_and_not_a_closed_pipe():
    with start_process_pool([os.getpid], 1) as submit:
        for future in [submit(os.kill, signal.SIGKILL), submit(str), submit(str)]:
            with pytest.raises(ChildProcessError, match="exited with status -9"):
                future.result()


def test_workers_skip_the_main_script_and_exit_when_it_is_killed(tmp_path):
    (tmp_path / "unguarded.py").write_text(
        "import os\n"
        "from iest_plugin.predictors.labelling.workers import start_process_pool\n"
        "print('started', flush=True)\n"
        "with start_process_pool([int, int], 1) as submit:\n"
        "    print(submit(divmod, 1).result(), flush=True)\n"
        "    os.kill(os.getpid(), 9)\n"
    )
    # The workers inherit stderr, so `run` returns only after they have exited.
    process = subprocess.run(
        [sys.executable, tmp_path / "unguarded.py"],
        capture_output=True,
        text=True,
        timeout=60,
        env={**os.environ, "PYTHONPATH": str(ROOT)},
    )
    assert (process.stdout, process.stderr) == ("started\n(0, 0)\n", "")
