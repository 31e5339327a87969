"""Decides whether a training table holds classes, label sets or numbers."""

import logging
from collections.abc import Mapping
from typing import Any

from iest_plugin.common.errors import InputError
from iest_plugin.formats.label_sets import (
    find_gold_column,
    find_indicator_columns,
    find_label_separator,
    get_cell_text,
    get_gold_column,
    is_label_list,
)
from iest_plugin.formats.numbers import parse_number
from iest_plugin.formats.tables import ReadOptions, open_table

logger = logging.getLogger(__name__)

# Integers with at most this many distinct values are class ids or ratings, not measurements.
_MAX_NUMBERED_CLASSES = 30
_MULTI_LABEL = {"multi_label": True, "numeric": False}


def detect_target_settings(path: str, settings: Mapping[str, Any]) -> dict[str, Any]:
    """Return the `table` reader's settings that `path` determines, given the user's `settings`."""
    _check_target_settings(settings)
    label_column, multi_label = settings.get("label_column"), settings.get("multi_label")
    options = ReadOptions(settings.get("text_column"), settings.get("encoding"))
    with open_table(path, options) as table:
        if next(table.iter_rows(), None) is None:
            raise InputError(f"{path} has no rows")
        for name in settings.get("label_columns") or ():
            get_gold_column(table, name)
        if settings.get("label_columns") or settings.get("label_separator"):
            return _MULTI_LABEL
        may_have_columns = (
            not label_column and multi_label is not False and not settings.get("numeric")
        )
        if (
            may_have_columns
            and find_gold_column(table, None) is None
            and (names := find_indicator_columns(table))
        ):
            logger.warning("Training one output for each 0/1 column: %s.", ", ".join(names))
            return {**_MULTI_LABEL, "label_columns": names}
        index = get_gold_column(table, label_column)
        # Each distinct value, with the line of its first occurrence.
        lines: dict[str, int] = {}
        cells = []
        for row in table.iter_rows():
            if cell := get_cell_text(row.cells[index]):
                cells.append(cell)
                lines.setdefault(cell, row.line)
    numeric = settings.get("numeric")
    if numeric:
        return {"numeric": True}
    if multi_label is not False and any(map(is_label_list, lines)):
        logger.warning("The labels are lists; set dataset_reader.multi_label false for classes.")
        return _MULTI_LABEL
    is_numeric = numeric is None and not multi_label and _are_measurements(cells)
    if multi_label is not False:
        _check_separated_labels(path, lines, is_numeric)
    return _MULTI_LABEL if multi_label else {"numeric": is_numeric}


def _check_target_settings(settings: Mapping[str, Any]) -> None:
    label_column, label_columns = settings.get("label_column"), settings.get("label_columns")
    if not isinstance(label_column, str | None):
        raise InputError(
            f"dataset_reader.label_column is {label_column!r}; expected one column name. "
            "For a 0/1 column for each label, set dataset_reader.label_columns"
        )
    for name in ("label_columns", "accept_labels"):
        value = settings.get(name) or []
        if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
            raise InputError(f"dataset_reader.{name} is {value!r}; expected a list of strings")
    for name in ("label_columns", "label_separator", "multi_label"):
        conflicts = {
            "numeric": bool(settings.get("numeric")),
            "multi_label": settings.get("multi_label") is False,
            "label_column": name == "label_columns" and bool(label_column),
            "label_columns": name == "label_separator" and bool(label_columns),
        }
        for other_name, is_conflict in conflicts.items():
            if settings.get(name) and is_conflict:
                raise InputError(
                    f"dataset_reader.{name} conflicts with dataset_reader.{other_name} "
                    f"({settings[other_name]!r}); set one of them to null"
                )


def _check_separated_labels(path: str, lines: Mapping[str, int], is_numeric: bool) -> None:
    """Raise `InputError` if a value such as `joy,sad` or `3,12` seems to hold several labels."""
    if is_numeric:
        # A comma is a decimal mark, unless its parts also occur alone, as label ids do.
        joined = [cell for cell in lines if "," in cell]
        id_lists = [cell for cell in joined if set(map(str.strip, cell.split(","))) <= lines.keys()]
        separator = "," if 2 * len(id_lists) > len(joined) else None
        alternative = "numeric to true if it is a number"
    else:
        separator = find_label_separator(list(lines))
        alternative = "multi_label to false to keep each value as one class"
    if separator:
        cell = next((cell for cell in lines if separator in cell), next(iter(lines)))
        cause = (
            f"{cell[:40]!r} looks like several labels. Set dataset_reader.label_separator to "
            f"{separator!r} to split it, or dataset_reader.{alternative}"
        )
        raise InputError.at(path, lines[cell], cause)


def _are_measurements(cells: list[str]) -> bool:
    """A few words among numbers do not make classes: the reader reports them with their line."""
    numbers = [number for number in map(parse_number, cells) if number is not None]
    has_many_values = len(set(numbers)) > _MAX_NUMBERED_CLASSES
    has_fractions = not all(map(float.is_integer, numbers))
    return len(numbers) > len(cells) / 2 and (has_many_values or has_fractions)
