"""`allennlp report`: one page of a model's metrics and errors."""

import argparse

from iest_plugin.analysis.pages import get_json_path
from iest_plugin.commands.gold_arguments import add_gold_arguments, get_gold_keywords
from iest_plugin.commands.label import add_inference_arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "models",
        nargs="*",
        metavar="MODEL",
        help="an archive, default, zero-shot, or a Hugging Face name or directory; several "
        "form an ensemble (default: zero-shot for the IEST layout, and otherwise default)",
    )
    add("data", help="a file with texts and gold labels")
    add("-o", "--output", default="report.html", help="the page; its JSON is written beside it")
    add(
        "--by",
        action="append",
        default=[],
        metavar="COLUMN",
        help="also score each value of this column; repeatable",
    )
    add("--against", metavar="MODEL", help="a second model, for a paired comparison")
    add("--device", help="cpu, cuda or cuda:N; by default a GPU if present")
    add("--batch-size", type=int, metavar="N", help="(default: depends on the device)")
    add_inference_arguments(parser)
    add_gold_arguments(parser)


def run_command(args: argparse.Namespace) -> None:
    from iest_plugin.analysis.report import write_report

    report = write_report(
        args.models[0] if len(args.models) == 1 else args.models or None,
        args.data,
        args.output,
        args.device,
        args.batch_size,
        precision=args.precision,
        against=args.against,
        by=args.by,
        language_check=args.language_check,
        **get_gold_keywords(args),
    )
    scores = report["scores"]
    name, title = next(iter(report["metric_titles"].items()))
    print(f"{title} {scores[name]:.3f} on {scores['rows']:,} rows.")
    if against := scores.get("against"):
        print(
            f"{report['against_model']}: {against[name]:.3f} (p = {against['p_values'][name]:.3f})."
        )
    for note in report["notes"]:
        print(note)
    print(f"Wrote {args.output} and {get_json_path(args.output)}.")
