"""`allennlp init`."""

import argparse

from allennlp.commands import Subcommand

from iest_plugin.common.starter import copy_starter_files


@Subcommand.register("init")
class Init(Subcommand):
    def add_subparser(self, parser: argparse._SubParsersAction) -> argparse.ArgumentParser:
        summary = "Copy the emotion configs and sample tweets into a directory."
        subparser = parser.add_parser(self.name, description=summary, help=summary)
        subparser.add_argument("directory", nargs="?", default=".", help="created if missing")
        subparser.set_defaults(func=run_command)
        return subparser


def run_command(args: argparse.Namespace) -> None:
    for path in copy_starter_files(args.directory):
        print(f"Kept your version of {path}")
    print(f"Configs and fixtures are in {args.directory}. From that directory, run:")
    print("  allennlp train training_configs/smoke.jsonnet -s runs/smoke")
