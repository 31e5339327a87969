"""Loads an input table, labelled or not, into the SQL table `input_rows`.

Its columns are `row_index`, `text`, `text_hash`, `time`, `group_name_<i>` for each --by column,
and those of `PredictionReader`.
"""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from iest_plugin.analysis.trends.arrays import convert_to_strings, unescape_formulas
from iest_plugin.analysis.trends.database import Database, fetch_row, load_table
from iest_plugin.analysis.trends.labelling import get_or_create_labelled_file
from iest_plugin.analysis.trends.options import TrendOptions
from iest_plugin.analysis.trends.predictions import Emotion, PredictionReader
from iest_plugin.analysis.trends.time_column import find_time_column
from iest_plugin.common.errors import InputError, PathLike
from iest_plugin.formats.output_columns import find_output_columns
from iest_plugin.formats.tables import ReadOptions, open_table
from iest_plugin.formats.tables.columns import get_column_index
from iest_plugin.predictors.labelling import ModelOptions

# Keywords and examples use only the start of a longer text.
_MAX_STORED_CHARACTERS = 1000
# Two texts are repeats if they are equal apart from these, letter case and spaces.
_IGNORED_IN_REPEATS = r"^\s*rt\s+@\w+:?|@\w+|https?://\S+|[\t\r\n]"
_REPEAT_KEY = f"replace(regexp_replace(lower(text), '{_IGNORED_IN_REPEATS}', '', 'g'), ' ', '')"
# Texts of which nothing remains, such as links or redacted posts, are not repeats of each other.
_SELECT_LIST = f"""
    * REPLACE (left(text, {_MAX_STORED_CHARACTERS}) AS text),
    coalesce(nullif(hash({_REPEAT_KEY}), hash('')), hash(row_index)) AS text_hash
"""


@dataclass
class LoadedInput:
    name: str
    emotions: list[Emotion]
    time_column: str | None
    group_columns: list[str]
    # The file that holds the labels, if the input had none.
    labelled_path: Path | None
    notes: list[str]


def load_input(
    database: Database,
    source: PathLike,
    options: TrendOptions,
    models: ModelOptions,
    reading: ReadOptions | None,
    labelled_prefix: Path,
) -> LoadedInput:
    """An unlabelled input is loaded before the model runs, so that its errors come first."""
    notes: list[str] = []
    # The reader adds a column for each dotted path into nested records.
    paths = tuple(name for name in [*options.by, options.time] if name and "." in name)
    with open_table(source, replace(reading or ReadOptions(), header_names=paths)) as table:
        text_index = table.text_index
        assert text_index is not None
        group_names = {
            get_column_index(table, name, "--by", table.metadata_columns): name
            for name in options.by
        }
        time_column = find_time_column(table, options, notes)
        output_columns = find_output_columns(table.columns)
        predictions = output_columns and PredictionReader(
            table, output_columns, models.min_confidence
        )
        time_indices = time_column.indices if time_column else ()

        def convert_cells(column: pa.Array) -> pa.Array:
            strings = convert_to_strings(column)
            is_escaped = output_columns and table.format in ("csv", "tsv")
            return unescape_formulas(strings) if is_escaped else strings

        def convert_batch(batch: dict[int, pa.Array]) -> dict[str, Any]:
            texts = convert_cells(batch[text_index]).fill_null("")
            times = pa.nulls(len(texts), pa.timestamp("us"))
            if time_column:
                times = pa.array(time_column.parse_batch([batch[i] for i in time_indices]))
            groups = {
                f"group_name_{position}": convert_cells(batch[index])
                for position, index in enumerate(group_names)
            }
            labels = predictions.convert_batch(batch) if predictions else {}
            return {"text": texts, "time": times, **groups, **labels}

        indices = [text_index, *time_indices, *group_names]
        indices += predictions.get_column_indices() if predictions else []
        load_table(database, "input_rows", table, indices, convert_batch, _SELECT_LIST)
        notes += table.notes
        if time_column is None and options.interval is not None:
            raise InputError(
                f"--interval is {options.interval!r}, but {table.source.name} has no time column; "
                "name one with --time"
            )

        labelled_path = None
        if predictions is None:
            content_hash = fetch_row(
                database, "SELECT sum(hash(row_index, text, text_hash)) FROM input_rows"
            )[0]
            labelled_path = get_or_create_labelled_file(
                source, table, models, reading, labelled_prefix, content_hash
            )
            predictions = _append_predictions(database, labelled_path)
        elif models.archives or models.labels:
            notes.append("The input is already labelled, so -m and --labels were not used.")
        if models.min_confidence and output_columns and output_columns.confidence is None:
            notes.append("The input has no 'confidence' column, so --min-confidence was not used.")
        return LoadedInput(
            name=table.source.name,
            emotions=predictions.get_emotions(),
            time_column=" + ".join(table.columns[index] for index in time_indices) or None,
            group_columns=list(group_names.values()),
            labelled_path=labelled_path,
            notes=notes,
        )


def _append_predictions(database: Database, path: Path) -> PredictionReader:
    with open_table(path, ReadOptions(require_text=False)) as table:
        output_columns = find_output_columns(table.columns)
        assert output_columns is not None
        reader = PredictionReader(table, output_columns)
        indices = reader.get_column_indices()
        load_table(database, "predictions", table, indices, reader.convert_batch)
    database.execute("""
        CREATE OR REPLACE TABLE input_rows AS FROM input_rows JOIN predictions USING (row_index);
        DROP TABLE predictions
    """)
    return reader
