"""The model behind `own_data`, the default model and imported Hugging Face checkpoints."""

from dataclasses import replace
from typing import Any

import torch
from allennlp.common.checks import ConfigurationError
from allennlp.data import Vocabulary
from allennlp.models import Model

from iest_plugin.common.assets import get_or_create_asset, is_restoring
from iest_plugin.common.hub import DEFAULT_ENCODER
from iest_plugin.models.base import EmotionModel
from iest_plugin.modules.transformer.sequence_network import SequenceNetwork
from iest_plugin.tasks import TASKS, Calibration, IntensityCurve, MultiLabelTask
from iest_plugin.tasks.multi_label import DEFAULT_THRESHOLD
from iest_plugin.text.subword_tokenizer import SubwordBatch, SubwordTokenizer
from iest_plugin.text.tokenizer_files import get_initial_subwords, write_tokenizer_files


@Model.register("sequence_classifier")
class SequenceClassifier(EmotionModel):
    """A tokenizer file on the raw text, an encoder, and that family's standard head.

    Registered as `sequence_classifier`. Its reader needs `token_indexers: {}`.

    # Parameters

    model_name : A Hugging Face encoder's name or directory.
    task : `single_label`, `multi_label` or `regression`. The `table` reader sets it from the data.
    normalize : Add the post normaliser to the tokenizer, and a token for each emoji.
    dropout, frozen_share, sample_gradients : As for `transformer_encoder`.
    language : `en` makes the predictor skip a text with no words or in another language.
    intensity_curve : `[slope, intercept]`. A multi-label model then also reports the intensity
        `sigmoid(slope * logit + intercept)` for each label.
    """

    scale: torch.Tensor
    offset: torch.Tensor
    thresholds: torch.Tensor

    def __init__(
        self,
        vocab: Vocabulary,
        model_name: str = DEFAULT_ENCODER,
        task: str = "single_label",
        normalize: bool = True,
        dropout: float | None = None,
        frozen_share: float = 0.0,
        sample_gradients: bool = False,
        language: str | None = None,
        intensity_curve: list[float] | None = None,
        serialization_dir: str | None = None,
        **kwargs: Any,
    ) -> None:
        if task not in TASKS:
            raise ConfigurationError(f"task is {task!r}; expected one of {', '.join(TASKS)}")
        if language not in (None, "en"):
            raise ConfigurationError(f"language is {language!r}; expected 'en' or null")
        if intensity_curve and (task != MultiLabelTask.name or len(intensity_curve) != 2):
            raise ConfigurationError("intensity_curve is [slope, intercept], for task multi_label")
        super().__init__(vocab, TASKS[task], serialization_dir=serialization_dir, **kwargs)
        self.language = language
        self._intensity_curve = IntensityCurve(*intensity_curve) if intensity_curve else None
        with get_or_create_asset(
            serialization_dir,
            "tokenizer",
            [model_name, normalize],
            lambda directory: write_tokenizer_files(model_name, directory, normalize),
        ) as directory:
            self.tokenizer = SubwordTokenizer(directory)
        self.network = SequenceNetwork(
            model_name,
            False,
            serialization_dir,
            frozen_share,
            sample_gradients,
            dropout,
            config_overrides={"id2label": dict(enumerate(self.labels))},
        )
        self._add_token_embeddings()
        # Scores are activate(logits * scale + offset).
        self.register_buffer("scale", torch.ones(len(self.labels)))
        self.register_buffer("offset", torch.zeros(len(self.labels)))
        self.register_buffer("thresholds", torch.full((len(self.labels),), DEFAULT_THRESHOLD))
        self._update_task()
        self.register_load_state_dict_post_hook(_update_task_after_load)

    def forward(self, text: list[str], **targets: torch.Tensor) -> dict[str, torch.Tensor]:
        outputs = self.score_subwords(self.tokenizer.encode(text))
        logits, scores = outputs["logits"], outputs[self.task.score_key]
        if targets:
            self.task.check_target_fields(targets)
            self.record_scores(scores, targets)
            outputs["loss"] = self.task.compute_uncalibrated_loss(
                logits, targets, self.scale, self.offset
            )
        return outputs

    def score_subwords(self, subwords: SubwordBatch) -> dict[str, torch.Tensor]:
        """Return the outputs of `forward` for tokenized texts, in any order of length."""
        # Shape: (batch, labels)
        logits, vectors = self.network.classify(subwords)
        return {
            "logits": logits,
            self.task.score_key: self.task.activate_tensor(logits * self.scale + self.offset),
            "vector": vectors,
            "truncated": torch.from_numpy(subwords.truncated),
        }

    def set_calibration(self, calibration: Calibration) -> None:
        for name, values in calibration._asdict().items():
            if values is not None:
                self.get_buffer(name).copy_(torch.from_numpy(values))
        self._update_task()

    def set_score_distribution(self, mean: float, deviation: float) -> None:
        self.scale.fill_(deviation)
        self.offset.fill_(mean)

    def _update_task(self) -> None:
        if isinstance(self.task, MultiLabelTask):
            thresholds = tuple(self.thresholds.tolist())
            self.task = replace(
                self.task, thresholds=thresholds, intensity_curve=self._intensity_curve
            )

    @torch.no_grad()
    def _add_token_embeddings(self) -> None:
        """Extend the embedding table with the added tokens, each initialised from its name."""
        backend, embeddings = self.tokenizer.backend, self.network.model.get_input_embeddings()
        pretrained = embeddings.weight
        added_ids = range(len(pretrained), backend.get_vocab_size())
        if not added_ids:
            return
        if is_restoring():
            added = pretrained.new_empty(len(added_ids), pretrained.size(1))
        else:
            subwords = get_initial_subwords(backend, self.tokenizer.config, added_ids)
            added = torch.stack([pretrained[ids].mean(0) for ids in subwords])
        embeddings.weight = torch.nn.Parameter(
            torch.cat([pretrained, added]), pretrained.requires_grad
        )
        embeddings.num_embeddings = self.network.model.config.vocab_size = added_ids.stop


def _update_task_after_load(model: SequenceClassifier, incompatible_keys: Any) -> None:
    model._update_task()
