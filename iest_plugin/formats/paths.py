"""Expansion of a path, a glob or a directory into a list of input files."""

import glob
import os
import re
from collections.abc import Iterable
from pathlib import Path, PurePath

from iest_plugin.common.errors import InputError, PathLike

STANDARD_INPUT = "-"

_COMPRESSION_SUFFIX = re.compile(r"\.(gz|bz2|xz|zst|zstd)$")
_FORMATS_BY_SUFFIX = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".json": "json",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".parquet": "parquet",
    ".xlsx": "xlsx",
}
# The files with posts in an X or Mastodon account archive. Other files hold private messages.
_ACCOUNT_POSTS = re.compile(r"tweets?(-part\d+)?\.js|outbox\.json")


def get_display_name(path: PathLike) -> str:
    return "standard input" if path == STANDARD_INPUT else os.fspath(path)


def get_content_suffix(path: PathLike) -> str:
    """Return the lower-case suffix of `path`, ignoring a compression suffix."""
    return PurePath(_COMPRESSION_SUFFIX.sub("", os.fspath(path).lower())).suffix


def get_suffix_format(path: PathLike) -> str | None:
    return _FORMATS_BY_SUFFIX.get(get_content_suffix(path))


def find_matching_files(pattern: PathLike) -> list[str]:
    """Expand a path, a glob, or a comma-separated list of them, without duplicates."""
    pattern = os.fspath(pattern)
    if pattern == STANDARD_INPUT or os.path.exists(pattern):
        return [pattern]
    paths = []
    for part in (os.path.expanduser(part.strip()) for part in pattern.split(",")):
        matches = [part] if os.path.exists(part) else glob.glob(part, recursive=True)
        if not matches:
            raise InputError(f"no file matches {part!r}")
        paths += sorted(matches, key=_get_sort_key)
    return list(dict.fromkeys(paths))


def find_input_files(pattern: PathLike) -> list[str]:
    """Like `find_matching_files`, but replace each directory with the data files under it."""
    paths = []
    for path in find_matching_files(pattern):
        if path != STANDARD_INPUT and os.path.isdir(path):
            files = (file for file in Path(path).rglob("*") if file.is_file())
            names = select_data_files(path, (str(file.relative_to(path)) for file in files))
            paths += [os.path.join(path, name) for name in names]
        else:
            paths.append(path)
    return list(dict.fromkeys(paths))


def select_data_files(container_name: str, relative_paths: Iterable[str]) -> list[str]:
    """Return the members of a directory or zip file that are parts of its table, in order."""
    paths = sorted(filter(_is_visible, relative_paths), key=_get_sort_key)
    selected = (
        [path for path in paths if _ACCOUNT_POSTS.fullmatch(PurePath(path).name)]
        or [path for path in paths if get_suffix_format(path)]
        or paths
    )
    if not selected:
        raise InputError(f"{container_name} contains no data files")
    return selected


def _is_visible(relative_path: str) -> bool:
    """Exclude hidden files, `__MACOSX`, Spark's `_SUCCESS` and the checkpoints of `label`."""
    parts = PurePath(relative_path).parts
    return not any(part.startswith((".", "_")) or part.endswith(".unfinished") for part in parts)


def _get_sort_key(path: str) -> list[int | str]:
    """Order `tweets.js` before `tweets-part2.js`, and that before `tweets-part10.js`."""
    segments = re.split(r"([0-9]+)", path.replace(".", "\0"))
    return [int(segment) if index % 2 else segment for index, segment in enumerate(segments)]
