"""Stops AllenNLP's downloads and spaCy's imports while a restricted archive loads."""

import os
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any
from urllib.parse import urlparse

from iest_plugin.common.archive_context import ArchiveContext, get_archive_context
from iest_plugin.common.errors import PathLike
from iest_plugin.compat.patching import replace_function


def install() -> None:
    from allennlp.common import file_utils, util

    replace_function(file_utils.cached_path, _guard_cached_path(file_utils.cached_path))
    replace_function(util.get_spacy_model, _guard_spacy_model(util.get_spacy_model))


def _get_restricting_context(name: str) -> ArchiveContext | None:
    """Return the current context if it is restricted and `name` is not from an override."""
    context = get_archive_context()
    is_restricted = context and context.is_restricted and name not in context.override_strings
    return context if is_restricted else None


def _guard_cached_path(cached_path: Callable[..., str]) -> Callable[..., str]:
    @wraps(cached_path)
    def get_guarded_path(url_or_filename: PathLike, *args: Any, **kwargs: Any) -> str:
        source = os.fspath(url_or_filename)
        context = _get_restricting_context(source)
        if not context or len(urlparse(source).scheme) <= 1:  # One letter is a Windows drive.
            return cached_path(url_or_filename, *args, **kwargs)
        from allennlp.common import file_utils

        # The stock function would contact the server even for a cached file.
        if local_copy := file_utils._find_latest_cached(source, file_utils.CACHE_DIRECTORY):
            return cached_path(local_copy, *args, **kwargs)
        raise context.create_error(
            f"it requires {source}, and an archive may not fetch a URL. If you trust it, download "
            "the file first with `allennlp cached-path URL`"
        )

    return get_guarded_path


def _guard_spacy_model(get_spacy_model: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(get_spacy_model)
    def get_guarded_model(spacy_model_name: str, *args: Any, **kwargs: Any) -> Any:
        context = _get_restricting_context(spacy_model_name)
        if context and not _is_spacy_pipeline(spacy_model_name):
            raise context.create_error(
                f"it requires {spacy_model_name!r}, which is not an installed spaCy pipeline. "
                "If it is a trusted pipeline, install it with `python -m spacy download NAME`"
            )
        return get_spacy_model(spacy_model_name, *args, **kwargs)

    return get_guarded_model


def _is_spacy_pipeline(name: str) -> bool:
    from spacy import util

    # `spacy.load` imports any distribution of that name, and tries a directory only after that.
    if util.is_package(name):
        return name in util.get_installed_models()
    return Path(name, "config.cfg").is_file()
