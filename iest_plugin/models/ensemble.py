import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch
from allennlp.common import Params
from allennlp.common.checks import ConfigurationError
from allennlp.common.params import remove_keys_from_params
from allennlp.data import DatasetReader, Vocabulary
from allennlp.models import Model

from iest_plugin.common.assets import ASSETS_DIRECTORY, is_restoring
from iest_plugin.common.errors import InputError
from iest_plugin.data.batches import make_batch, make_instances
from iest_plugin.models.base import EmotionModel
from iest_plugin.models.foreign import adapt_model
from iest_plugin.modules.feature_cache import enable_feature_cache
from iest_plugin.modules.pretrained_network import share_features
from iest_plugin.modules.pretrained_weights import PretrainedWeights


class Member(NamedTuple):
    name: str
    model: EmotionModel
    reader: DatasetReader
    reader_config: dict[str, Any]


def get_member_directory(serialization_dir: str, index: int) -> Path:
    """Return the directory of a member's vocabulary and assets in an ensemble's archive."""
    return Path(serialization_dir, ASSETS_DIRECTORY, "members", str(index))


@Model.register("emotion_ensemble", constructor="from_configs")
class EmotionEnsemble(EmotionModel):
    """The mean of its members' scores, matched by label name. Registered as `emotion_ensemble`.

    Each member tokenizes the raw text itself, so members may differ in everything but
    their labels. `allennlp ensemble` builds it; it is not trained.
    """

    default_predictor = "emotion_ensemble"

    def __init__(self, vocab: Vocabulary, members: Sequence[Member], **kwargs: Any) -> None:
        first_task = members[0].model.task
        super().__init__(vocab, type(first_task), **kwargs)
        for member in members:
            task = member.model.task
            if (task.name, set(task.labels)) != (first_task.name, set(self.labels)):
                raise InputError(
                    f"cannot average {_describe_member(members[0])} "
                    f"with {_describe_member(member)}: "
                    "members must be of one kind of task and have the same labels"
                )
        self.members: Any = torch.nn.ModuleList(member.model for member in members)
        self._readers = [member.reader for member in members]
        self._columns = [[m.model.labels.index(label) for label in self.labels] for m in members]
        # Members that would build the same batch reuse the first such member's batch.
        inputs = [_get_input_signature(member) for member in members]
        self._batch_sources = [inputs.index(signature) for signature in inputs]
        languages = {member.model.language for member in members}
        self.language = languages.pop() if len(languages) == 1 else None
        self._merge_tasks()
        self.register_load_state_dict_post_hook(_merge_tasks_after_load)

    @classmethod
    def from_configs(
        cls,
        vocab: Vocabulary,
        members: list[dict[str, Any]],
        shared: list[list[str]],
        serialization_dir: str,
    ) -> "EmotionEnsemble":
        """`shared` lists groups of module paths that hold the same frozen weights."""
        if not is_restoring():
            raise ConfigurationError("an ensemble is made by `allennlp ensemble`, not trained")
        built = []
        for index, member in enumerate(members):
            directory = get_member_directory(serialization_dir, index)
            config = Params(member).duplicate()
            reader_config = config["dataset_reader"].duplicate().as_dict(quiet=True)
            reader = DatasetReader.from_params(
                config["dataset_reader"], serialization_dir=directory
            )
            remove_keys_from_params(config["model"])
            model = Model.from_params(
                config["model"],
                vocab=Vocabulary.from_files(directory / "vocabulary"),
                serialization_dir=directory,
            )
            built.append(Member(member["name"], adapt_model(model), reader, reader_config))
        ensemble = cls(vocab, built)
        for first, *others in shared:
            for path in others:
                ensemble.set_submodule(path, ensemble.get_submodule(first))
        return ensemble

    def forward(self, text: list[str], **fields: Any) -> dict[str, torch.Tensor]:
        targets = {name: fields[name] for name in self.task.target_fields if name in fields}
        device, score_key = next(self.parameters()).device, self.task.score_key
        batches: dict[int, dict[str, Any]] = {}
        member_outputs = []
        with share_features(), enable_feature_cache(bool(targets)):
            for member, source in zip(self.members, self._batch_sources, strict=True):
                if source not in batches:
                    instances = make_instances(self._readers[source], text)
                    batches[source] = make_batch(instances, member.vocab, device)
                member_outputs.append(member(**batches[source]))
        aligned = zip(member_outputs, self._columns, strict=True)
        # Shape: (batch, members, labels)
        by_member = torch.stack([output[score_key][:, columns] for output, columns in aligned], 1)
        mean = by_member.mean(1)
        outputs = {score_key: mean, "by_member": by_member, "vector": member_outputs[0]["vector"]}
        if flags := [out["truncated"].to(device) for out in member_outputs if "truncated" in out]:
            outputs["truncated"] = torch.stack(flags).any(0)
        if targets:
            outputs["loss"] = self.task.compute_loss(self.task.invert_activation(mean), targets)
            self.record_scores(mean, targets)
        return outputs

    def _merge_tasks(self) -> None:
        tasks = [member.task for member in self.members]
        self.task = tasks[0].merge(tasks)

    def extend_embedder_vocab(self, embedding_sources_mapping: Any = None) -> None:
        """Members keep the vocabularies that they were trained with."""


def _merge_tasks_after_load(ensemble: EmotionEnsemble, incompatible_keys: Any) -> None:
    """The members' thresholds are known only once their weights are loaded."""
    ensemble._merge_tasks()


def share_frozen_weights(model: Model, seen: dict[str, PretrainedWeights]) -> None:
    """Replace each frozen module of `model` with its equal in `seen`, or add it to `seen`."""
    for path, module in find_frozen_modules(model).items():
        model.set_submodule(path, seen.setdefault(module.compute_fingerprint(), module))


def find_frozen_modules(model: Model) -> dict[str, PretrainedWeights]:
    modules = model.named_modules(remove_duplicate=False)
    return {path: m for path, m in modules if isinstance(m, PretrainedWeights) and m.frozen}


def _get_input_signature(member: Member) -> Any:
    vocab = member.model.vocab
    namespaces = sorted(vocab.get_namespaces() - {"labels"})
    words = [vocab.get_token_to_index_vocabulary(namespace) for namespace in namespaces]
    # A path in the config may have held other content when another member was trained.
    assets = Path(member.reader.serialization_dir or "", ASSETS_DIRECTORY)
    stored = sorted(path.read_bytes() for path in assets.glob("*/*") if path.is_file())
    return json.dumps(member.reader_config, sort_keys=True), words, stored


def _describe_member(member: Member) -> str:
    return f"{member.name} ({member.model.task.name} of {', '.join(sorted(member.model.labels))})"
