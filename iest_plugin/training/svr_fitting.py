"""Runs the SVR stage after the network has trained, inside the same `allennlp train`."""

import json
import logging
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
import torch.distributed as dist
from allennlp.common.util import is_distributed, lazy_groups_of
from allennlp.training import GradientDescentTrainer, TrainerCallback
from allennlp.training.util import evaluate

from iest_plugin.common.atomic import write_atomically
from iest_plugin.data.batches import make_batch
from iest_plugin.modules.svr.stage import SvrStage
from iest_plugin.training.state_files import save_state
from iest_plugin.training.workers import gather_from_workers

logger = logging.getLogger(__name__)

SELECTED_FEATURES_FILE = "selected_features.json"
_BATCH_SIZE = 128


class _Row(NamedTuple):
    text: str
    emotion: int
    score: float
    vector: list[float]


@TrainerCallback.register("fit_svr")
class FitSvr(TrainerCallback):
    """Fits an `emotion_intensity`'s `svr`, if it has one, on the best epoch's network.

    Registered as `fit_svr`. The run's final metrics are those of the SVR. The network's metrics
    move to keys that start with `network_`.
    """

    def on_start(self, trainer: GradientDescentTrainer, *args: Any, **kwargs: Any) -> None:
        if stage := trainer.model.svr:
            emotions = [row["emotion"].label for row in trainer.data_loader.iter_instances()]
            stage.check_sizes(Counter(gather_from_workers(emotions)))
            stage.fitted.fill_(False)  # further training invalidates an archive's SVR

    def on_end(
        self,
        trainer: GradientDescentTrainer,
        metrics: dict[str, Any] | None = None,
        epoch: int | None = None,
        is_primary: bool = True,
        **kwargs: Any,
    ) -> None:
        stage = trainer.model.svr
        if not stage:
            return
        if metrics is None:
            logger.warning("Training stopped before the SVR was fitted; --recover finishes it.")
            return
        # Sorted, so that the fit does not depend on how the rows were sharded.
        rows = sorted(gather_from_workers(_encode_training_rows(trainer)))
        if is_primary:
            texts, emotions, scores, vectors = zip(*rows, strict=True)
            stage.fit(np.array(emotions), np.array(vectors), texts, np.array(scores))
            self._save_results(trainer.model)
        if is_distributed():
            _broadcast_stage(stage)
        _evaluate_with_svr(trainer, metrics)

    def _save_results(self, model: Any) -> None:
        directory = Path(self.serialization_dir)
        save_state(model.state_dict(), directory / "best.th")
        if selected := dict(sorted(model.selected_features.items())):
            with write_atomically(directory / SELECTED_FEATURES_FILE) as temporary_path:
                temporary_path.write_text(json.dumps(selected, indent=2) + "\n", encoding="utf-8")
            for emotion, names in selected.items():
                logger.info("Features for %s: %s", emotion, ", ".join(names))


@torch.no_grad()
def _encode_training_rows(trainer: GradientDescentTrainer) -> list[_Row]:
    model = trainer.model.eval()
    rows: list[_Row] = []
    for instances in lazy_groups_of(trainer.data_loader.iter_instances(), _BATCH_SIZE):
        batch = make_batch(instances, model.vocab, trainer.cuda_device)
        vectors = model.encode_for_emotion(batch["tokens"], batch["emotion"])
        columns = (column.tolist() for column in (batch["emotion"], batch["score"], vectors))
        rows.extend(map(_Row, batch["text"], *columns))
    return rows


def _evaluate_with_svr(trainer: GradientDescentTrainer, metrics: dict[str, Any]) -> None:
    loaders = {
        ("training",): trainer.data_loader,
        ("validation", "best_validation"): trainer._validation_data_loader,
    }
    for prefixes, loader in loaders.items():
        scores = {} if loader is None else evaluate(trainer.model, loader, trainer.cuda_device)
        final = {f"{prefix}_{name}": scores[name] for prefix in prefixes for name in scores}
        metrics.update({f"network_{key}": metrics[key] for key in final if key in metrics})
        metrics.update(final)


def _broadcast_stage(stage: SvrStage) -> None:
    states = [{name: tensor.cpu() for name, tensor in stage.state_dict().items()}]
    dist.broadcast_object_list(states)
    stage.load_state_dict(states[0])
