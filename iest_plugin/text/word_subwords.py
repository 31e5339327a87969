"""Converts tweet tokens to a transformer's subwords, with the spacing of its pretraining text."""

import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from iest_plugin.common.assets import get_or_create_asset
from iest_plugin.common.hub import from_pretrained, load_fast_tokenizer
from iest_plugin.text.emojis import is_emoji
from iest_plugin.text.markers import NEWLINE, TRIGGER, URL, USERNAME
from iest_plugin.text.word_cache import WordCache

_MARKER_SPELLINGS = {USERNAME: "@user", URL: "http", NEWLINE: "\n"}
_CLOSING_CHARACTERS = ".,!?;:)]%…”’"
_OPENING_TOKENS = {"(", "[", "“", "‘"}
_MAX_WINDOW = 512


class SubwordEncoder:
    """A Hugging Face tokenizer, applied one word at a time and stored in the archive."""

    def __init__(self, model_name: str, serialization_dir: str | None = None) -> None:
        from tokenizers import Tokenizer

        with get_or_create_asset(
            serialization_dir, "pieces", model_name, partial(_write_tokenizer, model_name)
        ) as directory:
            tokenizer = Tokenizer.from_file(str(directory / "tokenizer.json"))
            layout = json.loads((directory / "layout.json").read_bytes())
        self.prefix: list[int] = layout["prefix"]
        self.suffix: list[int] = layout["suffix"]
        self.mask_id: int = layout["mask_id"]
        self.window: int = layout["window"]
        # SentencePiece marks a space at the start of a text, and reads a line break as a space.
        # Archives of format 1 lack the key: their tokenizer marks every word itself.
        self._is_sentencepiece: bool = layout.get("sentencepiece", False)
        self._encode = partial(_encode_word, tokenizer, self.mask_id)
        self._unspaced = WordCache(partial(self._encode, spaced=False))
        self._spaced = WordCache(partial(self._encode, spaced=True))
        self._default = WordCache(self._encode)

    def split(self, words: Sequence[str]) -> list[list[int]]:
        """Return each word's subword ids, with the spacing of ordinary writing."""
        line_start = self._spaced if self._is_sentencepiece else self._unspaced
        subword_ids: list[list[int]] = []
        cache, is_quoted = line_start, False
        for word in words:
            if word == '"':
                subword_ids.append((self._unspaced if is_quoted else cache)[word])
                is_quoted = not is_quoted
                cache = self._unspaced if is_quoted else self._default
            elif word == NEWLINE:
                subword_ids.append([] if self._is_sentencepiece else cache[word])
                cache = line_start
            else:
                subword_ids.append(cache[word])
                cache = self._unspaced if word in _OPENING_TOKENS else self._default
        return subword_ids

    def encode_word(self, word: str, spaced: bool) -> list[int]:
        return self._encode(word, spaced)


def _encode_word(tokenizer: Any, mask_id: int, word: str, spaced: bool | None = None) -> list[int]:
    """With `spaced` None, a space precedes every word but closing punctuation."""
    if word == TRIGGER:
        return [mask_id]
    if spaced is None:
        is_emoticon = len(word) > 1 and word[0] in ":;"
        spaced = is_emoticon or (word != NEWLINE and bool(word.strip(_CLOSING_CHARACTERS)))
    if is_emoji(word):
        import emoji

        word = emoji.demojize(word, delimiters=("", "")).replace("_", " ")
    spelling = " " * spaced + _MARKER_SPELLINGS.get(word, word)
    return tokenizer.encode(spelling, add_special_tokens=False).ids


def _write_tokenizer(model_name: str, directory: Path) -> None:
    from transformers import AutoConfig

    config = from_pretrained(AutoConfig, model_name)
    tokenizer = load_fast_tokenizer(model_name)
    specification = json.loads(tokenizer.backend_tokenizer.to_str())
    # With no special tokens to match, a tweet that contains `<mask>` is ordinary text.
    added_tokens = [token for token in specification["added_tokens"] if not token["special"]]
    specification.update(added_tokens=added_tokens, truncation=None, padding=None)
    is_sentencepiece = _mark_only_real_spaces(specification)
    (directory / "tokenizer.json").write_text(json.dumps(specification), encoding="utf-8")

    framed, bare = tokenizer.encode("a"), tokenizer.encode("a", add_special_tokens=False)
    start = framed.index(bare[0])
    # RoBERTa's family reserves two positions for padding.
    position_count = getattr(config, "max_position_embeddings", _MAX_WINDOW + 2) - 2
    mask_id = tokenizer.mask_token_id
    layout = {
        "prefix": framed[:start],
        "suffix": framed[start + len(bare) :],
        "mask_id": tokenizer.unk_token_id if mask_id is None else mask_id,
        "window": min(tokenizer.model_max_length, position_count, _MAX_WINDOW),
        "sentencepiece": is_sentencepiece,
    }
    (directory / "layout.json").write_text(json.dumps(layout), encoding="utf-8")


def _mark_only_real_spaces(specification: dict[str, Any]) -> bool:
    """Stop a SentencePiece tokenizer from marking a space before every input word.

    Return whether `specification` is such a tokenizer.
    """
    pre_tokenizer = specification["pre_tokenizer"] or {"pretokenizers": []}
    steps = pre_tokenizer.get("pretokenizers", [pre_tokenizer])
    metaspace = next((step for step in steps if step["type"] == "Metaspace"), None)
    if metaspace is None:
        return False
    specification["pre_tokenizer"] = {**metaspace, "prepend_scheme": "never"}
    if normalizers := (specification["normalizer"] or {}).get("normalizers"):
        normalizers[:] = [step for step in normalizers if step["type"] != "Strip"]
    return True
