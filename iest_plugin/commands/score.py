"""`allennlp score`: the official metrics of a file of predictions."""

import argparse
import json
import sys

from iest_plugin.analysis.significance import DEFAULT_RESAMPLES
from iest_plugin.commands.gold_arguments import add_gold_arguments, get_gold_keywords


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("gold", help="a labelled table, an IEST or E-c file, or EmoInt files (a quoted glob)")
    add("predictions", help="the output of label or predict, a submission, or a table")
    add("--against", metavar="OTHER", help="a second system's predictions, for a paired test")
    add(
        "--prediction-column",
        metavar="NAME",
        help="a column, or comma-separated 0/1 columns (default: the one that label wrote)",
    )
    add(
        "--resamples",
        type=int,
        default=DEFAULT_RESAMPLES,
        metavar="N",
        help="the number of bootstrap resamples and of permutations",
    )
    add("--seed", type=int, default=0, help="the seed of the resamples")
    add_gold_arguments(parser)


def run_command(args: argparse.Namespace) -> None:
    from iest_plugin.analysis.scoring import score_files

    scores = score_files(
        args.gold,
        args.predictions,
        args.against,
        prediction_column=args.prediction_column,
        resamples=args.resamples,
        seed=args.seed,
        **get_gold_keywords(args),
    )
    sys.stdout.write(json.dumps(scores, indent=2) + "\n")
