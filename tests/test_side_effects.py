import pytest

from tests.paths import ROOT
from tests.subprocesses import run_python
from tests.tiny_checkpoints import write_checkpoint


@pytest.mark.parametrize("mode", ["cold", "warm"])
def test_concurrent_use_leaves_the_process_unchanged(mode, tmp_path, monkeypatch):
    monkeypatch.delenv("HF_HUB_OFFLINE")
    monkeypatch.delenv("IEST_PRECISION")
    names = ["cloze", "own_data_classifier"]
    models = [ROOT / "tests" / "released" / f"{name}.tar.gz" for name in names]
    models += [write_checkpoint(tmp_path / "checkpoint", "bert")]
    models += ["default"]
    result = run_python("-m", "tests.threaded_host", mode, tmp_path, *models)
    assert result["after"] == result["before"]
    assert all(len(set(labels)) == 1 and labels[0] for labels in result["labels"])
    assert [len(path.read_text().splitlines()) for path in tmp_path.glob("*.jsonl")] == [6] * 4
