"""Functions that the tests of the readers and encoders share."""

import io
import json
import zipfile
from pathlib import Path

from iest_plugin.formats.tables import ReadOptions, open_table
from iest_plugin.formats.tables.writing import create_encoder

CASES_DIRECTORY = Path(__file__).parent / "cases"


def read_texts(path, **options):
    with open_table(path, ReadOptions(**options)) as table:
        return [row.text for row in table.iter_rows()]


def read_records(path, **options):
    with open_table(path, ReadOptions(**options)) as table:
        return [dict(zip(table.columns, row.cells, strict=True)) for row in table.iter_rows()]


def read_notes(path, **options):
    with open_table(path, ReadOptions(**options)) as table:
        list(table.iter_chunks())
        return " ".join(table.notes)


def convert_table(path, format, **options):
    """Return the table at `path` in `format`, with the added column `emotion`."""
    stream = io.BytesIO()
    with open_table(path, ReadOptions(**options)) as table:
        encoder = create_encoder(format, table, {"emotion": str})
        with encoder.open_writer(stream) as write:
            for chunk in table.iter_chunks(2):
                write(encoder.encode(chunk, [[text and "joy" for text in chunk.texts]]))
    return stream.getvalue()


def format_json_lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def create_zip(members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return stream.getvalue()
