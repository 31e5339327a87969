"""`allennlp trends`: writes a page of emotion shares over time and by group, with their spikes."""

import argparse
import sys
from pathlib import Path

from iest_plugin.analysis.pages import get_json_path
from iest_plugin.analysis.trends import write_trends
from iest_plugin.analysis.trends.options import DATE_ORDERS, DEFAULT_MAX_GROUPS
from iest_plugin.commands import label


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", help="anything that `allennlp label` reads, or its output")
    add = parser.add_argument_group("output").add_argument
    add(
        "-o",
        "--output",
        default="trends.html",
        help="the page; its numbers go to a .json file of the same name (default: %(default)s)",
    )
    add("--title", help="the page's heading (default: the input's file name)")

    add = parser.add_argument_group("groups").add_argument
    add(
        "--by",
        action="append",
        default=[],
        metavar="COLUMN",
        help="compare the values of a column, such as a brand; may be repeated",
    )
    add(
        "--max-groups",
        type=int,
        default=DEFAULT_MAX_GROUPS,
        metavar="N",
        help="report the N largest groups and combine the others (default: %(default)s)",
    )
    add("--unique", action="store_true", help="count a repeated text, such as a retweet, once")

    group = parser.add_argument_group("time")
    add = group.add_mutually_exclusive_group().add_argument
    add("--time", metavar="COLUMN", help="the time column (default: detected)")
    add("--no-time", dest="time", action="store_const", const=False, help="use no time column")
    add = group.add_argument
    add(
        "--interval",
        help="minute, hour, day, week, month, quarter, year, or a multiple such as 6h "
        "(default: from the time span)",
    )
    add(
        "--timezone",
        default="UTC",
        metavar="ZONE",
        help="such as Europe/London; also the zone of times with no offset (default: %(default)s)",
    )
    add("--date-order", choices=DATE_ORDERS, help="of dates such as 03/04/2026 (default: detected)")
    label.add_model_arguments(parser)
    label.add_input_arguments(parser)


def run_command(args: argparse.Namespace) -> None:
    document = write_trends(
        args.input,
        args.output,
        title=args.title,
        models=label.build_model_options(args),
        reading=label.build_read_options(args),
        by=args.by,
        time=args.time,
        interval=args.interval,
        timezone=args.timezone,
        date_order=args.date_order,
        unique=args.unique,
        max_groups=args.max_groups,
    )
    for finding in document["findings"]:
        # A legacy console encoding cannot represent the keywords' emoji.
        print(finding["text"].encode(sys.stdout.encoding, "replace").decode(sys.stdout.encoding))
    messages = list(document["notes"])
    if document["labelled_file"]:
        messages.append(f"Labelled rows: {Path(args.output).with_name(document['labelled_file'])}")
    messages.append(f"Wrote {args.output} and {get_json_path(args.output)}.")
    print(*messages, sep="\n", file=sys.stderr)
