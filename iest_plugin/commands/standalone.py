"""Registers the standalone commands with AllenNLP, for its help and for `--include-package`."""

import argparse

from allennlp.commands.subcommand import Subcommand

from iest_plugin.commands.main import STANDALONE_COMMANDS, configure_parser


class StandaloneCommand(Subcommand):
    def add_subparser(self, parser: argparse._SubParsersAction) -> argparse.ArgumentParser:
        summary = STANDALONE_COMMANDS[self.name]
        command = parser.add_parser(self.name, description=summary, help=summary)
        configure_parser(command, self.name)
        return command


# AllenNLP finds a command's name by its class, so each command has its own.
for _name in STANDALONE_COMMANDS:
    Subcommand.register(_name)(type(_name.title(), (StandaloneCommand,), {"__module__": __name__}))
