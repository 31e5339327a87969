"""Metrics for each value of a column, and the comparison with a second model."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from iest_plugin.analysis.report.evaluation import Evaluation
from iest_plugin.analysis.report.sampling import truncate_text
from iest_plugin.analysis.report.selections import Selection
from iest_plugin.analysis.scoring.records import (
    convert_to_numbers,
    encode_distinct,
    find_empty_cells,
)

MAX_SLICES = 20
_EMPTY, _REMAINDER = "(empty)", "(other values)"
# The lengths of an ISO 8601 date, month and year.
_DATE_PREFIX_LENGTHS = (10, 7, 4)


def describe_slices(
    evaluation: Evaluation, is_error: np.ndarray, selections: dict[str, Selection]
) -> list[dict[str, Any]]:
    """Describe each `--by` column, and add each slice's errors to `selections`."""
    comparison = evaluation.comparison
    error_rows = evaluation.rows_by_error[is_error[evaluation.rows_by_error]]
    columns: list[dict[str, Any]] = []
    for column, cells in evaluation.gold.metadata.items():
        slices: list[dict[str, Any]] = []
        for value, is_member in group_cells(cells).items():
            rows = np.flatnonzero(is_member)
            scores = comparison.scorer.take(rows).score(comparison.predictions[0][rows])
            names = comparison.scorer.metric_titles
            key = f"slice-{len(columns)}-{len(slices)}"
            selections[key] = Selection(
                f"Errors where {column} is {value}", error_rows[is_member[error_rows]]
            )
            entry = {
                "value": value,
                "tweets": len(rows),
                **{name: scores[name] for name in names},
                "intervals": {name: scores["intervals"][name] for name in names},
                "selection": key,
            }
            if len(comparison.predictions) > 1:
                other_metrics = evaluation.compute_metrics(rows, model_index=1)
                entry["against"] = {name: other_metrics[name] for name in names}
            slices.append(entry)
        columns.append({"column": column, "slices": slices})
    return columns


def select_disagreements(evaluation: Evaluation, names: list[str]) -> dict[str, Selection]:
    """Return the rows on which each of two models scores higher, by descending margin."""
    if len(names) < 2:
        return {}
    margins = np.subtract(*evaluation.row_scores)
    selections = {}
    for key, name, sign in (("better", names[0], 1), ("worse", names[1], -1)):
        order = np.argsort(-sign * margins, kind="stable")
        selections[key] = Selection(
            f"Rows where {name} is better", order[sign * margins[order] > 0]
        )
    return selections


def group_cells(cells: pa.Array) -> dict[str, np.ndarray]:
    """Return a row mask for each group.

    With over MAX_SLICES distinct values, numbers are grouped by quartile, dates by day, month or
    year, and other values by frequency.
    """
    is_empty = find_empty_cells(cells)
    groups = None
    if len(cells.unique()) > MAX_SLICES:
        groups = _group_numbers(cells, is_empty) or _group_dates(cells, is_empty)
    groups = {**(groups or _group_frequent_values(cells)), _EMPTY: is_empty}
    return {name: mask for name, mask in groups.items() if mask.any()}


def _group_numbers(cells: pa.Array, is_empty: np.ndarray) -> dict[str, np.ndarray] | None:
    numbers = convert_to_numbers(cells)
    if np.isnan(numbers[~is_empty]).any():
        return None
    quartiles = np.searchsorted(np.nanquantile(numbers, [0.25, 0.5, 0.75]), numbers)
    masks = filter(np.any, ((quartiles == index) & ~is_empty for index in range(4)))
    return {f"{numbers[mask].min():.10g} to {numbers[mask].max():.10g}": mask for mask in masks}


def _group_dates(cells: pa.Array, is_empty: np.ndarray) -> dict[str, np.ndarray] | None:
    if not pc.all(pc.match_substring_regex(cells.filter(~is_empty), r"^\d{4}-\d\d-\d\d")).as_py():
        return None
    for length in _DATE_PREFIX_LENGTHS:
        prefixes = pc.utf8_slice_codeunits(cells, 0, length)
        if len(prefixes.unique()) <= MAX_SLICES:
            return dict(sorted(_group_frequent_values(prefixes).items()))
    return None


def _group_frequent_values(cells: pa.Array) -> dict[str, np.ndarray]:
    codes, values = encode_distinct(cells)
    frequent = np.argsort(-np.bincount(codes), kind="stable")[:MAX_SLICES]
    groups = {truncate_text(values[code]): codes == code for code in frequent if values[code]}
    remainder = ~np.isin(codes, frequent) & ~find_empty_cells(cells)
    return {**groups, _REMAINDER: remainder}
