"""Locates and copies the configs and fixtures that are distributed with the package."""

import shutil
from pathlib import Path

from iest_plugin.common.errors import InputError, PathLike

_PACKAGE_DIRECTORY = Path(__file__).parent.parent


def get_starter_directory(name: str) -> Path:
    """Return `training_configs` or `fixtures`: inside a wheel, or at the root of a checkout."""
    installed_directory = _PACKAGE_DIRECTORY / "starter" / name
    return installed_directory if installed_directory.is_dir() else _PACKAGE_DIRECTORY.parent / name


def copy_starter_files(destination: PathLike) -> list[Path]:
    """Copy both directories without overwriting. Return the existing files that differ."""
    root = Path(destination)
    if root.exists() and not root.is_dir():
        raise InputError(f"{root} is a file; expected a directory")
    modified_paths = []
    for name in ("training_configs", "fixtures"):
        directory = get_starter_directory(name)
        for source in sorted(path for path in directory.rglob("*") if path.is_file()):
            target = root / name / source.relative_to(directory)
            if not target.exists():
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source, target)
            elif target.read_bytes() != source.read_bytes():
                modified_paths.append(target)
    plugins_path = root / ".allennlp_plugins"
    plugins = plugins_path.read_text(encoding="utf-8").split() if plugins_path.exists() else []
    if "iest_plugin" not in plugins:
        plugins_path.write_text("\n".join([*plugins, "iest_plugin"]) + "\n", encoding="utf-8")
    return modified_paths
