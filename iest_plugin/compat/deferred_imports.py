"""Substitutes proxies for specific import statements in the bundled packages.

A proxy defers a slow or optional library until its first use, or supplies a name that the library
has removed. Each importing module gets its own `__import__`, so no other code gets a proxy.
"""

import builtins
import sys
from collections.abc import Callable
from functools import partial
from importlib import import_module
from types import ModuleType, SimpleNamespace
from typing import Any

from iest_plugin.compat.optional import import_h5py


class _DeferredObject:
    """Forwards indexing, calls and all attributes but `attributes` to `load_target()`."""

    def __init__(self, load_target: Callable[[], Any], **attributes: Any) -> None:
        vars(self).update(attributes)
        self._load_target = load_target

    def __getattr__(self, name: str) -> Any:
        # Introspection, as by `typing` or `pickle`, must not import the target.
        if name.startswith("_") and name != "__version__":
            raise AttributeError(name)
        return getattr(self._load_target(), name)

    def __getitem__(self, key: Any) -> Any:
        return self._load_target()[key]

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._load_target()(*args, **kwargs)


class _DeferredSpacyClass(_DeferredObject):
    def __instancecheck__(self, value: Any) -> bool:
        return "spacy" in sys.modules and isinstance(value, self._load_target())


def _load_name(module_name: str, name: str) -> Any:
    return getattr(import_module(module_name), name)


def _defer_module(module_name: str, **attributes: Any) -> _DeferredObject:
    """Return the proxy for `import module_name`."""
    return _DeferredObject(partial(import_module, module_name), **attributes)


def _defer_name(module_name: str, name: str, **attributes: Any) -> SimpleNamespace:
    """Return the proxy for `from module_name import name`."""
    proxy = _DeferredObject(partial(_load_name, module_name, name), **attributes)
    return SimpleNamespace(**{name: proxy})


_H5PY = _DeferredObject(import_h5py)
_TORCHVISION = _defer_module("torchvision")
_SPACY_TOKENS = SimpleNamespace(
    Doc=_DeferredSpacyClass(partial(_load_name, "spacy.tokens", "Doc")),
    Token=_DeferredSpacyClass(partial(_load_name, "spacy.tokens", "Token")),
)
_SPACY_PROXIES = {
    "spacy": _defer_module("spacy", tokens=_SPACY_TOKENS),
    "spacy.cli.download": _defer_name("spacy.cli.download", "download"),
    "spacy.language": _defer_name("spacy.language", "Language"),
    "spacy.tokens": _SPACY_TOKENS,
}
_BERT_MODULE = "transformers.models.bert.modeling_bert"

# Importing module, without "allennlp." -> imported module -> the value of `__import__`.
IMPORT_PROXIES: dict[str, dict[str, Any]] = {
    # Optional libraries.
    "modules.elmo": {"h5py": _H5PY},
    "modules.elmo_lstm": {"h5py": _H5PY},
    "modules.token_embedders.embedding": {"h5py": _H5PY},
    "data.image_loader": {"torchvision": _TORCHVISION},
    "modules.vision.grid_embedder": {"torchvision": _TORCHVISION},
    "modules.vision.region_detector": {
        "torchvision": _TORCHVISION,
        "torchvision.ops.boxes": SimpleNamespace(
            ops=SimpleNamespace(boxes=_defer_module("torchvision.ops.boxes"))
        ),
    },
    # Removed names. `unsupported.py` replaces the command that uses the first three.
    "common.push_to_hf": {
        "huggingface_hub": SimpleNamespace(HfApi=None, HfFolder=None, Repository=None)
    },
    "training.optimizers": {
        "transformers": _defer_module("iest_plugin.compat.huggingface_optimizers")
    },
    # Slow libraries.
    "allennlp": _SPACY_PROXIES,
    "cached_path.schemes": {
        "gs": _defer_name("cached_path.schemes.gs", "GsClient", scheme="gs"),
        "r2": _defer_name("cached_path.schemes.r2", "R2Client", scheme="r2"),
        "s3": _defer_name("cached_path.schemes.s3", "S3Client", scheme="s3"),
    },
    "common.util": _SPACY_PROXIES,
    "data.fields.text_field": _SPACY_PROXIES,
    "data.token_indexers.spacy_indexer": _SPACY_PROXIES,
    "data.tokenizers.sentence_splitter": _SPACY_PROXIES,
    "data.tokenizers.spacy_tokenizer": _SPACY_PROXIES,
    "fairness.bias_direction": {"sklearn": _defer_module("sklearn")},
    "fairness.bias_mitigators": {"sklearn": _defer_module("sklearn")},
    "fairness.fairness_metrics": {
        "scipy.stats": _defer_name("scipy.stats", "wasserstein_distance")
    },
    "modules.transformer.activation_layer": {
        _BERT_MODULE: _defer_name("transformers.activations", "ACT2FN")
    },
    "training.metrics.auc": {"sklearn": SimpleNamespace(metrics=_defer_module("sklearn.metrics"))},
    "training.metrics.evalb_bracketing_scorer": {"nltk": SimpleNamespace(Tree=Any)},  # Annotation.
    "training.metrics.spearman_correlation": {
        "scipy.stats": SimpleNamespace(stats=_defer_module("scipy.stats"))
    },
}


def install_import_proxies(module: ModuleType) -> None:
    """Give `module`, which is about to be executed, an `__import__` that returns its proxies."""
    proxies = IMPORT_PROXIES.get(module.__name__.removeprefix("allennlp."))
    if not proxies:
        return

    def import_or_substitute(name: str, *args: Any, **kwargs: Any) -> Any:
        return proxies[name] if name in proxies else builtins.__import__(name, *args, **kwargs)

    vars(module)["__builtins__"] = {**vars(builtins), "__import__": import_or_substitute}
