"""Constructs the model and dataset readers of an archive, in place of AllenNLP's loader."""

import json
import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

from iest_plugin.archives.config_guard import check_config_keys
from iest_plugin.archives.format import is_our_archive
from iest_plugin.archives.reading import get_archive_name, open_archive_directory, read_config
from iest_plugin.common.archive_context import (
    ArchiveContext,
    collect_strings,
    get_archive_context,
    set_archive_context,
)
from iest_plugin.common.assets import mark_restoring
from iest_plugin.common.errors import InputError, PathLike
from iest_plugin.compat.patching import replace_function

if TYPE_CHECKING:
    from allennlp.models.archival import Archive

MAX_ARCHIVE_DEPTH = 8
_CONSTRUCTED_SECTIONS = ("model", "dataset_reader", "validation_dataset_reader")


def install() -> None:
    from allennlp.models import Model, archival

    Model.load = classmethod(mark_restoring()(Model.load.__func__))

    @wraps(archival.load_archive)
    def load_any_archive(*args: Any, **kwargs: Any) -> "Archive":
        return load_archive(*args, **kwargs, restrict_foreign=False)

    replace_function(archival.load_archive, load_any_archive)


def load_archive(
    archive_file: PathLike,
    cuda_device: int = -1,
    overrides: str | dict[str, Any] = "",
    weights_file: str | None = None,
    *,
    restrict_foreign: bool = True,
) -> "Archive":
    """AllenNLP's `load_archive`, but the archive cannot fetch, install or import anything.

    With `restrict_foreign=False`, another plugin's archive may use AllenNLP's downloads.
    """
    from allennlp.common.params import Params, parse_overrides, with_overrides
    from allennlp.models import archival

    override_values = parse_overrides(
        overrides if isinstance(overrides, str) else json.dumps(overrides)
    )
    with open_archive_directory(archive_file) as directory:
        settings = read_config(directory)
        is_restricted = restrict_foreign or is_our_archive(directory, settings)
        context = _create_context(directory, is_restricted, override_values)
        check_config_keys(settings, context)
        config = Params(with_overrides(settings, override_values) if override_values else settings)
        weights_path = weights_file or archival.get_weights_path(directory)
        with set_archive_context(context), _translate_errors(directory):
            readers = archival._load_dataset_readers(config.duplicate(), str(directory))
            model = archival._load_model(
                config.duplicate(), weights_path, str(directory), cuda_device
            )
        return archival.Archive(model, config, *readers, _read_meta(directory))


def _read_meta(directory: Path) -> Any:
    from allennlp.common.meta import META_NAME, Meta

    try:
        return Meta.from_path(directory / META_NAME)
    except FileNotFoundError:
        return None
    except (ValueError, TypeError):
        raise InputError(f"{get_archive_name(directory)} has a corrupt {META_NAME}") from None


def _create_context(
    directory: Path, is_restricted: bool, override_values: dict[str, Any]
) -> ArchiveContext:
    override_strings = collect_strings(
        [value for key, value in override_values.items() if key.startswith(_CONSTRUCTED_SECTIONS)]
    )
    context = ArchiveContext(get_archive_name(directory), is_restricted, override_strings)
    if outer := get_archive_context():
        context = context._replace(
            is_restricted=is_restricted or outer.is_restricted, depth=outer.depth + 1
        )
    if context.depth > MAX_ARCHIVE_DEPTH:
        raise context.create_error(f"archives are nested more than {MAX_ARCHIVE_DEPTH} deep")
    # A config may name a spaCy pipeline by its directory, and a pipeline's own config selects code.
    if context.is_restricted and any(directory.rglob("config.cfg")):
        raise context.create_error("an archive may not contain a spaCy pipeline (config.cfg)")
    return context


@contextmanager
def _translate_errors(directory: Path) -> Iterator[None]:
    archive_name = get_archive_name(directory)
    try:
        yield
    except pickle.UnpicklingError:  # `torch.load` defaults to `weights_only=True`.
        raise InputError(
            f"refusing {archive_name}: its weights hold objects other than tensors, or are corrupt"
        ) from None
    except FileNotFoundError as error:
        if not error.filename or not Path(error.filename).is_relative_to(directory):
            raise
        member = Path(error.filename).relative_to(directory).as_posix()
        member = "weights.th" if member == "best.th" else member  # AllenNLP's second choice.
        raise InputError(f"{archive_name} is incomplete: it has no {member}") from None
    except (RuntimeError, EOFError) as error:
        if isinstance(error, RuntimeError) and not _is_weights_error(error):
            raise
        raise InputError(f"cannot load the weights of {archive_name}: {error}") from None


def _is_weights_error(error: RuntimeError) -> bool:
    """torch and AllenNLP have no exception type for a corrupt or mismatched state dict."""
    return str(error).startswith(("Error loading state", "Error(s) in loading", "PytorchStream"))
