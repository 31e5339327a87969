"""Saves a model that was built in code as the directory of a finished run."""

from pathlib import Path
from typing import Any

import torch
from allennlp.common import Params
from allennlp.common.meta import META_NAME, Meta
from allennlp.models import Model, archival


def save_archive_directory(
    model: Model, reader_config: dict[str, Any], model_config: dict[str, Any], directory: Path
) -> None:
    """`directory` must already hold the model's assets."""
    config = {
        "dataset_reader": reader_config,
        "model": model_config,
        "data_loader": {"batch_sampler": {"type": "tweet_batches", "batch_size": 64}},
    }
    Params(config).to_file(directory / archival.CONFIG_NAME)
    Meta.new().to_file(directory / META_NAME)
    model.vocab.save_to_files(str(directory / "vocabulary"))
    # A shared module is one tensor under several names, which torch stores once.
    torch.save(model.cpu().state_dict(), directory / "best.th")
