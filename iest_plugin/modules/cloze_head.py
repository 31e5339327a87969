import logging
from typing import Any

import torch
from allennlp.common.checks import ConfigurationError

from iest_plugin.common.assets import is_restoring
from iest_plugin.common.errors import InputError
from iest_plugin.common.hub import DEFAULT_ENCODER, from_pretrained
from iest_plugin.modules.heads import Head
from iest_plugin.text.emotion_words import (
    EMOTION_WORDS,
    PLAIN_PROMPT,
    PROMPT_OFFSETS,
    TRIGGER_OFFSETS,
)
from iest_plugin.text.word_subwords import SubwordEncoder

logger = logging.getLogger(__name__)


@Head.register("cloze")
class ClozeHead(Head):
    """Scores labels by a masked language model's logits at the trigger. Registered as `cloze`.

    A label's logit is the log-sum-exp of its words' logits, plus an offset that compensates for
    the words' frequency. There is one offset for real triggers and one for prompted ones.
    It needs `read: "trigger"` in the indexer.

    # Parameters

    model_name : The embedder's encoder, whose checkpoint must include its language model head.
    words : A few words for each label. By default an emotion has a built-in list, and any
        other label has its name.
    prompt : The same as the indexer's.
    """

    def __init__(
        self,
        input_dim: int,
        labels: list[str],
        model_name: str = DEFAULT_ENCODER,
        words: dict[str, list[str]] | None = None,
        serialization_dir: str | None = None,
        prompt: str = PLAIN_PROMPT,
    ) -> None:
        super().__init__()
        if unknown := sorted(set(words or {}) - set(labels)):
            raise ConfigurationError(f"words names labels that are not in the data: {unknown}")
        subword_encoder = SubwordEncoder(model_name, serialization_dir)
        words_by_label = {**EMOTION_WORDS, **(words or {})}
        ids = [
            _get_subword_ids(subword_encoder, label, words_by_label.get(label, [label]))
            for label in labels
        ]
        self._subword_counts = [len(label_ids) for label_ids in ids]
        self.transform = torch.nn.Linear(input_dim, input_dim)
        self.norm = torch.nn.LayerNorm(input_dim)
        self.decoder = torch.nn.Linear(input_dim, sum(self._subword_counts))
        self.offsets = torch.nn.Parameter(torch.zeros(2, len(labels)))
        if not is_restoring():
            self._copy_language_model_head(model_name, [i for label_ids in ids for i in label_ids])
            if model_name == DEFAULT_ENCODER and not words and set(labels) <= set(EMOTION_WORDS):
                prompted = PROMPT_OFFSETS.get(prompt, [0.0] * len(EMOTION_WORDS))
                columns = [list(EMOTION_WORDS).index(label) for label in labels]
                self.offsets.data = torch.tensor([TRIGGER_OFFSETS, prompted])[:, columns]

    def forward(self, vector: torch.Tensor, prompted: torch.Tensor | None = None) -> torch.Tensor:
        if prompted is None:
            raise ConfigurationError("the cloze head needs the indexer transformer_pieces")
        # Shape: (batch, words)
        word_logits = self.decoder(self.norm(torch.nn.functional.gelu(self.transform(vector))))
        # Shape: (batch, labels)
        label_logits = torch.stack(
            [part.logsumexp(1) for part in word_logits.split(self._subword_counts, 1)], 1
        )
        return label_logits + self.offsets[prompted.long()]

    def _copy_language_model_head(self, model_name: str, ids: list[int]) -> None:
        from transformers import AutoModelForMaskedLM

        model, loading_info = from_pretrained(
            AutoModelForMaskedLM, model_name, output_loading_info=True
        )
        decoder = model.get_output_embeddings()
        transform, norm = _find_transform_and_norm(model)
        if loading_info["missing_keys"] or transform is None or norm is None:
            raise InputError(
                f"{model_name} has no BERT-style language model head, which the cloze head needs; "
                "use the linear head with it"
            )
        with torch.no_grad():
            for target, source, rows in (
                (self.transform, transform, slice(None)),
                (self.norm, norm, slice(None)),
                (self.decoder, decoder, ids),
            ):
                target.weight.copy_(source.weight[rows])
                target.bias.copy_(torch.zeros(()) if source.bias is None else source.bias[rows])


def _find_transform_and_norm(model: Any) -> tuple[Any, Any]:
    """Find the head's square linear layer and its layer norm, whose names differ by family."""
    encoder_modules = set(model.base_model.modules())
    head_modules = [module for module in model.modules() if module not in encoder_modules]
    square_shape = (model.config.hidden_size,) * 2
    linears = [
        m for m in head_modules if isinstance(m, torch.nn.Linear) and m.weight.shape == square_shape
    ]
    norms = [module for module in head_modules if isinstance(module, torch.nn.LayerNorm)]
    return next(iter(linears), None), next(iter(norms), None)


def _get_subword_ids(subword_encoder: SubwordEncoder, label: str, words: list[str]) -> list[int]:
    """Return each word's id after a space and, if it has one, without, as in "unhappy"."""
    if isinstance(words, str) or not all(isinstance(word, str) for word in words):
        raise InputError(f"the words for {label!r} must be a list of strings, not {words!r}")
    single_subword_words = [
        word for word in words if len(subword_encoder.encode_word(word, True)) == 1
    ]
    if not single_subword_words:
        raise InputError(
            f"the encoder has none of the words for {label!r} ({', '.join(words)}) as one subword; "
            "use more frequent single words that complete 'I feel ...'"
        )
    for word in sorted(set(words) - set(single_subword_words)):
        logger.warning(
            "Ignoring the word %r for the label %r: it is more than one subword.", word, label
        )
    spellings = [
        subword_encoder.encode_word(word, spaced)
        for word in single_subword_words
        for spaced in (True, False)
    ]
    return sorted({spelling[0] for spelling in spellings if len(spelling) == 1})
