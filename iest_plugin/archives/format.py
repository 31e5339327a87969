"""The member names and version of the archive format, and detection of this plugin's configs."""

import json
from pathlib import Path
from typing import Any

from iest_plugin.common.assets import ASSETS_DIRECTORY
from iest_plugin.common.errors import InputError

CONFIG_FILE = "config.json"
FORMAT_FILE = "iest_format.json"
# The version of an archive with `weights.th`, which every release reads.
FORMAT_VERSION = 1
# The latest version, which has 8-bit weights in place of `weights.th`.
INT8_FORMAT_VERSION = 2


def is_our_component(base: Any, settings: Any) -> bool:
    """Return whether `settings` selects a class that this plugin registers under `base`."""
    name = settings.get("type") if isinstance(settings, dict) else settings
    if name not in base.list_available():
        return False
    return base.resolve_class_name(name)[0].__module__.startswith("iest_plugin.")


def is_our_config(config: dict[str, Any]) -> bool:
    """Return whether the dataset reader or the model of `config` belongs to this plugin."""
    from allennlp.data import DatasetReader
    from allennlp.models import Model

    return is_our_component(DatasetReader, config.get("dataset_reader")) or is_our_component(
        Model, config.get("model")
    )


def is_our_archive(directory: Path, config: dict[str, Any]) -> bool:
    """Return whether this plugin wrote, or would write, the archive of `directory`."""
    has_our_members = (directory / FORMAT_FILE).exists() or (directory / ASSETS_DIRECTORY).is_dir()
    return has_our_members or is_our_config(config)


def write_version(directory: Path, version: int = FORMAT_VERSION) -> None:
    (directory / FORMAT_FILE).write_text(json.dumps({"format_version": version}))


def check_version(directory: Path, archive_name: str) -> None:
    if not (directory / FORMAT_FILE).exists():
        return
    try:
        version = int(json.loads((directory / FORMAT_FILE).read_bytes())["format_version"])
    except (ValueError, KeyError, TypeError, OverflowError):
        raise InputError(
            f"{archive_name} is corrupt: its {FORMAT_FILE} has no integer 'format_version'"
        ) from None
    if version > INT8_FORMAT_VERSION:
        raise InputError(
            f"{archive_name} has archive format {version}, and this release reads up to "
            f"{INT8_FORMAT_VERSION}; upgrade iest-plugin"
        )
