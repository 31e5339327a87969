"""Limits the settings and classes that an archive's config can select.

`fetch_guard` covers the two functions through which the permitted classes can reach the network.
"""

import re
import sys
from collections.abc import Callable, Iterator
from functools import wraps
from typing import Any

from iest_plugin.common.archive_context import ArchiveContext, get_archive_context

# The first runs a hub model's code; the others select the directories that components write to.
_FORBIDDEN_KEYS = ("trust_remote_code", "serialization_dir", "cache_dir", "cache_directory")
# `bcn.jsonnet` names this module's class by its path.
BCN_MODULE = "allennlp_models.classification.models.biattentive_classification_network"
_PERMITTED_PREFIXES = (
    "allennlp.data.data_loaders.",
    "allennlp.data.dataset_readers.",
    "allennlp.data.samplers.",
    "allennlp.data.token_indexers.",
    "allennlp.data.tokenizers.",
    "allennlp.evaluation.",
    "allennlp.models.",
    "allennlp.modules.",
    "allennlp.nn.activations.",
    "allennlp.nn.initializers.",
    "allennlp.nn.regularizers.",
    f"{BCN_MODULE}.",
)
# Classes under those prefixes that load Hugging Face or torchvision models by name.
_FETCHING_CLASSES = re.compile(
    r"pretrained_transformer|bert_pooler|LanguageModeling|\.(backbones|transformer|vision)\."
)


def install() -> None:
    from allennlp.common import Registrable, from_params

    Registrable.resolve_class_name = classmethod(
        _guard_class_name(Registrable.resolve_class_name.__func__)
    )
    from_params.create_kwargs = _guard_construction(from_params.create_kwargs)


def check_config_keys(value: Any, context: ArchiveContext) -> None:
    if isinstance(value, dict):
        for key in _FORBIDDEN_KEYS:
            if value.get(key):
                raise context.create_error(f"an archive may not set {key}")
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            check_config_keys(item, context)


def is_permitted_class(cls: type) -> bool:
    """Return whether a restricted archive may construct `cls`.

    Any class outside AllenNLP is permitted: an archive cannot import it, so the user has.
    """
    path = f"{cls.__module__}.{cls.__name__}"
    if not path.startswith(("allennlp.", "allennlp_models.")):
        return True
    return path.startswith(_PERMITTED_PREFIXES) and not _FETCHING_CLASSES.search(path)


def _guard_construction(create_kwargs: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(create_kwargs)
    def create_guarded_kwargs(constructor: Any, cls: type, params: Any, **extras: Any) -> Any:
        context = get_archive_context()
        if context and context.is_restricted and not is_permitted_class(cls):
            raise context.create_error(
                f"its config constructs {cls.__module__}.{cls.__name__}, which is not among the "
                "classes that are known to load without fetching or importing anything"
            )
        return create_kwargs(constructor, cls, params, **extras)

    return create_guarded_kwargs


def _guard_class_name(resolve_class_name: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(resolve_class_name)
    def resolve_guarded_name(base: Any, name: str) -> tuple[type, str | None]:
        context = get_archive_context()
        is_import_path = name not in base._registry[base] and "." in name
        if not context or not is_import_path or name in context.override_strings:
            return resolve_class_name(base, name)
        module_name, _, class_name = name.rpartition(".")
        if _is_importable(module_name, context):
            resolve_class_name(base, name)
        # `getattr` would make a lazy module import the name.
        candidate = getattr(sys.modules.get(module_name), "__dict__", {}).get(class_name)
        if isinstance(candidate, type) and issubclass(candidate, base):
            return candidate, None
        raise context.create_error(
            f"it names {name}, which is not a {base.__name__} of AllenNLP or a loaded plugin. "
            f"If you trust it, add --include-package {module_name}"
        )

    return resolve_guarded_name


def _is_importable(module_name: str, context: ArchiveContext) -> bool:
    if context.is_restricted:
        return module_name == BCN_MODULE
    from allennlp.common import Registrable

    packages = {cls.__module__.partition(".")[0] for cls in _iterate_subclasses(Registrable)}
    is_plugin = module_name.partition(".")[0] in {*packages, "allennlp_models"}
    return is_plugin and "__main__" not in module_name


def _iterate_subclasses(base: Any) -> Iterator[type]:
    for subclass in base.__subclasses__():
        yield subclass
        yield from _iterate_subclasses(subclass)
