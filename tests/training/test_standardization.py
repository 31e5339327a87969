import json

import numpy as np
import pytest

import iest_plugin

PRICES = {"cheap": -3000.5, "fair": 2000.5, "dear": 9000.5}


def write_regressor_config(directory, prices):
    rows = [f"a {word} hotel,{price}" for word, price in prices.items()] * 8
    (directory / "prices.csv").write_text("\n".join(["text,label", *rows]))
    config = {
        "train_data_path": str(directory / "prices.csv"),
        "dataset_reader": {"type": "table", "numeric": True},
        "model": {
            "type": "emotion_intensity",
            "bounded": False,
            "text_field_embedder": {"token_embedders": {"tokens": {"embedding_dim": 8}}},
        },
        "data_loader": {"batch_size": 3},
        "trainer": {
            "num_epochs": 12,
            "optimizer": {"type": "adam", "lr": 0.05},
            "callbacks": [{"type": "standardize_scores"}],
        },
    }
    (directory / "config.json").write_text(json.dumps(config))
    return directory / "config.json"


def test_an_unbounded_model_learns_scores_in_their_own_units(train, tmp_path):
    predictor = iest_plugin.load(train(write_regressor_config(tmp_path, PRICES)), device="cpu")
    prices = list(PRICES.values())
    assert predictor.model.score_mean.item() == pytest.approx(np.mean(prices))
    assert predictor.model.score_deviation.item() == pytest.approx(np.std(prices))
    scores = predictor.run([f"a {word} hotel" for word in PRICES]).scores
    assert scores[:, 0] == pytest.approx(prices, abs=300)


def test_constant_scores_are_rejected(run_failing_command, tmp_path):
    config = write_regressor_config(tmp_path, {"cheap": 2.5, "dear": 2.5})
    assert "every training score is 2.5" in run_failing_command(
        "train", config, "-s", tmp_path / "run"
    )
