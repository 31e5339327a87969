"""The `allennlp` console script. It runs the standalone commands without importing AllenNLP."""

import argparse
import logging
import os
import signal
import sys
from importlib import import_module
from pathlib import Path

from iest_plugin.common.error_reporting import report_errors
from iest_plugin.compat.command_line import run_allennlp

# The module of each command has `add_arguments(parser)` and `run_command(args)`.
STANDALONE_COMMANDS = {
    "label": "Add emotions to a table of texts.",
    "report": "Write a page of a model's metrics and errors on labelled data.",
    "score": "Score predictions with the official IEST, EmoInt or E-c metrics.",
    "trends": "Chart emotions over time and by group, and explain their spikes.",
}

_PLUGIN_FILES = (".allennlp_plugins", "~/.allennlp/plugins")


def main() -> None:
    name = sys.argv[1] if len(sys.argv) > 1 else None
    if name not in STANDALONE_COMMANDS or _has_other_plugins():
        return run_allennlp()
    parser = argparse.ArgumentParser(f"allennlp {name}", description=STANDALONE_COMMANDS[name])
    configure_parser(parser, name)
    parser.add_argument("--include-package", action="append", help="additional packages to include")
    args = parser.parse_args(sys.argv[2:])
    if args.include_package or {"ALLENNLP_DEBUG", "ALLENNLP_LOG_LEVEL"} & os.environ.keys():
        return run_allennlp()
    logging.basicConfig(format="%(asctime)s - %(levelname)s - %(name)s - %(message)s")
    # An exception, unlike the default action, removes temporary files.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    with report_errors():
        args.func(args)


def configure_parser(parser: argparse.ArgumentParser, name: str) -> None:
    module = import_module(f"iest_plugin.commands.{name}")
    module.add_arguments(parser)
    parser.set_defaults(func=module.run_command)


def _has_other_plugins() -> bool:
    """Whether AllenNLP would import a plugin, whose components an archive may name."""
    paths = [Path(os.path.expanduser(name)) for name in _PLUGIN_FILES]
    names = {name for path in paths if path.is_file() for name in path.read_bytes().split()}
    return bool(names - {b"iest_plugin"})


if __name__ == "__main__":
    main()
