"""Out-of-fold predictions, and the rows whose gold labels contradict them most."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from iest_plugin.data.splits import get_positive_labels
from iest_plugin.formats.examples import Example
from iest_plugin.formats.tables.writing import write_csv
from iest_plugin.modules.feature_cache import enable_feature_cache
from iest_plugin.predictors.loading import load
from iest_plugin.tasks import Task

PREDICTIONS_FILE = "predictions.csv"
SUSPECTS_FILE = "suspects.csv"

# The suspects are at most this fraction of the rows, or this number for a small file.
_SUSPECT_FRACTION = 0.05
_MIN_SUSPECT_LIMIT = 20


class Prediction(NamedTuple):
    example: Example
    fold: int
    loss: float
    matches_gold: bool
    # The values of the output columns of `allennlp label`, by name.
    outputs: dict[str, Any]


def predict_fold(fold: int, examples: list[Example], runs: Sequence[Path]) -> list[Prediction]:
    """Score the rows of `fold` with the mean of `runs`, which were trained without them."""
    archives = [run / "model.tar.gz" for run in runs]
    predictor = load(archives if len(archives) > 1 else archives[0])
    with enable_feature_cache():
        scores = predictor.run([example.text for example in examples]).scores
    task = predictor.task
    columns = {column.name: values for column, values in task.build_columns(scores).items()}
    losses, results = _compute_row_losses(task, scores, examples), task.decode(scores)
    return [
        Prediction(
            example,
            fold,
            losses[index],
            _matches_gold(results[index], example),
            {name: _round_value(values[index]) for name, values in columns.items()},
        )
        for index, example in enumerate(examples)
    ]


def write_predictions(predictions: list[Prediction], directory: Path) -> int:
    """Write every prediction in file order, and the suspects by loss. Return the suspect count."""
    predictions = sorted(predictions, key=lambda row: (row.example.path, row.example.line))
    limit = max(_MIN_SUSPECT_LIMIT, round(_SUSPECT_FRACTION * len(predictions)))
    mismatches = [prediction for prediction in predictions if not prediction.matches_gold]
    suspects = sorted(mismatches, key=lambda prediction: -prediction.loss)[:limit]
    columns = list(_build_record(predictions[0]))
    for name, rows in ((PREDICTIONS_FILE, predictions), (SUSPECTS_FILE, suspects)):
        records = map(_build_record, rows)
        write_csv(directory / name, columns, ([*map(record.get, columns)] for record in records))
    return len(suspects)


def _compute_row_losses(task: Task, scores: np.ndarray, examples: list[Example]) -> list[float]:
    import torch

    logits = task.invert_activation(torch.from_numpy(scores).double())
    targets = {
        name: torch.from_numpy(array) for name, array in task.encode_targets(examples).items()
    }
    return [
        task.compute_loss(
            logits[index, None], {name: values[index, None] for name, values in targets.items()}
        ).item()
        for index in range(len(examples))
    ]


def _matches_gold(result: dict[str, Any], example: Example) -> bool:
    """A result without labels, which is a regressor's, never matches exactly."""
    predicted = set(result.get("labels") or [result.get("label")])
    gold = set(get_positive_labels(example))
    return predicted == gold or (not gold and result.get("labels") == [])


def _build_record(prediction: Prediction) -> dict[str, Any]:
    example = prediction.example
    gold = example.label if example.targets is None else get_positive_labels(example)
    return {
        "file": Path(example.path).name,
        "line": example.line,
        "fold": prediction.fold,
        "text": example.text,
        "label": gold,
        **({} if example.score is None else {"score": example.score}),
        "loss": _round_value(prediction.loss),
        **prediction.outputs,
    }


def _round_value(value: Any) -> Any:
    return round(float(value), 6) if isinstance(value, (float, np.floating)) else value
