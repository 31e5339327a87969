"""Guards a run's directory: `--force` replaces only an earlier run, and only by a trained one."""

import glob
import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from iest_plugin.common.errors import InputError, PathLike
from iest_plugin.data.splits import parse_slice_path

_BACKUP_PREFIX = ".replaced-"
# AllenNLP writes these two before anything else.
_FIRST_FILES = {"config.json", "meta.json"}


def find_input_paths(config: Any) -> Iterator[Path]:
    """Yield each existing path that a string in `config` names, alone, in a list or by a glob."""
    if isinstance(config, dict):
        yield from find_input_paths([value for key, value in config.items() if key != "type"])
    elif isinstance(config, (list, tuple)):
        for value in config:
            yield from find_input_paths(value)
    elif isinstance(config, (str, os.PathLike)):
        name = parse_slice_path(os.fspath(config))[1].removeprefix("file://")
        # `archive!member` is AllenNLP's notation for a file inside an archive.
        for part in {name, name.partition("!")[0], *map(str.strip, name.split(","))}:
            pattern = os.path.expanduser(part)
            matches = [pattern] if os.path.exists(pattern) else glob.iglob(pattern, recursive=True)
            yield from map(Path, matches)


def check_replaceable(directory: PathLike, input_paths: Iterable[PathLike]) -> None:
    """Raise `InputError` unless `directory` is absent, empty, or a run without `input_paths`."""
    root = Path(directory)
    if not root.exists() or not any(root.iterdir()):
        return
    hint = "Choose another directory with -s"
    if _is_inside(Path.cwd(), root):
        raise InputError(f"cannot replace {directory}: it holds the working directory. {hint}")
    for path in input_paths:
        if _is_inside(Path(path), root):
            raise InputError(
                f"cannot replace {directory}: it holds {path}, an input of this run. {hint}"
            )
    if not _is_run(root):
        raise InputError(f"cannot replace {directory}: it is not an earlier training run. {hint}")
    for path in root.glob("[!.]*/**/meta.json"):
        if _is_run(path.parent):
            raise InputError(
                f"cannot replace {directory}: it holds another run, {path.parent}. {hint}"
            )


@contextmanager
def replace_run(directory: Path) -> Iterator[None]:
    """Move the earlier run to a subdirectory, and restore it unless the block writes weights."""
    entries = list(directory.iterdir())
    backup_directory = Path(tempfile.mkdtemp(prefix=_BACKUP_PREFIX, dir=directory))
    for entry in entries:
        entry.rename(backup_directory / entry.name)
    try:
        yield
    finally:
        if has_weights(directory):
            remove_backups(directory)
        else:
            _remove_entries(set(directory.iterdir()) - {backup_directory})
            for entry in entries:
                (backup_directory / entry.name).rename(entry)
            backup_directory.rmdir()


@contextmanager
def discard_failed_run(directory: Path) -> Iterator[None]:
    """Undo a new run that fails before it writes weights: it would block the corrected command."""
    existed = directory.exists()
    try:
        yield
    except Exception:
        if directory.exists() and not has_weights(directory):
            with suppress(OSError):  # on Windows an open log cannot be deleted
                _remove_entries(directory.iterdir() if existed else [directory])
        raise


def has_weights(directory: Path) -> bool:
    return any(directory.glob("[!.]*.th")) or (directory / "model.tar.gz").exists()


def remove_backups(directory: Path) -> None:
    """Delete replaced runs, including one that a killed `--force` left behind."""
    _remove_entries(directory.glob(f"{_BACKUP_PREFIX}*"))


def _remove_entries(paths: Iterable[Path]) -> None:
    for path in list(paths):
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink()


def _is_run(directory: Path) -> bool:
    names = {entry.name for entry in directory.iterdir()}
    if any(name.startswith(_BACKUP_PREFIX) for name in names):
        return True
    try:
        config = json.loads((directory / "config.json").read_bytes())
    except (OSError, ValueError):
        return False
    # An extracted archive has the first files too, but no log.
    has_log = any(directory.glob("out*.log")) or names == _FIRST_FILES
    return has_log and names >= _FIRST_FILES and isinstance(config, dict) and "trainer" in config


def _is_inside(path: Path, directory: Path) -> bool:
    """Whether deleting `directory` deletes `path`, or a symbolic link in its path."""
    absolute_path = Path(os.path.abspath(path))
    ancestors = {absolute_path, *absolute_path.parents, *path.resolve().parents}
    return any(ancestor.exists() and ancestor.samefile(directory) for ancestor in ancestors)
