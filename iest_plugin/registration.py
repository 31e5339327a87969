"""Patches AllenNLP when it is imported, and registers components when a registry is first read."""

import warnings
from collections.abc import Callable
from functools import cache, wraps
from importlib import import_module
from typing import Any

# Each module has a function `install`. None may import AllenNLP at module level, directly or
# indirectly: `activate_plugin` can run inside that import statement.
PATCH_MODULES = (
    "archives.config_guard",
    "archives.fetch_guard",
    "archives.restoring",
    "archives.weights",
    "archives.writing",
    "compat.command_line",
    "compat.union_annotations",
    "compat.unsupported",
)
# Each module registers its classes as it is imported.
COMMAND_MODULES = (
    "commands.ensemble",
    "commands.evaluate",
    "commands.export",
    "commands.init",
    "commands.predict",
    "commands.standalone",
    "commands.study",
)
COMPONENT_MODULES = (
    "data.batch_sampler",
    "data.collator",
    "data.elmo_indexer",
    "data.emoint_reader",
    "data.iest_reader",
    "data.table_reader",
    "data.transformer_indexer",
    "data.word_indexer",
    "models.classifier",
    "models.ensemble",
    "models.intensity",
    "models.sequence_classifier",
    "modules.cloze_head",
    "modules.elmo.embedder",
    "modules.heads",
    "modules.lstm.packed_bilstm",
    "modules.pooling",
    "modules.transformer.embedder",
    "modules.word_vectors",
    "predictors.emotion",
    "predictors.ensemble",
    "text.normalized_tokenizer",
    "text.tweet_tokenizer",
    "training.calibration",
    "training.class_balance",
    "training.fused_adam",
    "training.last_epoch",
    "training.schedulers",
    "training.standardization",
    "training.svr_fitting",
)


def activate_plugin() -> None:
    """Apply every patch. The import hook calls this at the end of the first `import allennlp`."""
    from iest_plugin.compat import registry

    warnings.filterwarnings("ignore", "`torch.cuda.amp", FutureWarning, "allennlp")
    from allennlp.commands import train

    for name in PATCH_MODULES:
        import_module(f"iest_plugin.{name}").install()
    train.train_model = _wrap_training_function(train.train_model)
    train.train_model_from_file = _wrap_training_function(train.train_model_from_file)
    registry.install(_prepare_registry)


def _wrap_training_function(stock: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(stock)
    def call_replacement(*args: Any, **kwargs: Any) -> Any:
        from iest_plugin.training import runs

        return getattr(runs, stock.__name__)(*args, **kwargs)

    return call_replacement


def _prepare_registry(base: type) -> None:
    _import_modules(COMMAND_MODULES if base.__name__ == "Subcommand" else COMPONENT_MODULES)


@cache
def _import_modules(names: tuple[str, ...]) -> None:
    for name in names:
        import_module(f"iest_plugin.{name}")
