"""Converts raw texts to instances, and instances to a model's input tensors."""

from collections.abc import Sequence
from typing import Any

import torch
from allennlp.data import DatasetReader, Instance, Vocabulary
from allennlp.nn.util import move_to_device

from iest_plugin.data.collator import TweetCollator
from iest_plugin.data.tweet_reader import TweetReader
from iest_plugin.formats.examples import Example
from iest_plugin.text.tokenizer_files import MAX_LENGTH


def make_instances(reader: DatasetReader, texts: Sequence[str]) -> list[Instance]:
    if isinstance(reader, TweetReader):
        instances = reader.make_instances(map(Example, texts))
    else:
        instances = [reader.text_to_instance(text) for text in texts]
    for instance in instances:
        reader.apply_token_indexers(instance)
    return instances


def get_token_count(instance: Instance) -> int:
    """Return the length of `instance`. For raw text it is estimated at 4 bytes a token."""
    if "tokens" in instance:
        return len(instance["tokens"])
    return min(len(instance["text"].metadata.encode(errors="replace")) // 4 + 1, MAX_LENGTH)


def make_batch(
    instances: Sequence[Instance], vocab: Vocabulary, device: torch.device
) -> dict[str, Any]:
    for instance in instances:
        instance.index_fields(vocab)
    return move_to_device(TweetCollator()(list(instances)), device)
