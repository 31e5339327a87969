"""Train the language check, or measure it.

    python -m benchmarks.label_language train DATA      writes the weights into the package
    python -m benchmarks.label_language evaluate DATA

Training reads DATA/open (GoEmotions, XED and SemEval's tweets), spaCy's stop words and the
model-written lines of label_language_posts.tsv. Evaluation also reads DATA/emoevent.
"""

import argparse
import csv
import gzip
import importlib
import pkgutil
import random
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from iest_plugin.text.language import detection
from iest_plugin.text.screening import NOT_ENGLISH, find_skip_reasons
from iest_plugin.text.slang import SLANG

# Every nth line of XED's other languages, and of the tweets, is held out.
XED_HOLDOUT_STEP, TWEET_HOLDOUT_STEP = 8, 20
L2_PENALTY = 1.0

type Words = tuple[str, ...]


def read_column(path: Path, index: int) -> list[str]:
    with gzip.open(path, "rt", encoding="utf-8", newline="\n") as file:
        if path.name.endswith(".csv.gz"):
            return [row[index] for row in csv.reader(file)][1:]
        return [line.rstrip("\r\n").split("\t")[index] for line in file if "\t" in line]


def drop_holdout(texts: Sequence[str], step: int) -> list[str]:
    return [text for index, text in enumerate(texts) if index % step]


def split_words(texts: Sequence[str]) -> list[Words]:
    """Return each text's Latin words, as the language check extracts them."""
    symbols, text_indices = detection.encode_texts(texts)
    letters, mask = detection.extract_latin_words(symbols)
    joined = letters.astype("<u2").tobytes().decode("utf-16-le").replace("\0", " ")
    offsets = np.searchsorted(text_indices[mask], np.arange(len(texts) + 1)).tolist()
    return [tuple(joined[start:end].split()) for start, end in pairwise(offsets)]


def read_stop_words() -> Iterator[list[str]]:
    import spacy.lang

    for module in pkgutil.iter_modules(spacy.lang.__path__):
        directory = Path(spacy.lang.__path__[0], module.name)
        if module.name != "en" and (directory / "stop_words.py").exists():
            yield sorted(importlib.import_module(f"spacy.lang.{module.name}.stop_words").STOP_WORDS)


def sample_span(words: Words, rng: random.Random) -> Words:
    length = min(rng.randint(1, 4), len(words))
    start = rng.randint(0, len(words) - length)
    return words[start : start + length]


def build_examples(data: Path) -> tuple[list[Words], list[Words]]:
    """Return English and other examples: short spans, so that every word gets a weight."""
    rng = random.Random(0)
    tweets = read_column(data / "open/twitter-sentiment.csv.gz", 0)
    english = split_words(
        drop_holdout(tweets, TWEET_HOLDOUT_STEP)
        + read_column(data / "open/goemotions/train.tsv.gz", 0)
        + read_column(data / "open/xed/en-annotated.tsv.gz", 0)
    )
    counts = Counter(word for words in english for word in words)
    subtitles = read_column(data / "open/xed/other-languages.csv.gz", 0)
    # Some lines of XED's other languages are English or contain English.
    other = [
        words
        for words in split_words(drop_holdout(subtitles, XED_HOLDOUT_STEP))
        if sum(counts[word] > 200 and len(word) > 2 for word in words) < 0.3 * len(words)
    ]
    english_spans = [sample_span(words, rng) for words in english * 3 if words]
    other_spans = [sample_span(words, rng) for words in other * 24]
    for stop_words in read_stop_words():
        rare = [w for w in split_words(stop_words) if len(w) == 1 and counts[w[0]] < 20]
        other_spans += rare * 2
    english_spans += split_words(list(SLANG)) * 10
    posts = Path(__file__).with_name("label_language_posts.tsv").read_text(encoding="utf-8")
    for language, post in (line.split("\t") for line in posts.splitlines()):
        spans = [(word,) for word in split_words([post])[0]]
        if language == "en":
            english_spans += spans * 40
        else:
            other_spans += spans * 10
    return english_spans + [words for words in english if words], other_spans + other


def train_weights(data: Path) -> np.ndarray:
    from scipy import optimize, sparse, special

    english, other = build_examples(data)
    examples = english + other
    signs = np.repeat([-1.0, 1.0], [len(english), len(other)])
    word_ids: dict[str, int] = defaultdict(lambda: len(word_ids))
    ids = [word_ids[word] for words in examples for word in words]
    # Shape: (examples, words)
    occurrences = sparse.csr_array((np.ones(len(ids)), ids, np.cumsum([0, *map(len, examples)])))
    letters = np.frombuffer(("\0".join(word_ids) + "\0").encode("utf-16-le"), "<u2")
    indices = np.stack(list(detection.hash_ngrams(letters)), 1)
    offsets = np.append(0, np.flatnonzero(letters == 0) + 1) * indices.shape[1]
    # Shape: (words, weights)
    ngrams = sparse.csr_array(
        (np.ones(indices.size), indices.ravel(), offsets), (len(word_ids), 1 << detection.HASH_BITS)
    )

    def compute_loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        bounded = np.tanh(ngrams @ weights / detection.MAX_WORD_SCORE)
        margins = signs * (occurrences @ bounded) * detection.MAX_WORD_SCORE
        word_gradient = occurrences.T @ (-signs * special.expit(-margins)) * (1 - bounded**2)
        loss = -special.log_expit(margins).sum() + L2_PENALTY * weights @ weights
        return loss, ngrams.T @ word_gradient + 2 * L2_PENALTY * weights

    initial = np.zeros(ngrams.shape[1])
    result = optimize.minimize(
        compute_loss, initial, jac=True, method="L-BFGS-B", options={"maxiter": 150}
    )
    return np.clip(np.round(result.x * detection.WEIGHT_SCALE), -127, 127).astype(np.int8)


def print_evaluation(data: Path) -> None:
    subtitles = data / "open/xed/other-languages.csv.gz"
    test_sets = {
        "EmoEvent, English dev": read_column(data / "emoevent/en-dev.tsv.gz", 2)[1:],
        "GoEmotions dev": read_column(data / "open/goemotions/dev.tsv.gz", 0),
        "XED, neutral English": read_column(data / "open/xed/neu_en.txt.gz", 1),
        "EmoEvent, Spanish dev": read_column(data / "emoevent/es-dev.tsv.gz", 2)[1:],
        "XED, other languages, held out": read_column(subtitles, 0)[::XED_HOLDOUT_STEP],
    }
    print("| texts | count | `not_english` | CPU µs for each |\n| --- | ---: | ---: | ---: |")
    for name, texts in test_sets.items():
        find_skip_reasons(texts)
        start = time.process_time()
        fraction = find_skip_reasons(texts).count(NOT_ENGLISH) / len(texts)
        microseconds = (time.process_time() - start) / len(texts) * 1e6
        print(f"| {name} | {len(texts):,} | {fraction:.2%} | {microseconds:.0f} |")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("action", choices=["train", "evaluate"])
    parser.add_argument("data", type=Path)
    args = parser.parse_args()
    if args.action == "train":
        np.save(detection.WEIGHTS_PATH, train_weights(args.data))
    else:
        print_evaluation(args.data)


if __name__ == "__main__":
    main()
