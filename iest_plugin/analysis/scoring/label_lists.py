"""Converts cells that hold several labels to one indicator column for each label."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from iest_plugin.analysis.scoring.records import Records, encode_distinct
from iest_plugin.common.errors import InputError
from iest_plugin.formats.examples import NEUTRAL, match_labels
from iest_plugin.formats.label_sets import (
    MAX_LABELS,
    find_label_separator,
    is_label_list,
    parse_cell_targets,
)

_MAX_SEPARATOR_SAMPLE = 5000


def split_label_lists(
    records: Records, separator: str | None, known_labels: Sequence[str], notes: list[str]
) -> Records:
    """Replace `values` by `indicators` if the values are lists of labels.

    A `separator` of None is detected, and "" disables splitting. `known_labels` are the other
    side's labels: if they include every value, the values are classes.
    """
    if records.values is None or records.declared_labels:
        return records
    codes, distinct = encode_distinct(records.values)
    sample = [cell for cell in distinct[:_MAX_SEPARATOR_SAMPLE] if cell]
    if not separator and len(match_labels(sample, known_labels)) == len(sample):
        return records
    has_brackets = any(map(is_label_list, sample))
    if separator is None and not has_brackets:
        separator = find_label_separator([*sample, *known_labels])
        if separator:
            notes.append(
                f"The labels in {records.source.name} were split at {separator!r}; "
                "--label-separator '' keeps each value as one class."
            )
    if not separator and not has_brackets:
        return records
    indicators = parse_indicators(records, records.values, separator)
    if has_brackets and "" in distinct:
        # `[]` is the empty set in such a column, so an empty cell is a missing value.
        for column in indicators.values():
            column[codes == distinct.index("")] = np.nan
    return replace(records, values=None, indicators=indicators)


def parse_indicators(
    records: Records, cells: pa.Array, separator: str | None, labels: Sequence[str] = ()
) -> dict[str, np.ndarray]:
    """Return a column of targets for each label in `cells` or in `labels`."""
    codes, distinct = encode_distinct(cells)
    # Each label's target in each distinct cell.
    targets = {label: np.zeros(len(distinct), np.float32) for label in labels}
    for code, cell in enumerate(distinct):
        try:
            cell_targets = parse_cell_targets(cell, separator) or {}
        except InputError as error:
            raise records.create_error(np.argmax(codes == code), str(error)) from None
        for label, target in cell_targets.items():
            if label not in targets:
                targets[label] = np.zeros(len(distinct), np.float32)
            targets[label][code] = target
            if len(targets) > MAX_LABELS:
                raise create_label_limit_error(f"more than {MAX_LABELS:,}")
    # A column of empty lists still needs one indicator, to mark its missing rows.
    targets = targets or {NEUTRAL: np.zeros(len(distinct), np.float32)}
    return {label: values[codes] for label, values in targets.items()}


def create_label_limit_error(count_text: str) -> InputError:
    return InputError(
        f"found {count_text} different labels, and the limit is {MAX_LABELS:,}; "
        "check --gold-column and --prediction-column"
    )
