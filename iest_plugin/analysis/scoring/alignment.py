"""Pairs each gold row with its prediction, and verifies that they describe the same text."""

import os
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from iest_plugin.analysis.scoring.records import Records, RowIndex, find_empty_cells
from iest_plugin.common.errors import InputError
from iest_plugin.formats.emoint import restore_line_breaks
from iest_plugin.formats.examples import normalize_label

_NON_WORD_CHARACTERS = re.compile(r"\W+")


def align_predictions(gold: Records, predictions: Records) -> Records:
    """Return `predictions` in the order of `gold`: by id if both have ids, else by position.

    Where both sides give a row's id, emotion or text, they must agree.
    """
    if gold.emotions is not None:
        predictions = predictions.drop_filler_rows()
    has_emotions = _is_complete(gold.emotions) and _is_complete(predictions.emotions)
    if _is_complete(gold.ids) and _is_complete(predictions.ids):
        predictions = _align_by_id(gold, predictions, has_emotions)
    if len(predictions) != len(gold):
        raise InputError(
            f"{predictions.source.name} has {len(predictions):,} predictions, but there are "
            f"{len(gold):,} gold rows; expected one for each, in the same order"
        )
    _check_same_rows(gold, predictions, "id", gold.ids, predictions.ids)
    if has_emotions:
        _check_same_rows(gold, predictions, "emotion", gold.emotions, predictions.emotions)
    _check_same_rows(gold, predictions, "text", gold.texts, predictions.texts)
    return predictions


def _is_complete(cells: pa.Array | None) -> bool:
    return cells is not None and not find_empty_cells(cells).any()


def _align_by_id(gold: Records, predictions: Records, has_emotions: bool) -> Records:
    gold_keys, keys = (_build_keys(records, has_emotions) for records in (gold, predictions))
    if gold_keys.equals(keys) or len(gold_keys.unique()) < len(gold):
        return predictions
    gold_indices = pc.index_in(keys, gold_keys).fill_null(-1).to_numpy()
    for index in np.flatnonzero(gold_indices < 0)[:1]:
        key = _describe_key(predictions, index, has_emotions)
        raise predictions.create_error(index, f"no gold row has {key}; are these of one split?")
    predicted_indices, first_rows, inverse = np.unique(gold_indices, True, True)
    for index in np.flatnonzero(first_rows[inverse] != np.arange(len(keys)))[:1]:
        key = _describe_key(predictions, index, has_emotions)
        location = predictions.format_location(first_rows[inverse[index]])
        raise predictions.create_error(index, f"{key} was already predicted at {location}")
    if len(predicted_indices) < len(gold):
        missing = np.setdiff1d(np.arange(len(gold)), predicted_indices)
        raise InputError(
            f"{predictions.source.name} has no prediction for {len(missing):,} of the "
            f"{len(gold):,} gold rows; the first has "
            f"{_describe_key(gold, missing[0], has_emotions)} ({gold.format_location(missing[0])})"
        )
    return predictions.take(first_rows)


def _build_keys(records: Records, has_emotions: bool) -> pa.Array:
    if not has_emotions:
        return records.ids
    separator = pa.scalar("\t", pa.large_string())
    return pc.binary_join_element_wise(records.ids, records.emotions, separator)


def _describe_key(records: Records, index: RowIndex, has_emotions: bool) -> str:
    row = records.take(np.array([index]))
    assert row.ids is not None
    description = f"the id {row.ids[0].as_py()!r:.40}"
    if has_emotions and row.emotions is not None:
        description += f" with the emotion {row.emotions[0].as_py()!r:.40}"
    return description


def _check_same_rows(
    gold: Records,
    predictions: Records,
    field_name: str,
    gold_cells: pa.Array | None,
    cells: pa.Array | None,
) -> None:
    if gold_cells is None or cells is None:
        return
    is_different = pc.not_equal(gold_cells, cells).to_numpy(zero_copy_only=False)
    rows = np.flatnonzero(is_different & ~find_empty_cells(gold_cells) & ~find_empty_cells(cells))
    pairs = zip(gold_cells.take(rows).to_pylist(), cells.take(rows).to_pylist(), strict=True)
    for index, (expected, found) in zip(rows, pairs, strict=True):
        if field_name == "text" and _is_same_text(expected, found):
            continue
        # The excerpts start shortly before the first difference.
        start = max(len(os.path.commonprefix([expected, found])) - 30, 0)
        expected, found = (
            "…" * (start > 0) + text[start : start + 60] for text in (expected, found)
        )
        raise predictions.create_error(
            index,
            f"the {field_name} is {found!r}, but at {gold.format_location(index)} it is "
            f"{expected!r}; the rows must be the same, in the same order",
        )


def _is_same_text(expected: str, found: str) -> bool:
    """Only letters and digits are compared: a spreadsheet can escape, trim or replace the rest."""
    if found.removeprefix("'") == expected:
        return True
    first, second = (normalize_label(restore_line_breaks(text)) for text in (expected, found))
    return _NON_WORD_CHARACTERS.sub("", first) == _NON_WORD_CHARACTERS.sub("", second)
