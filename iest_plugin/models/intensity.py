import warnings
from typing import Any

import torch
from allennlp.common import Lazy
from allennlp.common.checks import ConfigurationError
from allennlp.data import TextFieldTensors, Vocabulary
from allennlp.models import Model
from allennlp.modules import FeedForward, Seq2SeqEncoder, Seq2VecEncoder, TextFieldEmbedder
from allennlp.nn import InitializerApplicator
from allennlp.nn.util import get_text_field_mask

from iest_plugin.models.base import EmotionModel, get_text_flags
from iest_plugin.modules.encoder_stack import EncoderStack
from iest_plugin.modules.feature_cache import enable_feature_cache
from iest_plugin.modules.svr.stage import SvrStage
from iest_plugin.tasks import INTENSITY, RegressionTask

_UNFITTED = (
    "the SVR was never fitted, so the network predicts alone: "
    "training was interrupted, or trainer.callbacks lacks fit_svr"
)


@Model.register("emotion_intensity")
class EmotionIntensity(EmotionModel):
    """Scores every emotion of a text, and learns from the one that a row is labelled for.

    Registered as `emotion_intensity`. Each component receives its input size, so a config states
    none.

    # Parameters

    text_field_embedder : Returns one vector for each token.
    seq2seq_encoder : Contextual encoder over the token embeddings; None skips it.
    seq2vec_encoder : Pools the tokens; by default `max_pool`.
    feedforward : Hidden layers, with their own dropout.
    per_emotion : Give each emotion its own copy of those three components.
    svr : Replaces the output layer once the trainer callback `fit_svr` has fitted it. It requires
        the reader's `keep_text`.
    bounded : Scores lie between 0 and 1. If false, the output is linear, and the trainer callback
        `standardize_scores` sets its mean and standard deviation.
    embedding_dropout, pooled_dropout : Dropout rates after the embedder and after pooling.
    """

    score_mean: torch.Tensor
    score_deviation: torch.Tensor

    def __init__(
        self,
        vocab: Vocabulary,
        text_field_embedder: TextFieldEmbedder,
        seq2seq_encoder: Lazy[Seq2SeqEncoder] | None = None,
        seq2vec_encoder: Lazy[Seq2VecEncoder] | None = None,
        feedforward: Lazy[FeedForward] | None = None,
        per_emotion: bool = False,
        svr: Lazy[SvrStage] | None = None,
        bounded: bool = True,
        embedding_dropout: float = 0.0,
        pooled_dropout: float = 0.0,
        initializer: InitializerApplicator | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(vocab, RegressionTask, **kwargs)
        self.embedder = text_field_embedder
        self.embedding_dropout = torch.nn.Dropout(embedding_dropout)
        dim = text_field_embedder.get_output_dim()
        stacks = [EncoderStack() for _ in range(len(self.labels) if per_emotion else 1)]
        for stack in stacks:
            stack.build_stack(dim, seq2seq_encoder, seq2vec_encoder, pooled_dropout, feedforward)
        self.networks: Any = torch.nn.ModuleList(stacks)
        self.output = torch.nn.Linear(stacks[0].hidden_dim, len(self.labels))
        self.svr = svr and svr.construct(labels=self.labels, vector_dim=self.output.in_features)
        self.bounded = bounded
        self.register_buffer("score_mean", torch.zeros(()))
        self.register_buffer("score_deviation", torch.ones(()))
        if initializer:
            initializer(self)

    @property
    def selected_features(self) -> dict[str, list[str]]:
        """The lexicon features that each emotion's SVR reads, if there are any."""
        return self.svr.selected_features if self.svr else {}

    def forward(
        self,
        tokens: TextFieldTensors,
        emotion: torch.Tensor | None = None,
        score: torch.Tensor | None = None,
        text: list[str] | None = None,
    ) -> dict[str, torch.Tensor]:
        if self.svr and text is None:
            raise ConfigurationError("model.svr needs dataset_reader.keep_text")
        if self.svr and score is None and not self.svr.fitted:
            warnings.warn(_UNFITTED, stacklevel=1)
        with enable_feature_cache(score is not None):
            # Shape: (batch, networks, vector dim)
            vectors = self._encode_tokens(tokens, emotion if self.training else None)
        # Shape: (batch, labels)
        if self.svr and text is not None and self.svr.fitted and not self.training:
            intensity = self.svr(vectors.expand(-1, len(self.labels), -1), text)
            intensity = intensity.clamp(0, 1) if self.bounded else intensity
        else:
            raw = (vectors * self.output.weight).sum(2) + self.output.bias
            intensity = raw.sigmoid() if self.bounded else self._unstandardize_scores(raw)
        outputs = {INTENSITY: intensity, "vector": vectors.flatten(1)}
        if emotion is not None and score is not None:
            targets = {"emotion": emotion, "score": score}
            outputs["loss"] = self.task.compute_loss(intensity, targets) / self.score_deviation**2
            self.record_scores(intensity, targets)
        return {**outputs, **get_text_flags(tokens, "truncated")}

    def encode_for_emotion(self, tokens: TextFieldTensors, emotion: torch.Tensor) -> torch.Tensor:
        """Each row's top hidden layer for its own emotion. Shape: (batch, vector dim)"""
        return self._encode_tokens(tokens, emotion).sum(1)

    def set_score_distribution(self, mean: float, deviation: float) -> None:
        self.score_mean.fill_(mean)
        self.score_deviation.fill_(deviation)

    def _unstandardize_scores(self, standardized: torch.Tensor) -> torch.Tensor:
        return standardized * self.score_deviation + self.score_mean

    def _encode_tokens(
        self, tokens: TextFieldTensors, emotion: torch.Tensor | None
    ) -> torch.Tensor:
        """Given `emotion`, a row skips the other emotions' networks and gets zeros for them."""
        mask = get_text_field_mask(tokens)
        # Shape: (batch, tokens, embedding dim)
        states = self.embedding_dropout(self.embedder(tokens))
        if emotion is None or len(self.networks) == 1:
            return torch.stack([stack.run_stack(states, mask)[1] for stack in self.networks], 1)
        vectors = states.new_zeros(len(states), len(self.networks), self.output.in_features)
        for index, stack in enumerate(self.networks):
            row_mask = emotion == index
            # Distributed training requires a gradient for every weight, so every network runs.
            rows = row_mask.nonzero()[:, 0] if row_mask.any() else emotion.new_zeros(1)
            hidden = stack.run_stack(states[rows], mask[rows])[1]
            vectors[rows, index] = hidden * row_mask[rows, None]
        return vectors
