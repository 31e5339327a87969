"""What `load` and the commands accept as a model: a built-in name, an archive or a checkpoint."""

import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from iest_plugin.common.errors import InputError, PathLike
from iest_plugin.common.hub_download import is_hub_name

DEFAULT = "default"
ZERO_SHOT = "zero-shot"
DEFAULT_ARCHIVE = Path(__file__).with_name("default.tar.gz")


@contextmanager
def resolve_model_source(source: PathLike) -> Iterator[PathLike]:
    """Yield an archive's path, URL or directory for `source`. It is valid inside the block only.

    The strings `default` and `zero-shot` always name the built-in models; `./default` is a path.
    """
    name = os.fspath(source)
    if source == DEFAULT:
        yield DEFAULT_ARCHIVE
    elif source == ZERO_SHOT or is_checkpoint(source):
        with tempfile.TemporaryDirectory() as parent:
            # An ensemble names a member after its directory.
            directory = Path(parent, Path(os.path.abspath(name)).name)
            directory.mkdir()
            _write_archive_directory(source, directory)
            yield directory
    elif "://" in name:
        yield source
    elif os.path.exists(path := os.path.expanduser(name)):
        yield path
    else:
        raise InputError(
            f"cannot load {name}: file not found. Expected an archive, a directory, {DEFAULT}, "
            f"{ZERO_SHOT}, or a Hugging Face model as OWNER/NAME"
        )


def is_checkpoint(source: PathLike) -> bool:
    """Whether `source` is a Hugging Face model's `OWNER/NAME` or a `save_pretrained` directory."""
    try:
        config = json.loads(Path(source, "config.json").expanduser().read_bytes())
    except (OSError, ValueError):
        return isinstance(source, str) and "/" in source and is_hub_name(source)
    return isinstance(config, dict) and "model_type" in config


def _write_archive_directory(source: PathLike, directory: Path) -> None:
    from iest_plugin.pretrained.checkpoint_import import import_checkpoint
    from iest_plugin.pretrained.zero_shot import write_zero_shot_archive

    if source == ZERO_SHOT:
        write_zero_shot_archive(directory)
    else:
        import_checkpoint(os.fspath(source), directory)
