"""Users' tables, streamed in constant memory and written back with added columns."""

from iest_plugin.formats.tables.chunks import Chunk, Row
from iest_plugin.formats.tables.columns import MissingTextColumnError
from iest_plugin.formats.tables.reading import open_table, read_columns
from iest_plugin.formats.tables.sources import ReadOptions
from iest_plugin.formats.tables.table import Table

__all__ = [
    "Chunk",
    "MissingTextColumnError",
    "ReadOptions",
    "Row",
    "Table",
    "open_table",
    "read_columns",
]
