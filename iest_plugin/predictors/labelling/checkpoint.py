"""The results of an unfinished run, stored beside its output so that it can be resumed."""

import hashlib
import json
import marshal
import shutil
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import numpy as np

from iest_plugin.common.errors import InputError, PathLike
from iest_plugin.predictors.labelling.inference import ModelResult

# The exclusive lock rejects a second run, and lets the write-ahead log work without shared memory.
# With that log a commit needs no fsync, and a crash loses only the latest commits.
_SCHEMA = """
    PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
    BEGIN EXCLUSIVE;
    CREATE TABLE IF NOT EXISTS results (
        key BLOB, model INTEGER, label_count INTEGER,
        statuses BLOB, scores BLOB, truncated BLOB, contributions TEXT,
        PRIMARY KEY (key, model)
    );
    COMMIT;
"""
# The last version whose bytes depend on the values alone, and not on object identity.
_MARSHAL_VERSION = 2


class Checkpoint:
    """Results by chunk. A key covers the settings and the texts, so no result can be stale."""

    def __init__(self, database: sqlite3.Connection, directory: Path, fingerprint: str) -> None:
        self._database = database
        self._lock = threading.Lock()
        self._fingerprint = fingerprint
        # A fixed name, so that the next run overwrites the partial output of a killed one.
        self.temporary_path = directory / "output.partial"

    def compute_key(self, chunk_index: int, texts: Sequence[str | None]) -> bytes:
        serialized = marshal.dumps([self._fingerprint, chunk_index, texts], _MARSHAL_VERSION)
        return hashlib.sha256(serialized).digest()

    def load_results(self, key: bytes) -> list[ModelResult] | None:
        query = "SELECT * FROM results WHERE key = ? ORDER BY model"
        with self._lock:
            rows = self._database.execute(query, [key]).fetchall()
        results = [
            ModelResult(
                np.frombuffer(statuses, np.uint8),
                np.frombuffer(scores, np.float32).reshape(-1, label_count),
                np.frombuffer(truncated, bool),
                json.loads(contributions),
            )
            for _, _, label_count, statuses, scores, truncated, contributions in rows
        ]
        return results or None

    def save_results(self, chunks: Iterable[tuple[bytes, Sequence[ModelResult]]]) -> None:
        """Store each (key, results) pair, in one transaction."""
        rows = [
            (
                key,
                model_index,
                result.scores.shape[1],
                result.statuses.tobytes(),
                result.scores.tobytes(),
                result.truncated.tobytes(),
                json.dumps(result.contributions),
            )
            for key, results in chunks
            for model_index, result in enumerate(results)
        ]
        with self._lock, self._database:
            self._database.executemany("INSERT INTO results VALUES (?, ?, ?, ?, ?, ?, ?)", rows)


def get_checkpoint_directory(output: PathLike) -> Path:
    path = Path(output).resolve()
    return path.with_name(f"{path.name}.unfinished")


@contextmanager
def open_checkpoint(output: PathLike, fingerprint: str) -> Iterator[Checkpoint]:
    """If the block succeeds, `temporary_path` replaces `output`. Otherwise the results remain."""
    path, directory = Path(output).resolve(), get_checkpoint_directory(output)
    # The file to be replaced may be private, so the partial output is too.
    directory.mkdir(0o700 if path.exists() else 0o777, parents=True, exist_ok=True)
    database_path = directory / "results.sqlite"
    try:
        connection = sqlite3.connect(database_path, timeout=0, check_same_thread=False)
        with closing(connection) as database:
            database.executescript(_SCHEMA)
            checkpoint = Checkpoint(database, directory, fingerprint)
            is_resumable = False
            try:
                yield checkpoint
                if path.exists():
                    shutil.copymode(path, checkpoint.temporary_path)
                checkpoint.temporary_path.replace(path)
            except BaseException:
                is_resumable = bool(database.execute("SELECT 1 FROM results LIMIT 1").fetchall())
                raise
            finally:
                checkpoint.temporary_path.unlink(missing_ok=True)
                if not is_resumable:
                    database.close()
                    database_path.unlink()
                    with suppress(OSError):  # The directory may contain the user's files.
                        directory.rmdir()
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
            raise InputError(f"another run is writing {path}; wait for it to finish") from None
        raise InputError(
            f"cannot store results in {directory} ({error}); free disk space, or delete that "
            "directory to restart"
        ) from None
