"""`own_data`'s defaults for small and skewed data."""

import json

import pytest
import torch
from torch.nn.functional import cross_entropy

import iest_plugin
from iest_plugin.tasks import SingleLabelTask


def test_the_loss_adds_the_log_prior_to_the_logits():
    logits, gold = torch.tensor([[0.5, -1.0, 2.0], [0.0, 1.0, 0.3]]), torch.tensor([0, 2])
    task = SingleLabelTask(("a", "b", "c"))
    skewed = task.adjust_for_imbalance({"a": 80, "b": 15, "c": 5}, 0.5)
    expected = cross_entropy(logits + 0.5 * torch.tensor([0.8, 0.15, 0.05]).log(), gold)
    torch.testing.assert_close(skewed.compute_loss(logits, {"label": gold}), expected)
    balanced = task.adjust_for_imbalance(dict.fromkeys("abc", 7), 1)
    assert balanced.compute_loss(logits, {"label": gold}) == cross_entropy(logits, gold)


@pytest.mark.parametrize("strength, expected", [(0, 0.1), (1, 0.5)])
def test_an_uninformative_text_gets_a_uniform_prior(strength, expected, train, tmp_path):
    (tmp_path / "a.csv").write_text("text,label\n" + "same,joy\n" * 36 + "same,anger\n" * 4)
    overrides = {
        "dataset_reader.type": "table",
        "dataset_reader.holdout": 0,
        "train_data_path": str(tmp_path / "a.csv"),
        "validation_data_path": None,
        "data_loader.batch_sampler.min_batches": 100,
        "data_loader.batch_sampler.max_passes": 60,
        "trainer.num_epochs": 1,
        "trainer.callbacks": [{"type": "balance_classes", "strength": strength}],
    }
    (result,) = iest_plugin.load(train("smoke", overrides)).predict("same")
    assert result["probs"]["anger"] == pytest.approx(expected, abs=0.07)


@pytest.mark.parametrize("min_selection_rows, best_epoch", [(121, 1), (120, 0)])
def test_only_enough_validation_rows_select_the_epoch(min_selection_rows, best_epoch, train):
    last_epoch = {"type": "keep_last_epoch", "min_selection_rows": min_selection_rows}
    overrides = {
        "trainer.num_epochs": 2,
        "trainer.validation_metric": "+loss",
        "trainer.callbacks": [{"type": "calibrate"}, last_epoch],
    }
    metrics = json.loads((train("smoke", overrides).parent / "metrics.json").read_text())
    assert metrics["best_epoch"] == best_epoch


def test_the_run_reports_the_calibration_of_its_archive(smoke_archive, allennlp, capsys):
    metrics = json.loads((smoke_archive.parent / "metrics.json").read_text())
    capsys.readouterr()
    allennlp("evaluate", smoke_archive, "fixtures/iest/trial.csv")
    expected = json.loads(capsys.readouterr().out)["calibration_error"]
    assert metrics["calibrated_validation_calibration_error"] == pytest.approx(expected, abs=1e-4)
