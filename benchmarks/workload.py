"""The tweets and random weights that both sides of a benchmark use.

torch is imported only inside functions, because a job's peak memory includes its parent's size.
"""

import json
import random
import string
from pathlib import Path

from benchmarks.random_elmo import write_random_elmo
from iest_plugin.common.errors import InputError
from iest_plugin.common.starter import get_starter_directory
from iest_plugin.formats.iest import read_iest
from iest_plugin.formats.tables import open_table

_TRAINING_BATCH_COUNT, _TRAINING_BATCH_SIZE = 3, 64
# The number of texts for IIIDYT's prediction, and for each transformer job.
_PREDICTION_TEXT_COUNT = 256
_TRANSFORMER_TEXT_COUNTS = {"default": 8192, "roberta": 1024, "pipeline": 192}
# The transformer jobs get ordinary text, because a peer would split each marker into subwords.
_MARKER_REPLACEMENTS = {
    "[#TRIGGERWORD#]": "happy",
    "@USERNAME": "@user",
    "[NEWLINE]": " ",
    "http://url.removed": "http",
}


def read_tweets(path: str | None) -> list[str]:
    """Return the file's distinct texts: the plugin scores a repeated text only once."""
    if path is None:
        return _generate_tweets(20_000)
    with open_table(path) as table:
        texts = dict.fromkeys(row.text or "" for row in table.iter_rows())
    distinct = [text for text in texts if text.strip()]
    if len(distinct) < _PREDICTION_TEXT_COUNT:
        raise InputError(
            f"{path} has {len(distinct)} distinct texts; expected {_PREDICTION_TEXT_COUNT} or more"
        )
    return distinct


def write_job_texts(directory: Path, texts: list[str], scale: float) -> None:
    def select_texts(count: int) -> list[str]:
        return texts[: max(round(count * scale), 4)]

    # Runs of the sorted texts, so that a small sample has as little padding as a full epoch.
    by_length = sorted(texts, key=lambda text: len(text.split()))
    stride, size = len(texts) // _TRAINING_BATCH_COUNT, _TRAINING_BATCH_SIZE
    starts = [index * stride + (stride - size) // 2 for index in range(_TRAINING_BATCH_COUNT)]
    run_length = len(select_texts(size)[:size])
    job_texts = {
        "train": [text for start in starts for text in by_length[start : start + run_length]],
        "predict": select_texts(_PREDICTION_TEXT_COUNT),
    }
    for name, count in _TRANSFORMER_TEXT_COUNTS.items():
        job_texts[name] = list(dict.fromkeys(map(_replace_markers, select_texts(count))))
    for name, selected in job_texts.items():
        (directory / f"{name}.json").write_text(json.dumps(selected))


def write_elmo(directory: Path) -> None:
    (directory / "elmo.json").write_text(json.dumps(write_random_elmo(directory)))


def write_roberta(directory: Path, texts: list[str]) -> None:
    """Write random weights, with the real tokenizer if it is cached, or one fitted to `texts`."""
    from transformers import AutoTokenizer
    from transformers.utils import logging

    from benchmarks.random_transformer import write_tokenizer, write_weights
    from iest_plugin.common.hub import DEFAULT_ENCODER
    from iest_plugin.text.emotion_words import EMOTION_WORDS

    logging.disable_progress_bar()
    directory.mkdir()
    write_weights(directory)
    try:
        pretrained = AutoTokenizer.from_pretrained(DEFAULT_ENCODER, local_files_only=True)
        pretrained.save_pretrained(directory)
    except (OSError, ValueError):
        emotion_words = [f" {word}" for words in EMOTION_WORDS.values() for word in words]
        write_tokenizer(directory, texts + emotion_words * 100, 50265)


def _replace_markers(text: str) -> str:
    for marker, replacement in _MARKER_REPLACEMENTS.items():
        text = text.replace(marker, replacement)
    return text


def _generate_tweets(count: int) -> list[str]:
    """Extend fixture tweets with common words and a rare one, to the length of real tweets."""
    rng = random.Random(0)
    rows = read_iest(get_starter_directory("fixtures") / "iest" / "train.csv", require_labels=False)
    prefixes = [row.text for row in rows]
    common_words = [word for text in prefixes for word in text.split() if "[#" not in word]
    rare_words = ["".join(rng.choices(string.ascii_lowercase, k=6)) for _ in range(count)]

    def generate_tweet() -> str:
        added_words = rng.choices(common_words, k=min(int(rng.expovariate(1 / 5)), 35))
        return " ".join([rng.choice(prefixes), *added_words, rng.choice(rare_words)])

    return [generate_tweet() for _ in range(count)]
