"""Recognises the columns that `allennlp label` added to a table."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from iest_plugin.formats.examples import get_canonical_label
from iest_plugin.formats.iest import LABELS

_NUMBERED_NAME = re.compile(r"(.+)_([2-9]|[1-9]\d{1,2})", re.DOTALL)
_FIXED_ROLES = ("emotion", "emotions", "confidence", "skipped", "truncated", "contributions")
_STATUS_ROLES = ("skipped", "truncated", "contributions")
_LABEL_ROLES = ("p", "intensity")


class OutputColumns(NamedTuple):
    """Column indices of the latest `label` run. A column that the run did not write is None."""

    emotion: int | None
    emotions: int | None
    confidence: int | None
    # The `p_<label>` and `intensity_<label>` columns, by label.
    probs: dict[str, int]
    intensities: dict[str, int]
    skipped: int | None
    # The output columns of every run. None of them holds gold labels.
    indices: frozenset[int]


class _Name(NamedTuple):
    position: int
    role: str
    label: str
    # 1 for `emotion`, 2 for `emotion_2`.
    number: int


def find_output_columns(columns: Sequence[str]) -> OutputColumns | None:
    """Return the output columns among `columns`, or None if `label` did not write the table.

    A classifier's output is identified by `confidence` together with `p_<label>`, so an `emotion`
    column without those is not output. `label` appends `_2`, `_3`... to each name that its input
    already has, so the columns of one run can have different suffixes.
    """
    names = _parse_names(columns)
    runs = _find_contiguous_runs(names) or _find_reordered_run(names)
    intensities = [name for name in names if _is_intensity_output(name, names)]
    if not runs and not intensities:
        return None
    latest_run = runs[-1] if runs else []
    outputs = [*(name for run in runs for name in run), *intensities]
    first_position = min(name.position for name in outputs)
    statuses = [name for name in names[first_position:] if name.role in _STATUS_ROLES]
    latest_position = min(name.position for name in latest_run or intensities)
    latest_statuses = [name for name in statuses if name.position > latest_position]
    return OutputColumns(
        emotion=_get_latest(latest_run, "emotion").get(""),
        emotions=_get_latest(latest_run, "emotions").get(""),
        confidence=_get_latest(latest_run, "confidence").get(""),
        probs=_get_latest(latest_run, "p"),
        intensities=_get_latest(intensities, "intensity"),
        skipped=_get_latest(latest_statuses, "skipped").get(""),
        indices=frozenset(name.position for name in [*outputs, *statuses]),
    )


def _parse_names(columns: Sequence[str]) -> list[_Name]:
    keys = {column.strip().casefold() for column in columns}
    names = []
    for position, column in enumerate(columns):
        name, number = column.strip(), 1
        # `p_LABEL_2` has no suffix unless `p_LABEL` is a column too.
        match = _NUMBERED_NAME.fullmatch(name)
        if match and (match[1].casefold() in keys or match[1].casefold() in _FIXED_ROLES):
            name, number = match[1], int(match[2])
        role, _, label = re.sub("^[Pp] ", "p_", name).partition("_")
        is_output_name = role.casefold() in (_LABEL_ROLES if label else _FIXED_ROLES)
        names.append(_Name(position, role.casefold() if is_output_name else "", label, number))
    return names


def _find_contiguous_runs(names: list[_Name]) -> list[list[_Name]]:
    """Find each sequence of `emotion`, an optional `emotions`, `confidence` and `p_<label>`."""
    codes = {"emotion": "e", "emotions": "s", "confidence": "c", "p": "p"}
    layout = "".join(codes.get(name.role, " ") for name in names)
    return [names[match.start() : match.end()] for match in re.finditer("es?cp+", layout)]


def _find_reordered_run(names: list[_Name]) -> list[list[_Name]]:
    """Find one run by name alone, in a table whose columns were moved or deleted."""
    probs = [name for name in names if name.role == "p"]
    # One column such as `p_id` is not evidence, unless it is named after an emotion.
    has_probs = len(probs) > 1 or any(get_canonical_label(name.label) in LABELS for name in probs)
    if not has_probs or not _get_latest(names, "confidence"):
        return []
    latest = [_get_latest(names, role).get("") for role in ("emotion", "emotions", "confidence")]
    return [[*(names[position] for position in latest if position is not None), *probs]]


def _is_intensity_output(name: _Name, names: list[_Name]) -> bool:
    if name.role != "intensity":
        return False
    # These two are also SemEval's gold columns.
    if name.label.casefold() in ("score", "class") and name.number == 1:
        return any(following.role in _STATUS_ROLES for following in names[name.position + 1 :][:1])
    return True


def _get_latest(names: list[_Name], role: str) -> dict[str, int]:
    """Map each label to the position of its column with the highest suffix."""
    matching = sorted((name for name in names if name.role == role), key=lambda name: name.number)
    return {name.label: name.position for name in matching}
