"""`allennlp ensemble`."""

import argparse

from allennlp.commands import Subcommand

from iest_plugin.analysis.ensembling import Selection, build_ensemble
from iest_plugin.commands.gold_arguments import add_gold_arguments, build_gold_options


@Subcommand.register("ensemble")
class Ensemble(Subcommand):
    def add_subparser(self, parser: argparse._SubParsersAction) -> argparse.ArgumentParser:
        summary = "Average emotion models into one archive."
        subparser = parser.add_parser(self.name, description=summary, help=summary)
        subparser.add_argument(
            "models",
            nargs="+",
            metavar="MODEL",
            help="an archive, default, zero-shot, or a Hugging Face name or directory",
        )
        subparser.add_argument("-o", "--output", required=True, help="the archive to write")
        subparser.add_argument(
            "--select", metavar="DEV", help="keep the subset that scores best on this labelled file"
        )
        subparser.add_argument("--device", help="cpu, cuda or cuda:N; by default a GPU if present")
        add_gold_arguments(subparser)
        subparser.set_defaults(func=run_command)
        return subparser


def run_command(args: argparse.Namespace) -> None:
    gold_options = build_gold_options(args)
    selection = build_ensemble(args.models, args.output, args.select, args.device, gold_options)
    if selection:
        _print_selection(args.models, selection)
    member_count = len(selection.best.members if selection else args.models)
    print(f"Wrote {args.output}: {member_count} of {len(args.models)} members.")


def _print_selection(models: list[str], selection: Selection) -> None:
    for number, model in enumerate(models, 1):
        print(f"{number:>4}  {model}")
    print(f"\nsize  {selection.metric:<8}  best members")
    for subset in selection.by_size:
        member_numbers = " ".join(str(index + 1) for index in subset.members)
        marker = "  <- kept" if subset is selection.best else ""
        print(f"{len(subset.members):>4}  {subset.score:<8.4f}  {member_numbers}{marker}")
    for note in selection.notes:
        print(note)
