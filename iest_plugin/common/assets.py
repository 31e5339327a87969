"""Assets: the files that a component needs in addition to its weights, stored in its archive."""

import hashlib
import json
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from iest_plugin.common.archive_context import collect_strings, get_archive_context

ASSETS_DIRECTORY = "assets"

_is_restoring = ContextVar("is_restoring", default=False)


@contextmanager
def mark_restoring() -> Iterator[None]:
    """Declare that saved weights will be loaded into the models constructed in this block."""
    token = _is_restoring.set(True)
    try:
        yield
    finally:
        _is_restoring.reset(token)


def is_restoring() -> bool:
    """Return whether a component must skip its pretrained files, which may no longer exist."""
    return _is_restoring.get()


@contextmanager
def get_or_create_asset(
    serialization_dir: str | None, kind: str, source: Any, create: Callable[[Path], object]
) -> Iterator[Path]:
    """Yield the directory of the files that `create` derives from `source`, a JSON value.

    The first use in a run calls `create` with an empty directory. While an archive loads, `create`
    is called only if an override names the source. The directory is valid inside the block only.
    """
    digest = hashlib.sha256(json.dumps(source, sort_keys=True).encode()).hexdigest()[:12]
    asset_path = Path(ASSETS_DIRECTORY, f"{kind}-{digest}")
    if serialization_dir is not None and (serialization_dir / asset_path).is_dir():
        yield serialization_dir / asset_path
        return
    context = get_archive_context()
    if context and not collect_strings(source) & context.override_strings:
        raise context.create_error(
            f"it lacks {asset_path.as_posix()}, the stored copy of {json.dumps(source)}; "
            "an archive may not fetch its assets"
        )
    if serialization_dir is None:
        with tempfile.TemporaryDirectory() as temporary_directory:
            create(Path(temporary_directory))
            yield Path(temporary_directory)
        return
    directory = serialization_dir / asset_path
    directory.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=serialization_dir) as temporary_directory:
        temporary_path = Path(temporary_directory, kind)
        temporary_path.mkdir()
        create(temporary_path)
        with suppress(OSError):  # Another distributed worker has already created it.
            temporary_path.rename(directory)
    yield directory
