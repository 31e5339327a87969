"""`allennlp study`."""

import argparse

from allennlp.commands import Subcommand

from iest_plugin.analysis.studies.variants import DEFAULT_FOLD_COUNT, STUDIES


@Subcommand.register("study")
class Study(Subcommand):
    def add_subparser(self, parser: argparse._SubParsersAction) -> argparse.ArgumentParser:
        summary = "Cross-validate a config or train its variants, and write a table and a plot."
        subparser = parser.add_parser(self.name, description=summary, help=summary)
        subparser.add_argument("study", choices=STUDIES)
        subparser.add_argument("config", help="the config to vary")
        subparser.add_argument(
            "-s", "--serialization-dir", required=True, help="finished runs in it are skipped"
        )
        subparser.add_argument("--seeds", type=int, help="runs of each variant: 1, or 9 for seeds")
        subparser.add_argument("-o", "--overrides", default="", help="as for train")
        subparser.add_argument(
            "--values", type=float, nargs="+", default=(), help="dropout rates, or data fractions"
        )
        subparser.add_argument(
            "--folds", type=int, help=f"the number of folds (default {DEFAULT_FOLD_COUNT})"
        )
        subparser.set_defaults(func=_run_command)
        return subparser


def _run_command(args: argparse.Namespace) -> None:
    from iest_plugin.analysis.studies.study import run_study
    from iest_plugin.analysis.studies.tables import format_markdown

    rows = run_study(
        args.study,
        args.config,
        args.serialization_dir,
        args.seeds,
        args.overrides,
        args.values,
        args.folds,
    )
    print(format_markdown(rows), end="")
