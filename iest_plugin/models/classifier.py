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
from iest_plugin.modules.heads import Head, LinearHead
from iest_plugin.modules.lstm.packed_bilstm import PackedBiLstm
from iest_plugin.tasks import PROBS, Calibration


@Model.register("emotion_classifier")
class EmotionClassifier(EmotionModel, EncoderStack):
    """Embeds, encodes, pools and classifies a text. Registered as `emotion_classifier`.

    Each component receives its input size, so a config states none.

    # Parameters

    text_field_embedder : Returns one vector for each token.
    seq2seq_encoder : Contextual encoder over the token embeddings; None skips it.
    pos_dim : The size of the part-of-speech embeddings that are concatenated to the encoder's
        output. A value above 0 requires the reader's `pos_tagger`.
    seq2vec_encoder : Pools the tokens; by default `max_pool`.
    feedforward : Hidden layers, with their own dropout.
    head : Computes the logits; by default `linear`.
    embedding_dropout, pooled_dropout : Dropout rates after the embedder and after pooling.
    """

    temperature: torch.Tensor

    def __init__(
        self,
        vocab: Vocabulary,
        text_field_embedder: TextFieldEmbedder,
        seq2seq_encoder: Lazy[Seq2SeqEncoder] | None = None,
        pos_dim: int = 0,
        seq2vec_encoder: Lazy[Seq2VecEncoder] | None = None,
        feedforward: Lazy[FeedForward] | None = None,
        head: Lazy[Head] | None = None,
        embedding_dropout: float = 0.0,
        pooled_dropout: float = 0.0,
        initializer: InitializerApplicator | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(vocab, **kwargs)
        self.embedder = text_field_embedder
        self.build_stack(
            text_field_embedder.get_output_dim(),
            seq2seq_encoder,
            seq2vec_encoder,
            pooled_dropout,
            feedforward,
            tag_count=vocab.get_vocab_size("pos") if pos_dim else 0,
            tag_dim=pos_dim,
        )
        head = head or Lazy(LinearHead)
        self.head = head.construct(input_dim=self.hidden_dim, labels=self.labels)
        self.embedding_dropout = torch.nn.Dropout(embedding_dropout)
        self.register_buffer("temperature", torch.ones(()))
        if initializer:
            initializer(self)

    def forward(
        self,
        tokens: TextFieldTensors,
        label: torch.Tensor | None = None,
        pos_tags: torch.Tensor | None = None,
        text: list[str] | None = None,
    ) -> dict[str, torch.Tensor]:
        mask = get_text_field_mask(tokens)
        # Fetched before the embedder fills a GPU's queue, so that packing need not wait for it.
        encoder_mask = mask.cpu() if isinstance(self.encoder, PackedBiLstm) else mask
        with enable_feature_cache(label is not None):
            # Shape: (batch, tokens, embedding dim)
            states = self.embedding_dropout(self.embedder(tokens))
        if self.pos and pos_tags is None:
            raise ConfigurationError("pos_dim needs dataset_reader.pos_tagger")
        vector, hidden = self.run_stack(states, mask, pos_tags, encoder_mask)
        # Shape: (batch, labels)
        logits = self.head(hidden, **get_text_flags(tokens, "prompted"))
        probs = self.task.activate_tensor(logits / self.temperature)
        outputs = {"logits": logits, PROBS: probs, "vector": vector}
        if label is not None:
            outputs["loss"] = self.task.compute_loss(logits, {"label": label})
            self.record_scores(probs, {"label": label})
        return {**outputs, **get_text_flags(tokens, "truncated")}

    def set_calibration(self, calibration: Calibration) -> None:
        self.temperature.fill_(1 / calibration.scale[0])
