"""Writes this plugin's archives: atomically, with their assets and a format version."""

import json
import logging
import tarfile
import tempfile
from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from pathlib import Path

from iest_plugin.archives.format import (
    CONFIG_FILE,
    FORMAT_FILE,
    INT8_FORMAT_VERSION,
    is_our_archive,
    write_version,
)
from iest_plugin.archives.reading import open_archive_directory, read_config
from iest_plugin.archives.weights import INT8_WEIGHTS_FILE, write_int8_weights
from iest_plugin.common.assets import ASSETS_DIRECTORY
from iest_plugin.common.atomic import write_atomically
from iest_plugin.common.errors import PathLike
from iest_plugin.compat.patching import replace_function

logger = logging.getLogger(__name__)


def install() -> None:
    from allennlp.models import archival

    replace_function(archival.archive_model, _wrap_archive_model(archival.archive_model))


def write_archive(path: PathLike, members: Mapping[str, Path], compression_level: int = 0) -> None:
    """Write `members`, a mapping from member name to file or directory, in the given order.

    The default level stores the data: fp32 weights barely compress, and gzip would add seconds to
    every save and load.
    """
    with (
        write_atomically(path) as temporary_path,
        tarfile.open(  # type: ignore[call-overload]
            temporary_path,
            "w:gz",
            compresslevel=compression_level,
            copybufsize=1 << 22,
            dereference=True,
        ) as tar,
    ):
        for name, source in members.items():
            tar.add(source, name, filter=_remove_owner)


def quantize_archive(source: PathLike, path: PathLike) -> None:
    """Write the model of an archive or a run directory to `path`, with 8-bit weights."""
    with open_archive_directory(source) as directory:
        from allennlp.models import archival

        read_config(directory)
        members = _find_members(directory, Path(archival.get_weights_path(directory)))
        _write_int8_archive(path, members)


def _write_int8_archive(path: PathLike, members: dict[str, Path]) -> None:
    from allennlp.nn import util

    state_dict = util.read_state_dict(members.pop("weights.th"))
    with tempfile.TemporaryDirectory() as directory:
        write_version(Path(directory), INT8_FORMAT_VERSION)
        write_int8_weights(state_dict, Path(directory, INT8_WEIGHTS_FILE))
        replaced = {name: Path(directory, name) for name in (FORMAT_FILE, INT8_WEIGHTS_FILE)}
        write_archive(path, members | replaced)


def _find_members(
    directory: Path, weights_path: Path, extra_patterns: Sequence[str] = ()
) -> dict[str, Path]:
    # The config is first, so that `read_archive_config` stops before the weights.
    members = {CONFIG_FILE: directory / CONFIG_FILE, "weights.th": weights_path}
    for pattern in ["vocabulary", "meta.json", FORMAT_FILE, ASSETS_DIRECTORY, *extra_patterns]:
        for path in sorted(directory.glob(pattern)):
            members.setdefault(path.relative_to(directory).as_posix(), path)
    return members


def _remove_owner(member: tarfile.TarInfo) -> tarfile.TarInfo:
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


def _wrap_archive_model(stock_archive_model: Callable[..., str]) -> Callable[..., str]:
    @wraps(stock_archive_model)
    def archive_model(
        serialization_dir: PathLike,
        weights: str = "best.th",
        archive_path: PathLike | None = None,
        include_in_archive: list[str] | None = None,
    ) -> str:
        directory = Path(serialization_dir)
        config = json.loads((directory / CONFIG_FILE).read_bytes())
        if not is_our_archive(directory, config):
            return stock_archive_model(serialization_dir, weights, archive_path, include_in_archive)
        write_version(directory)
        members = _find_members(directory, directory / weights, include_in_archive or ())
        target = Path(archive_path or directory)
        target = target / "model.tar.gz" if target.is_dir() else target
        model_config = config["model"]
        is_int8 = isinstance(model_config, dict) and model_config.get("weight_storage") == "int8"
        (_write_int8_archive if is_int8 else write_archive)(target, members)
        logger.info("Wrote the archive %s", target)
        return str(target)

    return archive_model
