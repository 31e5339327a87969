"""A Hugging Face encoder with random weights, of RoBERTa-base's size or any other."""

from pathlib import Path
from typing import Any

import tokenizers
import torch
import transformers


def write_tokenizer(directory: Path, corpus: list[str], size: int) -> None:
    special_tokens = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    tokenizer = tokenizers.ByteLevelBPETokenizer()
    tokenizer.train_from_iterator(corpus, size, special_tokens=special_tokens, show_progress=False)
    tokenizer.post_processor = tokenizers.processors.RobertaProcessing(("</s>", 2), ("<s>", 0))
    tokenizer.save(str(directory / "tokenizer.json"))
    transformers.PreTrainedTokenizerFast(
        tokenizer_file=str(directory / "tokenizer.json"),
        pad_token="<pad>",
        unk_token="<unk>",
        mask_token="<mask>",
    ).save_pretrained(directory)


def write_weights(directory: Path, family: str = "roberta", **sizes: Any) -> None:
    settings = {"vocab_size": 50265, "max_position_embeddings": 514, "pad_token_id": 1, **sizes}
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(family, **settings)
    transformers.AutoModelForMaskedLM.from_config(config).save_pretrained(directory)
