"""The base class of the `iest`, `emoint` and `table` readers, which add the file format."""

import os
from collections.abc import Iterable, Iterator
from typing import Any

from allennlp.common.util import lazy_groups_of
from allennlp.data import DatasetReader, Instance, Token, TokenIndexer, Tokenizer
from allennlp.data.fields import MetadataField, SequenceLabelField, TextField
from allennlp.data.token_indexers import SingleIdTokenIndexer

from iest_plugin.common.errors import InputError, PathLike
from iest_plugin.common.limits import get_length_error
from iest_plugin.data.splits import (
    BY_ROWS,
    BY_TEXTS,
    Splitter,
    parse_slice_path,
    route_training_data,
)
from iest_plugin.data.target_fields import make_target_fields
from iest_plugin.data.words_field import WordsField
from iest_plugin.formats.examples import Example
from iest_plugin.text.spacy_pipelines import predict_pos_tags
from iest_plugin.text.tweet_tokenizer import TweetTokenizer

# Replaces a text with no tokens, because encoders reject an empty sequence.
_PLACEHOLDER = "."


class TweetReader(DatasetReader):
    """Produces the fields `tokens`, and `label`, `targets`, or `emotion` and `score`.

    # Parameters

    tokenizer : By default `tweet`.
    token_indexers : By default a `single_id` named `tokens`. With `{}`, an instance has the raw
        `text` in place of `tokens`, for a model that tokenizes for itself.
    keep_text : Add the raw string as the field `text`.
    pos_tagger : A spaCy pipeline whose tags become the field `pos_tags`.
    holdout : With no validation file, validate on this fraction (under 1) or number of the
        training rows, stratified by label.
    fraction : Train on this fraction of the remaining rows.
    fold, fold_count : Exclude this cross-validation fold, counted from 1, from both slices.
    split_seed : Seeds the slices. It is separate from the run's seeds, so all seeds share them.
    split_method : `texts` keeps duplicates on one side of the holdout; `rows` does not. A run
        records it in its config. An archive that records none was split by `rows`.
    """

    def __init__(
        self,
        tokenizer: Tokenizer | None = None,
        token_indexers: dict[str, TokenIndexer] | None = None,
        keep_text: bool = False,
        pos_tagger: str | None = None,
        holdout: float = 0,
        fraction: float = 1.0,
        split_seed: int = 13,
        split_method: str | None = None,
        fold: int | None = None,
        fold_count: int = 5,
        **kwargs: Any,
    ) -> None:
        super().__init__(
            manual_distributed_sharding=True, manual_multiprocess_sharding=True, **kwargs
        )
        # AllenNLP passes `serialization_dir` only to the reader of a run or of an archive.
        split_method = split_method or (BY_ROWS if self.serialization_dir else BY_TEXTS)
        self.splitter = Splitter(holdout, fraction, split_seed, split_method, fold, fold_count)
        self.tokenizer = tokenizer or TweetTokenizer()
        self.token_indexers = (
            {"tokens": SingleIdTokenIndexer()} if token_indexers is None else token_indexers
        )
        self._keep_text = keep_text
        self._pos_tagger = pos_tagger

    @classmethod
    def prepare_training(cls, config: dict[str, Any]) -> None:
        """Complete the config of a run in place, before any component is constructed."""
        config["dataset_reader"].setdefault("split_method", BY_TEXTS)
        route_training_data(config)

    @classmethod
    def check_labels(cls, settings: dict[str, Any], splits: dict[str, list[Example]]) -> None:
        """Validate the labels of a run's `splits`. It may add to the reader's `settings`."""

    def get_column_settings(self) -> dict[str, Any] | None:
        """Return the column settings for `formats.tables`, or None if it cannot read the format."""
        return None

    def parse_file(self, path: str, require_gold: bool) -> Iterator[Example]:
        raise NotImplementedError

    def read_examples(self, path: PathLike, require_gold: bool = True) -> Iterator[Example]:
        """Return the rows of a file, or of its `train:`, `holdout:` or `fold:` slice."""
        prefix, file_path = parse_slice_path(os.fspath(path))
        # Slices are stratified, so they depend on the gold labels.
        examples = list(self.parse_file(file_path, require_gold or bool(prefix)))
        for example in examples:
            if error_message := get_length_error(example.text):
                raise InputError.at(example.path, example.line, error_message)
        return iter(self.splitter.select_slice(examples, prefix, file_path))

    def _read(self, file_path: PathLike) -> Iterator[Instance]:
        for examples in lazy_groups_of(self.shard_iterable(self.read_examples(file_path)), 1024):
            yield from self.make_instances(examples)

    def text_to_instance(
        self, text: str, label: str | None = None, score: float | None = None
    ) -> Instance:
        return self.make_instances([Example(text, label, score)])[0]

    def make_instances(self, examples: Iterable[Example]) -> list[Instance]:
        """Build instances in bulk: the tagger is several times faster on a batch."""
        instances = [self._make_untagged_instance(example) for example in examples]
        if self._pos_tagger:
            words = [[token.text for token in instance["tokens"]] for instance in instances]
            for instance, tags in zip(
                instances, predict_pos_tags(self._pos_tagger, words), strict=True
            ):
                instance.add_field("pos_tags", _TagsField(tags, instance["tokens"], "pos"))
        return instances

    def apply_token_indexers(self, instance: Instance) -> None:
        if "tokens" in instance:
            instance["tokens"].token_indexers = self.token_indexers

    def _make_text_field(self, text: str) -> TextField:
        if type(self.tokenizer).tokenize is TweetTokenizer.tokenize:
            return WordsField(self.tokenizer.split(text) or [_PLACEHOLDER])
        return TextField(self.tokenizer.tokenize(text) or [Token(_PLACEHOLDER)])

    def _make_untagged_instance(self, example: Example) -> Instance:
        fields = {"tokens": self._make_text_field(example.text)} if self.token_indexers else {}
        if self._keep_text or not self.token_indexers:
            fields["text"] = MetadataField(example.text)
        return Instance({**fields, **make_target_fields(example)})


class _TagsField(SequenceLabelField):
    def _maybe_warn_for_namespace(self, label_namespace: str) -> None:
        """The namespace is padded on purpose: new texts can have tags that training lacked."""
