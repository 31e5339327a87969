import json

import pytest

from tests.paths import CONFIGS
from tests.tiny import EMBEDDER, INDEXER


@pytest.mark.parametrize(
    "key, name",
    [
        ("dataset_reader.tokenizer", "pretrained_transformer"),
        (INDEXER, "pretrained_transformer"),
        (INDEXER, "pretrained_transformer_mismatched"),
        (EMBEDDER, "pretrained_transformer"),
        (EMBEDDER, "pretrained_transformer_mismatched"),
    ],
)
def test_stock_transformer_component_names_its_replacement(
    key, name, tiny_transformer, run_failing_command, tmp_path
):
    overrides = json.dumps({key: {"type": name, "model_name": str(tiny_transformer)}})
    error = run_failing_command(
        "train", CONFIGS / "smoke.jsonnet", "-s", tmp_path / "run", "-o", overrides
    )
    assert f"{name} does not work" in error and "transformer_encoder" in error


def test_push_to_hf_names_its_replacement(run_failing_command, tmp_path):
    assert "allennlp export" in run_failing_command("push-to-hf", "-n", "name", "-s", tmp_path)
