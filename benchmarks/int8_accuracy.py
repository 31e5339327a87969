"""Compares a classifier in int8 with the same classifier in fp32, on the texts of a file."""

import argparse

import numpy as np

import iest_plugin
from benchmarks.workload import read_tweets

_SINGLE_TEXT_COUNT = 100


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tweets", help="a file that `allennlp label` reads")
    parser.add_argument("--model", default="default")
    parser.add_argument("--rows", type=int, default=5000, help="the maximum number of texts")
    args = parser.parse_args()
    texts = read_tweets(args.tweets)[: args.rows]

    scores, labels = {}, {}
    for precision in ("fp32", "int8"):
        predictor = iest_plugin.load(args.model, device="cpu", precision=precision)
        scores[precision] = predictor.run(texts).scores
        results = predictor.task.decode(scores[precision])
        labels[precision] = np.array([result["label"] for result in results])
    single_scores = np.concatenate([predictor.run(t).scores for t in texts[:_SINGLE_TEXT_COUNT]])
    batch_difference = np.abs(single_scores - scores["int8"][:_SINGLE_TEXT_COUNT]).max()
    differences = np.abs(scores["int8"] - scores["fp32"])
    print(f"Texts: {len(texts):,}")
    print(f"Labels equal to fp32's: {np.mean(labels['int8'] == labels['fp32']):.1%}")
    print(f"Probability difference: mean {differences.mean():.4f}, maximum {differences.max():.3f}")
    print(f"Maximum int8 difference between a text alone and in a batch: {batch_difference:.1e}")


if __name__ == "__main__":
    main()
