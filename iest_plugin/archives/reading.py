"""Extracts an archive and parses its config, without AllenNLP or torch."""

import gzip
import json
import os
import shutil
import tarfile
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from iest_plugin.archives.format import CONFIG_FILE, check_version
from iest_plugin.common.errors import InputError, PathLike

_BUFFER_BYTES = 1 << 20
# The archive that each open temporary directory was extracted from, for error messages.
_archive_names: dict[Path, str] = {}


@contextmanager
def open_archive_directory(archive: PathLike) -> Iterator[Path]:
    """Yield a directory with the files of an archive, an archive URL or a serialization directory.

    An extracted directory is deleted when the block ends.
    """
    path = _resolve_local_path(archive)
    if path.is_dir():
        yield path
        return
    with tempfile.TemporaryDirectory() as temporary_directory:
        directory = Path(temporary_directory)
        with _open_tar(path, str(archive)) as tar:
            for member in tar:
                _extract_member(tar, member, directory, str(archive))
            while tar.fileobj.read(_BUFFER_BYTES):  # gzip verifies its CRC at the end of the stream
                pass
        _archive_names[directory] = str(archive)
        try:
            yield directory
        finally:
            del _archive_names[directory]


def get_archive_name(directory: Path) -> str:
    """Return the path or URL that `open_archive_directory` was given for `directory`."""
    return _archive_names.get(directory, str(directory))


def read_config(directory: Path) -> dict[str, Any]:
    """Return the config in an archive directory, after checking the format version."""
    archive_name = get_archive_name(directory)
    check_version(directory, archive_name)
    path = directory / CONFIG_FILE
    return _parse_config(path.read_bytes() if path.is_file() else None, archive_name)


def read_archive_config(archive: PathLike) -> dict[str, Any]:
    """Return an archive's config without extracting the other members."""
    path = _resolve_local_path(archive)
    if path.is_dir():
        return read_config(path)
    with _open_tar(path, str(archive)) as tar:
        configs = (item for item in tar if item.isfile() and Path(item.name) == Path(CONFIG_FILE))
        member = next(configs, None)
        return _parse_config(tar.extractfile(member).read() if member else None, str(archive))


def _resolve_local_path(archive: PathLike) -> Path:
    if "://" in os.fspath(archive):
        from allennlp.common.file_utils import cached_path

        return Path(cached_path(archive))
    path = Path(archive).expanduser()
    if not path.exists():
        raise FileNotFoundError(f"file {archive} not found")
    return path


@contextmanager
def _open_tar(path: Path, archive_name: str) -> Iterator[Any]:
    try:
        with tarfile.open(path, "r:gz", copybufsize=_BUFFER_BYTES) as tar:  # type: ignore[call-overload]
            yield tar
    except (tarfile.TarError, EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(
            f"{archive_name} is truncated, corrupt or not a model archive ({error})"
        ) from None


def _extract_member(
    tar: tarfile.TarFile, member: tarfile.TarInfo, directory: Path, archive_name: str
) -> None:
    if os.path.isabs(member.name):  # The data filter would make it relative.
        raise InputError(f"refusing {archive_name}: member {member.name!r} has an absolute path")
    if member.size > shutil.disk_usage(directory).free:
        raise InputError(
            f"cannot extract {archive_name}: {member.name!r} has {member.size:,} bytes, more than "
            f"the free space in {directory.parent}; set TMPDIR to another directory"
        )
    try:
        tar.extract(member, directory, set_attrs=False, filter="data")
    except (tarfile.FilterError, KeyError, RecursionError) as error:  # The last two: broken links.
        raise InputError(f"refusing {archive_name}: {error}") from None


def _parse_config(content: bytes | None, archive_name: str) -> dict[str, Any]:
    if content is None:
        raise InputError(f"{archive_name} is not a model archive: it has no {CONFIG_FILE}")
    try:
        config = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"refusing {archive_name}: its {CONFIG_FILE} is not plain JSON ({error})"
        ) from None
    sections = config if isinstance(config, dict) else {}
    if not all(_has_type_name(sections.get(key)) for key in ("model", "dataset_reader")):
        raise InputError(
            f"{archive_name} is not a model archive: its {CONFIG_FILE} must give the types of "
            "'model' and 'dataset_reader'"
        )
    return config


def _has_type_name(section: Any) -> bool:
    return isinstance(section.get("type") if isinstance(section, dict) else section, str)
