"""`allennlp label`: adds emotion columns to a table."""

import argparse
import sys
from contextlib import redirect_stdout

from iest_plugin.common.errors import InputError
from iest_plugin.formats.tables import ReadOptions
from iest_plugin.formats.tables.reading import INPUT_FORMATS
from iest_plugin.modules.precision import PRECISIONS
from iest_plugin.predictors.labelling import ModelOptions, label_file
from iest_plugin.predictors.labelling.checkpoint import get_checkpoint_directory
from iest_plugin.predictors.labelling.outputs import OUTPUT_FORMATS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "input",
        help="a table, a social-media export, a text file, a glob or a directory of parts, or - "
        "for standard input",
    )
    add = parser.add_argument_group("output").add_argument
    add("-o", "--output", help="the file to write (default: standard output)")
    add("--format", choices=OUTPUT_FORMATS, help="(default: from the suffix of --output)")
    add("--exact", action="store_true", help="do not escape formulas in CSV and TSV")
    add("--explain", action="store_true", help="add each word's contribution (slower)")
    add_model_arguments(parser)
    add_input_arguments(parser)


def add_model_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("model").add_argument
    add(
        "-m",
        "--model",
        action="append",
        default=[],
        help="default, zero-shot, an archive, or a Hugging Face name or directory; may be repeated "
        "(default: default, or zero-shot for IEST files and with --labels)",
    )
    add(
        "--labels",
        nargs="+",
        action="extend",
        metavar="LABEL=WORD,WORD",
        help="your own labels for zero-shot, such as pride=proud shame=ashamed,guilty",
    )
    add(
        "--min-confidence",
        type=float,
        default=0.0,
        metavar="P",
        help="leave the label empty if its probability is lower",
    )
    add("--device", help="cpu, cuda:N, a comma-separated list, or all (default: the first GPU)")
    add("--batch-size", type=int, metavar="N", help="(default: depends on the device)")
    add_inference_arguments(parser)


def add_inference_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the options that `predict` has too."""
    add = parser.add_argument_group("inference").add_argument
    add("--precision", choices=PRECISIONS, help="(default: IEST_PRECISION, or auto)")
    add(
        "--no-language-check",
        dest="language_check",
        action="store_false",
        help="label non-English texts with an English-only model, instead of skipping them",
    )


def add_input_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("input").add_argument
    add(
        "--text-column",
        metavar="NAME",
        help="a column, or a dotted path such as commit.record.text (default: detected)",
    )
    add("--input-format", choices=list(INPUT_FORMATS), help="(default: detected)")
    add("--encoding", help="such as cp1251 (default: detected)")
    add("--sheet", metavar="NAME", help="the worksheet (default: the first with a text column)")
    add("--no-header", action="store_true", help="name the columns column_1, column_2...")


def build_model_options(args: argparse.Namespace) -> ModelOptions:
    return ModelOptions(
        archives=args.model,
        labels=_parse_labels(args.labels),
        device=args.device,
        batch_size=args.batch_size,
        min_confidence=args.min_confidence,
        explain=getattr(args, "explain", False),
        precision=args.precision,
        language_check=args.language_check,
    )


def build_read_options(args: argparse.Namespace) -> ReadOptions:
    return ReadOptions(
        text_column=args.text_column,
        encoding=args.encoding,
        format=args.input_format,
        sheet=args.sheet,
        header=not args.no_header,
    )


def run_command(args: argparse.Namespace) -> None:
    models, reading = build_model_options(args), build_read_options(args)
    output = sys.stdout.buffer if args.output in (None, "-") else args.output
    try:
        # Standard output has results only, even if a model's code prints.
        with redirect_stdout(sys.stderr):
            summary = label_file(args.input, output, models, reading, args.format, args.exact)
    except KeyboardInterrupt:
        is_resumable = isinstance(output, str) and get_checkpoint_directory(output).exists()
        print("Interrupted." + " Run the same command to resume." * is_resumable, file=sys.stderr)
        raise
    print(*summary.format_lines(), sep="\n", file=sys.stderr)


def _parse_labels(entries: list[str] | None) -> dict[str, list[str]] | None:
    if entries is None:
        return None
    labels: dict[str, list[str]] = {}
    for entry in entries:
        label, _, value = entry.partition("=")
        label, words = label.strip(), value.replace(",", " ").split()
        if not label or not words or "=" in value:
            raise InputError(
                f"--labels has {entry!r}; expected a label and the words that complete "
                "'I feel ...', with spaces between labels: pride=proud shame=ashamed,guilty"
            )
        labels.setdefault(label, []).extend(words)
    return labels
