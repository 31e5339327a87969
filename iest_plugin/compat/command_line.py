"""Start-up, plugin discovery and error handling of the `allennlp` command."""

import gc
import logging
import os
import sys
from collections.abc import Callable
from functools import wraps
from importlib import import_module
from pathlib import Path
from traceback import walk_tb

from iest_plugin.common.error_reporting import report_errors
from iest_plugin.common.errors import InputError
from iest_plugin.compat.garbage_collection import pause_garbage_collector

# These commands keep AllenNLP's INFO log. In the others it would obscure the result.
_VERBOSE_COMMANDS = ("train", "find-lr", "build-vocab", "count-instances")
# These modules register nothing that can run, and are slow or import undeclared packages.
_EXCLUDED_MODULES = (
    "allennlp.common.cached_transformers",
    "allennlp.common.testing",
    "allennlp.confidence_checks.task_checklists",
)


def run_allennlp() -> None:
    """Run AllenNLP's command line in a process that exists only for it."""
    with pause_garbage_collector():
        from allennlp.commands import Subcommand
        from allennlp.models import Model

        for base in (Subcommand, Model):
            base.list_available()  # The first read imports this plugin's modules.
        gc.freeze()
    from allennlp.__main__ import run  # Enables the INFO log, which registration would write to.

    run()


def install() -> None:
    import allennlp.commands
    from allennlp.common import plugins

    # Importing all of allennlp-models downloads NLTK data. Configs name its classes by path.
    plugins.DEFAULT_PLUGINS = tuple(p for p in plugins.DEFAULT_PLUGINS if p != "allennlp_models")
    plugins.import_module_and_submodules = _import_package
    allennlp.commands.main = _wrap_main(allennlp.commands.main)


def _wrap_main(stock_main: Callable[[str | None], None]) -> Callable[..., None]:
    from allennlp.common.checks import ConfigurationError

    @wraps(stock_main)
    def main(prog: str | None = None) -> None:
        is_verbose = bool(set(sys.argv[1:2]) & set(_VERBOSE_COMMANDS))
        if not is_verbose and not {"ALLENNLP_DEBUG", "ALLENNLP_LOG_LEVEL"} & os.environ.keys():
            logging.getLogger().setLevel(logging.WARNING)
        # The stdout of a verbose command is only its log, so a closed pipe aborts unfinished work.
        with report_errors(closed_pipe_status=int(is_verbose)):
            try:
                stock_main(prog)
            except ConfigurationError as error:
                raise InputError(str(error)) from error
            except (RuntimeError, TypeError, ValueError) as error:
                if isinstance(error, InputError) or not _is_config_error(error):
                    raise
                raise InputError(f"invalid config or overrides: {error}") from error

    return main


def _is_config_error(error: BaseException) -> bool:
    """Return whether library code raised `error` while parsing a config or constructing from it."""
    modules = [frame.f_globals.get("__name__", "") for frame, _ in walk_tb(error.__traceback__)]
    config_modules = {"allennlp.common.params", "allennlp.common.from_params"} & set(modules)
    return bool(config_modules) and modules[-1].startswith(("allennlp.", "iest_plugin.", "torch."))


def _import_package(package: str, exclude: set[str] | None = None) -> None:
    """AllenNLP's version invalidates the import caches once for each of its 300 modules."""
    from allennlp.common.util import import_module_and_submodules

    if package != "allennlp":
        return import_module_and_submodules(package, exclude)
    excluded_prefixes = (*_EXCLUDED_MODULES, *(exclude or ()))
    directory = Path(import_module(package).__path__[0])
    for path in sorted(directory.rglob("*.py")):
        parts = path.relative_to(directory.parent).with_suffix("").parts
        module_name = ".".join(parts).removesuffix(".__init__")
        if "._" not in module_name and not module_name.startswith(excluded_prefixes):
            import_module(module_name)
