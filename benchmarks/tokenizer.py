"""Speed of the `tweet` tokenizer beside NLTK's, and its token F1 on the ARK tweets."""

import argparse
import json
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import nltk.tokenize

from iest_plugin.formats.iest import read_iest
from iest_plugin.text.tweet_tokenizer import TweetTokenizer

Split = Callable[[str], list[str]]

REPEAT_COUNT = 3


def measure_split_rate(make_split: Callable[[], Split], texts: list[str]) -> float:
    """Return the best tweets per second. Each pass has a new tokenizer, so its cache is cold."""
    make_split()("Patterns and tables load on first use, #notperpass 🙂")
    seconds = []
    for _ in range(REPEAT_COUNT):
        split = make_split()
        start = time.process_time()
        for text in texts:
            split(text)
        seconds.append(time.process_time() - start)
    return len(texts) / min(seconds)


def measure_tokenizers(texts: list[str]) -> tuple[float, float]:
    """Return the tweets per second of the `tweet` tokenizer and of NLTK's."""
    return (
        measure_split_rate(lambda: TweetTokenizer().split, texts),
        measure_split_rate(lambda: nltk.tokenize.TweetTokenizer().tokenize, texts),
    )


def compute_token_f1(split: Split, rows: list[dict[str, Any]]) -> float:
    """F1 over all rows, comparing each tweet's tokens with the gold ones as multisets."""
    matched_count = token_count = 0
    for row in rows:
        gold, predicted = Counter(row["tokens"]), Counter(split(row["text"]))
        matched_count += (gold & predicted).total()
        token_count += gold.total() + predicted.total()
    return 2 * matched_count / token_count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("iest", type=Path, help="tweets to time, in the IEST layout")
    parser.add_argument("ark", type=Path, help='gold tokens, JSON Lines of "text" and "tokens"')
    args = parser.parse_args()

    with args.ark.open(encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    for name, texts in {
        "IEST": [row.text for row in read_iest(args.iest, require_labels=False)],
        "ARK": [row["text"] for row in rows],
    }.items():
        ours, baseline = measure_tokenizers(texts)
        print(f"{name}: {ours:,.0f} tweets/s, NLTK {baseline:,.0f} ({ours / baseline:.1f}x)")
    for name, subset in {"all": rows, "odd lines": rows[::2], "even lines": rows[1::2]}.items():
        ours = compute_token_f1(TweetTokenizer(keep_originals=True).split, subset)
        baseline = compute_token_f1(nltk.tokenize.TweetTokenizer().tokenize, subset)
        print(f"ARK token F1, {name}: {ours:.4f}, NLTK {baseline:.4f}")


if __name__ == "__main__":
    main()
