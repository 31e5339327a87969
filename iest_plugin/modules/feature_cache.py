"""Features of frozen networks, kept on disk across epochs, seeds and processes."""

import logging
import os
import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from iest_plugin.common.errors import InputError

logger = logging.getLogger(__name__)

DEFAULT_GIGABYTES = 20.0

_PAGE_SIZE = 16_384
_LOCK_TIMEOUT_SECONDS = 60
# Releases up to 0.4.0 wrote `.lmdb` stores, which count against the limit until they are evicted.
_STORE_SUFFIXES = (".sqlite", ".lmdb")
# SQLITE_ERROR is a damaged schema: the statements are fixed.
_DAMAGE_CODES = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)

_is_enabled = ContextVar("is_feature_cache_enabled", default=False)


@contextmanager
def enable_feature_cache(enable: bool = True) -> Iterator[None]:
    """Use the cache outside training too. By default, prediction writes nothing about its texts."""
    token = _is_enabled.set(enable or _is_enabled.get())
    try:
        yield
    finally:
        _is_enabled.reset(token)


def is_feature_cache_enabled() -> bool:
    return _is_enabled.get()


def get_cache_directory() -> Path:
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("IEST_CACHE_DIR") or home / "iest-plugin") / "features"


def get_max_cache_bytes() -> int:
    """Return the limit on the total size of all stores."""
    setting = os.environ.get("IEST_CACHE_GB") or DEFAULT_GIGABYTES
    try:
        return int(float(setting) * 1e9)
    except (ValueError, OverflowError):
        raise InputError(f"IEST_CACHE_GB is {setting!r}; expected a number of gigabytes") from None


class FeatureStore:
    """One network's features, in an SQLite file. Any failure of the store is a cache miss.

    The file is read without a memory map, so damage raises an error and not a signal, and each
    value has a checksum. A connection lasts for one call, so threads and forks can share a store.

    At the size limit, other networks' stores are evicted, least recently used first. Then this one
    stops growing: evicting its own rows would make every read of an epoch a miss.
    """

    def __init__(self, fingerprint: str) -> None:
        self._path = get_cache_directory() / f"{fingerprint}.sqlite"
        self._max_bytes = get_max_cache_bytes()
        self._is_writable = self._max_bytes > 0

    def get(self, keys: Sequence[bytes]) -> list[bytearray | None]:
        """Return each key's value, or None if it is absent or damaged."""
        values: list[bytearray | None] = [None] * len(keys)
        if self._max_bytes <= 0:
            return values
        with self._handle_errors(), self._open_connection() as connection:
            connection.execute("BEGIN")
            for index, key in enumerate(keys):
                query = "SELECT checksum, value FROM features WHERE key = ?"
                checksum, value = connection.execute(query, (key,)).fetchone() or (None, None)
                if isinstance(value, bytes) and checksum == _compute_checksum(key, value):
                    values[index] = bytearray(value)
        return values

    def put(self, values: dict[bytes, bytes]) -> None:
        """Store `values` in one transaction."""
        if not self._is_writable:
            return
        rows = [(key, _compute_checksum(key, value), value) for key, value in values.items()]
        with self._handle_errors(), self._open_connection() as connection, connection:
            self._evict_other_stores(sum(map(len, values.values())))
            page_count = max(self._max_bytes // _PAGE_SIZE, 1)
            connection.execute(f"PRAGMA max_page_count = {page_count}")
            connection.executemany("INSERT OR REPLACE INTO features VALUES (?, ?, ?)", rows)

    @contextmanager
    def _open_connection(self) -> Iterator[sqlite3.Connection]:
        self._path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        with closing(sqlite3.connect(self._path, _LOCK_TIMEOUT_SECONDS)) as connection:
            connection.text_factory = bytes
            # The journal still survives a killed process. A power loss can only cause misses.
            connection.executescript(
                f"PRAGMA synchronous = OFF; PRAGMA page_size = {_PAGE_SIZE};"
                "CREATE TABLE IF NOT EXISTS features (key BLOB UNIQUE, checksum INT, value BLOB)"
            )
            with suppress(OSError):
                os.utime(self._path)  # for the eviction order
            yield connection

    @contextmanager
    def _handle_errors(self) -> Iterator[None]:
        try:
            yield
        except (OSError, UnicodeDecodeError, sqlite3.Error) as error:
            # The low byte is the primary result code.
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code in _DAMAGE_CODES or isinstance(error, UnicodeDecodeError):
                logger.warning("Deleting the damaged feature cache %s: %s", self._path, error)
                _remove_store(self._path)
            elif self._is_writable:
                self._is_writable = False
                logger.warning(
                    "Cannot add to the feature cache in %s (%s), so the remaining features are "
                    "computed each time. IEST_CACHE_GB sets its size.",
                    self._path.parent,
                    error,
                )

    def _evict_other_stores(self, incoming_bytes: int) -> None:
        stats = {}
        for path in self._path.parent.iterdir():
            if path.suffix in _STORE_SUFFIXES:
                with suppress(FileNotFoundError):
                    stats[path] = path.stat()
        excess = incoming_bytes + sum(stat.st_size for stat in stats.values()) - self._max_bytes
        for path in sorted(stats.keys() - {self._path}, key=lambda path: stats[path].st_mtime):
            if excess > 0:
                excess -= stats[path].st_size
                _remove_store(path)


def _compute_checksum(key: bytes, value: bytes) -> int:
    return zlib.crc32(value, zlib.crc32(key))


def _remove_store(path: Path) -> None:
    for member in path.parent.glob(f"{path.name}*"):  # its journal too
        with suppress(OSError):  # on Windows, another process may have it open
            member.unlink()
