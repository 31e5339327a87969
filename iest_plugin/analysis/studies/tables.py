"""A study's rows as CSV and Markdown."""

from pathlib import Path
from typing import Any

from iest_plugin.common.atomic import write_atomically
from iest_plugin.formats.tables.writing import write_csv

type Row = dict[str, Any]


def write_tables(rows: list[Row], stem: Path) -> None:
    columns = _get_columns(rows)
    write_csv(f"{stem}.csv", columns, ([*map(row.get, columns)] for row in rows))
    with write_atomically(f"{stem}.md") as temporary_path:
        temporary_path.write_text(format_markdown(rows), encoding="utf-8")


def format_markdown(rows: list[Row]) -> str:
    columns = [column for column in _get_columns(rows) if not column.endswith("_std")]
    cells = ([_format_cell(row, column) for column in columns] for row in rows)
    return "".join(
        f"| {' | '.join(line)} |\n" for line in [columns, ["---"] * len(columns), *cells]
    )


def _get_columns(rows: list[Row]) -> list[str]:
    """Return every key, in the order of the row that has the most."""
    return list(dict.fromkeys(key for row in sorted(rows, key=len, reverse=True) for key in row))


def _format_cell(row: Row, column: str) -> str:
    value = row.get(column, "")
    if not isinstance(value, float) or column.endswith(("dropout", "share")):
        return str(value)
    deviation = row.get(f"{column}_std")
    return f"{value:.4f}" + ("" if deviation is None else f" ± {deviation:.4f}")
