"""Tiny Hugging Face checkpoints with each family's own kind of tokenizer."""

import json
import re
from functools import cache

import tokenizers
import torch
import transformers

from tests.tiny import read_fixture_tweets

TOKENIZER_KINDS = {
    "bert": "wordpiece",
    "distilbert": "wordpiece",
    "electra": "wordpiece",
    "mpnet": "wordpiece",
    "roberta": "bpe",
    "modernbert": "bpe",
    "deberta": "bpe",
    "xlm-roberta": "unigram",
    "camembert": "unigram",
    "deberta-v2": "unigram",
}
VOCABULARY_SIZE = 600
_SPECIAL_TOKENS = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]


@cache
def _train_tokenizer(kind):
    corpus = [text.encode("ascii", "ignore").decode() for text in read_fixture_tweets()[:200]]
    options = {
        "vocab_size": VOCABULARY_SIZE,
        "special_tokens": _SPECIAL_TOKENS,
        "show_progress": False,
    }
    if kind == "wordpiece":
        tokenizer = tokenizers.Tokenizer(tokenizers.models.WordPiece(unk_token="<unk>"))
        tokenizer.normalizer = tokenizers.normalizers.BertNormalizer()
        tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.BertPreTokenizer()
        trainer = tokenizers.trainers.WordPieceTrainer(**options)
    elif kind == "bpe":
        tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE())
        tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
        alphabet = tokenizers.pre_tokenizers.ByteLevel.alphabet()
        trainer = tokenizers.trainers.BpeTrainer(initial_alphabet=alphabet, **options)
    else:
        # SentencePiece never merges letters with punctuation.
        corpus = [re.sub(r"[^\w\s]", r" \g<0> ", text) for text in corpus]
        tokenizer = tokenizers.Tokenizer(tokenizers.models.Unigram())
        tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Sequence(
            [tokenizers.pre_tokenizers.WhitespaceSplit(), tokenizers.pre_tokenizers.Metaspace()]
        )
        trainer = tokenizers.trainers.UnigramTrainer(unk_token="<unk>", **options)
    tokenizer.train_from_iterator(corpus, trainer)
    tokenizer.post_processor = tokenizers.processors.TemplateProcessing(
        single="<s> $A </s>", special_tokens=[("<s>", 0), ("</s>", 2)]
    )
    return tokenizer


def write_checkpoint(
    directory, family, auto_class="AutoModelForSequenceClassification", **settings
):
    tokenizer = _train_tokenizer(TOKENIZER_KINDS[family])
    config = transformers.AutoConfig.for_model(family)
    config.update(
        {
            "vocab_size": tokenizer.get_vocab_size(),
            "hidden_size": 16,
            "num_hidden_layers": 2,
            "num_attention_heads": 2,
            "intermediate_size": 32,
            "max_position_embeddings": 258,
            "initializer_range": 0.3,
            "pad_token_id": 1,
            **({"hidden_dim": 32} if family == "distilbert" else {}),
            **({"pooler_hidden_size": 16} if "deberta" in family else {}),
            **({"layer_types": config.layer_types[:2]} if family == "modernbert" else {}),
            **settings,
        }
    )
    torch.manual_seed(0)
    getattr(transformers, auto_class).from_config(config).save_pretrained(directory)
    tokenizer.save(str(directory / "tokenizer.json"))
    tokenizer_config = {
        "tokenizer_class": "PreTrainedTokenizerFast",
        "model_input_names": ["input_ids", "attention_mask"],
        **{f"{name}_token": f"<{name}>" for name in ("pad", "unk", "mask")},
    }
    (directory / "tokenizer_config.json").write_text(json.dumps(tokenizer_config))
    return str(directory)
