"""The options with which `score`, `report` and `ensemble --select` read gold labels."""

import argparse
from typing import TYPE_CHECKING, Any

from iest_plugin.commands.label import add_input_arguments, build_read_options
from iest_plugin.formats.examples import parse_label_map

if TYPE_CHECKING:
    from iest_plugin.analysis.scoring.gold import GoldOptions


def add_gold_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("gold labels").add_argument
    add(
        "--gold-column",
        metavar="NAME",
        help="the gold column, or comma-separated 0/1 columns (default: label, emotion, class, "
        "target, labels, emotions, or every 0/1 column)",
    )
    add(
        "--label-map",
        nargs="+",
        action="extend",
        default=[],
        metavar="OLD=NEW",
        help="rename labels on both sides, such as love=joy",
    )
    add(
        "--label-separator",
        metavar="TEXT",
        help="splits a cell into several labels; '' never splits (default: detected)",
    )
    add_input_arguments(parser)


def get_gold_keywords(args: argparse.Namespace) -> dict[str, Any]:
    """Return these options as keyword arguments of `score_files` and `write_report`."""
    return {
        "gold_column": args.gold_column,
        "label_map": parse_label_map(args.label_map),
        "label_separator": args.label_separator,
        "read_options": build_read_options(args),
    }


def build_gold_options(args: argparse.Namespace) -> "GoldOptions":
    from iest_plugin.analysis.scoring.gold import GoldOptions

    keywords = get_gold_keywords(args)
    return GoldOptions(keywords.pop("gold_column"), **keywords)
