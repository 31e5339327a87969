"""Makes the parts of AllenNLP that depend on removed APIs fail with the name of a replacement."""

from collections.abc import Callable
from functools import wraps
from typing import Any, NoReturn

from iest_plugin.common.errors import InputError

_TRANSFORMER_REPLACEMENT = (
    "does not work with transformers 5; use the embedder transformer_encoder with the indexer "
    "transformer_pieces, or the model sequence_classifier"
)


def install() -> None:
    from allennlp.commands import push_to_hf
    from allennlp.data import token_indexers, tokenizers
    from allennlp.modules import seq2vec_encoders, token_embedders

    classes_by_name = {
        "pretrained_transformer": [
            tokenizers.PretrainedTransformerTokenizer,
            token_indexers.PretrainedTransformerIndexer,
            token_embedders.PretrainedTransformerEmbedder,
        ],
        "pretrained_transformer_mismatched": [
            token_indexers.PretrainedTransformerMismatchedIndexer,
            token_embedders.PretrainedTransformerMismatchedEmbedder,
        ],
        "bert_pooler": [seq2vec_encoders.BertPooler],
    }
    for name, classes in classes_by_name.items():
        for cls in classes:
            cls.__init__ = _disable_function(cls.__init__, f"{name} {_TRANSFORMER_REPLACEMENT}")
    push_to_hf.push_to_hf = _disable_function(
        push_to_hf.push_to_hf,
        "push-to-hf does not work with huggingface_hub 1; run `allennlp export MODEL -o DIRECTORY` "
        "and then `hf upload NAME DIRECTORY`, or upload the archive with `hf upload NAME FILE`",
    )


def _disable_function(function: Callable[..., Any], message: str) -> Callable[..., NoReturn]:
    @wraps(function)  # `FromParams` reads the signature.
    def raise_error(*args: Any, **kwargs: Any) -> NoReturn:
        raise InputError(f"AllenNLP's {message}")

    return raise_error
