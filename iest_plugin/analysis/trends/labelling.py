"""Labels an input that has no output columns, once for each combination of texts and models."""

import hashlib
import importlib.metadata
import os
from pathlib import Path

from iest_plugin.common.errors import PathLike
from iest_plugin.formats.paths import STANDARD_INPUT
from iest_plugin.formats.tables import ReadOptions, Table
from iest_plugin.predictors.labelling import ModelOptions, label_file


def get_or_create_labelled_file(
    source: PathLike,
    table: Table,
    models: ModelOptions,
    reading: ReadOptions | None,
    prefix: Path,
    content_hash: int,
) -> Path:
    """Return `<prefix>.labelled-<digest>.parquet`. `label_file` resumes an interrupted run."""
    key = repr(
        [content_hash, models.compute_fingerprint(), importlib.metadata.version("iest-plugin")]
    )
    digest = hashlib.sha256(key.encode()).hexdigest()[:10]
    path = prefix.with_name(f"{prefix.name}.labelled-{digest}.parquet")
    if not path.exists():
        is_stream = os.fspath(source) == STANDARD_INPUT or Path(source).is_fifo()
        # `open_table` has consumed a stream, and keeps its content in a temporary file.
        label_file(table.source.path if is_stream else source, path, models, reading)
    return path
