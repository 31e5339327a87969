"""`allennlp export`: write a transformers checkpoint."""

import argparse

from allennlp.commands import Subcommand

from iest_plugin.pretrained.checkpoint_export import export_checkpoint


@Subcommand.register("export")
class Export(Subcommand):
    def add_subparser(self, parser: argparse._SubParsersAction) -> argparse.ArgumentParser:
        summary = "Write a model as a Hugging Face transformers checkpoint."
        subparser = parser.add_parser(self.name, description=summary, help=summary)
        subparser.add_argument("model", help="default, or an archive trained with own_data")
        subparser.add_argument(
            "-o", "--output", required=True, metavar="DIRECTORY", help="a new or empty directory"
        )
        subparser.set_defaults(func=_run_export)
        return subparser


def _run_export(args: argparse.Namespace) -> None:
    export_checkpoint(args.model, args.output)
    print(f"Wrote {args.output}. Its README.md says how to use it.")
