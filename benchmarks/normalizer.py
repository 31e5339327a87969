"""Precision and recall of the normaliser on W-NUT 2015, and its speed on EmoInt tweets."""

import argparse
import time
from collections.abc import Mapping
from itertools import chain
from pathlib import Path

from benchmarks.tokenizer import measure_split_rate
from iest_plugin.formats.emoint import read_emoint
from iest_plugin.text import english
from iest_plugin.text.normalized_tokenizer import NormalizedTweetTokenizer
from iest_plugin.text.normalizer import Normalizer
from iest_plugin.text.slang import SLANG
from iest_plugin.text.wnut import AnnotatedTweet, learn_slang, read_wnut


def compute_precision_and_recall(
    slang: Mapping[str, str], tweets: list[AnnotatedTweet]
) -> tuple[float, float]:
    """Return the precision and recall of the token replacements, ignoring case."""
    # The annotation leaves mentions, punctuation, hashtags and contractions as they are.
    normalizer = Normalizer(
        strip_noise=False, segment_hashtags=False, expand_contractions=False, slang=slang
    )
    predicted_count = gold_count = correct_count = 0
    for token, gold in chain.from_iterable(tweets):
        predicted = " ".join(normalizer.normalize(token)).lower()
        predicted_count += predicted != token.lower()
        gold_count += gold.lower() != token.lower()
        correct_count += predicted == gold.lower() != token.lower()
    return correct_count / predicted_count, correct_count / gold_count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path, help="W-NUT's train_data.json")
    parser.add_argument("test", type=Path, help="W-NUT's test_truth.json")
    parser.add_argument("emoint", help="tweets to time: an EmoInt file or glob")
    args = parser.parse_args()

    start = time.process_time()
    english.get_word_count("the")
    print(f"word statistics load in {time.process_time() - start:.2f} s")
    texts = [row.text for row in read_emoint(args.emoint, require_scores=False)]
    rate = measure_split_rate(lambda: NormalizedTweetTokenizer().split, texts)
    print(f"{len(texts):,} tweets at {rate:,.0f} tweets/s")

    test = read_wnut(args.test)
    learned = learn_slang(read_wnut(args.train))
    for name, slang in {"built in": SLANG, "built in and learned": SLANG | learned}.items():
        precision, recall = compute_precision_and_recall(slang, test)
        f1 = 2 * precision * recall / (precision + recall)
        print(f"{name}: precision {precision:.3f}, recall {recall:.3f}, F1 {f1:.3f}")


if __name__ == "__main__":
    main()
