"""Selects the output format and creates its encoder."""

import os
from pathlib import Path

from iest_plugin.common.errors import InputError, PathLike
from iest_plugin.formats.paths import get_suffix_format
from iest_plugin.formats.tables import Table
from iest_plugin.formats.tables.writing import ENCODERS, Encoder, create_encoder
from iest_plugin.predictors.labelling.labeller import EMOTIONS, Labeller
from iest_plugin.predictors.labelling.submissions import EmoIntEncoder, IestEncoder
from iest_plugin.predictors.labelling.terminal import TerminalEncoder

# These formats have a selection of the columns, so their encoders need each column's role.
_ROLE_ENCODERS = {"iest": IestEncoder, "emoint": EmoIntEncoder, "table": TerminalEncoder}
OUTPUT_FORMATS = [*ENCODERS, *_ROLE_ENCODERS]
SUBMISSION_FORMATS = ("iest", "emoint")
_SUBMISSION_SUFFIXES = {".labels": "iest", ".zip": "emoint"}
_BINARY_FORMATS = ("parquet", "xlsx", "emoint")


def choose_format(output: PathLike | None, format: str | None, on_terminal: bool) -> str:
    if format is None:
        if output is None:
            return "table" if on_terminal else "jsonl"
        format = get_suffix_format(output) or _SUBMISSION_SUFFIXES.get(Path(output).suffix.lower())
        if format not in OUTPUT_FORMATS:
            raise InputError(
                f"cannot tell what to write to {os.fspath(output)}; end its name with .csv, .tsv, "
                ".jsonl, .parquet or .xlsx, or give --format"
            )
    if format not in OUTPUT_FORMATS:
        raise InputError(f"unknown format {format!r}; expected one of {', '.join(OUTPUT_FORMATS)}")
    if on_terminal and format in _BINARY_FORMATS:
        raise InputError(f"{format} output is binary; name a file with -o")
    return format


def create_output_encoder(format: str, table: Table, labeller: Labeller, exact: bool) -> Encoder:
    if format in _ROLE_ENCODERS:
        return _ROLE_ENCODERS[format](table, labeller.columns_by_model)
    types = {
        name: list[str] if column == EMOTIONS else column.type
        for name, column in labeller.columns.items()
    }
    return create_encoder(format, table, types, escape_formulas=not exact)
