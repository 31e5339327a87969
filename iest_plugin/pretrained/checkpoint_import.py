"""Converts a Hugging Face sequence classification checkpoint to a `sequence_classifier`."""

from pathlib import Path
from typing import Any

from allennlp.data import Vocabulary

from iest_plugin.common.errors import InputError
from iest_plugin.common.hub import from_pretrained
from iest_plugin.models.archive_directory import save_archive_directory
from iest_plugin.models.sequence_classifier import SequenceClassifier
from iest_plugin.tasks import TASKS, MultiLabelTask, SingleLabelTask, Task


def import_checkpoint(name: str, directory: Path) -> None:
    """Write the checkpoint `name` into `directory` as an archive directory."""
    from transformers import AutoConfig

    config = from_pretrained(AutoConfig, name)
    labels = [str(config.id2label[index]) for index in range(config.num_labels)]
    if len(set(labels)) < len(labels):
        raise InputError(f"the id2label of {name} repeats a label: {', '.join(labels)}")
    vocab = Vocabulary()
    vocab.add_tokens_to_namespace(labels, "labels")
    task = _get_task_type(config)
    settings: dict[str, Any] = {"model_name": name, "task": task.name, "normalize": False}
    model = SequenceClassifier(vocab, **settings, serialization_dir=str(directory))
    if untrained_keys := model.network.model.untrained_keys:
        raise InputError(
            f"{name} has no trained classification head (it lacks {untrained_keys[0]}). To train "
            "one, name it as the encoder in own_data.jsonnet"
        )
    reader_config = {"type": "table", "token_indexers": {}, **task.table_settings}
    model_config = {"type": "sequence_classifier", **settings}
    save_archive_directory(model, reader_config, model_config, directory)


def _get_task_type(config: Any) -> type[Task]:
    """Choose the activation as `transformers.pipeline` does."""
    task = next((t for t in TASKS.values() if t.problem_type == config.problem_type), None)
    if task in (None, SingleLabelTask):
        return MultiLabelTask if config.num_labels == 1 else SingleLabelTask
    assert task is not None
    return task
