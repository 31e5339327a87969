"""Builds a sequence classifier's tokenizer files from those of a pretrained encoder."""

import json
import unicodedata
from pathlib import Path
from typing import Any

from tokenizers import AddedToken, Regex, Tokenizer, normalizers

from iest_plugin.common.hub import from_pretrained, load_fast_tokenizer
from iest_plugin.text.markers import IEST_TRIGGER
from iest_plugin.text.subword_tokenizer import CONFIG_FILE, TOKENIZER_FILE

MAX_LENGTH = 512

# Variation selectors and skin tones, which do not change an emoji's meaning.
_EMOJI_MODIFIERS = "\ufe0e\ufe0f" + "".join(map(chr, range(0x1F3FB, 0x1F400)))
# Applied in order. `Replace` has no capture groups, so each entity has its own pattern.
_REPLACEMENTS = (
    (f"[{_EMOJI_MODIFIERS}]", ""),
    ("&(?i:amp);", "&"),
    ("&(?i:lt);", "<"),
    ("&(?i:gt);", ">"),
    ("&(?i:quot);|[“”]", '"'),
    ("&(?i:apos|#0?39|#x27);|[‘’]", "'"),
    (r"(?i:https?://|\bwww\.)\S+", "http"),
    (r"(?<![\w@])@\w+(?:[.@-]\w+)*", "@user"),
    (r"(?:\s|\\n|\[NEWLINE\]|&nbsp;){2,}|[^\S ]|\\n|\[NEWLINE\]|&nbsp;", " "),
)


def build_post_normalizer() -> normalizers.Normalizer:
    """NFKC, HTML entities, quotes, links, mentions and white space."""
    steps = [normalizers.Replace(Regex(pattern), content) for pattern, content in _REPLACEMENTS]
    return normalizers.Sequence([normalizers.NFKC(), *steps, normalizers.Strip()])


def write_tokenizer_files(model_name: str, directory: Path, normalize: bool) -> None:
    """With `normalize`, add the post normaliser, and a token for each emoji and for the trigger."""
    from transformers import AutoConfig

    pretrained = load_fast_tokenizer(model_name)
    backend = Tokenizer.from_str(pretrained.backend_tokenizer.to_str())
    backend.no_padding()
    backend.no_truncation()
    # A checkpoint that was exported with the normaliser must not get a second one.
    if normalize and backend.token_to_id(IEST_TRIGGER) is None:
        steps = [build_post_normalizer(), backend.normalizer]
        backend.normalizer = normalizers.Sequence([step for step in steps if step is not None])
        tokens = [IEST_TRIGGER, *_get_emoji_names()]
        backend.add_tokens([AddedToken(token, lstrip=True, normalized=True) for token in tokens])
    backend.save(str(directory / TOKENIZER_FILE), pretty=False)

    model_config = from_pretrained(AutoConfig, model_name)
    position_count = getattr(model_config, "max_position_embeddings", MAX_LENGTH)
    if "roberta" in model_config.model_type or model_config.model_type in ("camembert", "mpnet"):
        position_count -= 2  # these number positions from the padding index
    config: dict[str, Any] = {
        # With any other class, AutoTokenizer discards a custom normaliser.
        "tokenizer_class": "PreTrainedTokenizerFast",
        "model_max_length": min(pretrained.model_max_length, position_count, MAX_LENGTH),
        # A post that contains `<mask>` or `[SEP]` is ordinary text.
        "split_special_tokens": normalize or pretrained.split_special_tokens,
        "model_input_names": ["input_ids", "attention_mask"],
        **pretrained.special_tokens_map,
    }
    (directory / CONFIG_FILE).write_text(json.dumps(config, indent=2), encoding="utf-8")


def get_initial_subwords(
    backend: Tokenizer, config: dict[str, Any], token_ids: range
) -> list[list[int]]:
    """For each added token, return the pretrained ids whose mean embedding initialises it."""
    names, tokens = _get_emoji_names(), backend.get_added_tokens_decoder()
    # The trigger hides a word, as the mask token does.
    default_id: Any = backend.token_to_id(config.get("mask_token") or config["unk_token"])
    subwords = []
    for token_id in token_ids:
        name = names.get(tokens[token_id].content)
        ids = backend.encode(f"a {name}", add_special_tokens=False).ids[1:] if name else []
        subwords.append([index for index in ids if index < token_ids.start] or [default_id])
    return subwords


def _get_emoji_names() -> dict[str, str]:
    """Return the name of each emoji that the normaliser leaves intact, without its modifiers."""
    import emoji

    names: dict[str, str] = {}
    without_modifiers = str.maketrans("", "", _EMOJI_MODIFIERS)
    for sequence, properties in emoji.EMOJI_DATA.items():
        token = sequence.translate(without_modifiers)
        # Keycaps start with an ASCII character. BERT's normaliser deletes the tags of a region's
        # flag, which would leave a duplicate of the black flag.
        is_plain = token and not token[0].isascii() and "\U000e007f" not in token
        if is_plain and unicodedata.is_normalized("NFKC", token):
            names.setdefault(token, properties["en"].strip(":").replace("_", " "))
    return names
