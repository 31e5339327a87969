"""Converts the columns that `allennlp label` wrote to numeric arrays, for any kind of model."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from iest_plugin.analysis.trends.arrays import (
    MISSING_VALUES,
    InvalidValueError,
    convert_to_strings,
    nullify_missing_values,
)
from iest_plugin.common.errors import InputError
from iest_plugin.formats.examples import get_canonical_label, normalize_label
from iest_plugin.formats.numbers import parse_number
from iest_plugin.formats.output_columns import OutputColumns
from iest_plugin.formats.tables import Table
from iest_plugin.tasks import NEUTRAL

# A row's labels are the bits of one signed 64-bit integer.
MAX_LABELS = 63
_MAX_LABEL_LENGTH = 100
# A list as JSON, Python or NumPy prints it: ["joy", "sad"] or ['joy' 'sad'].
_QUOTED_ITEM = re.compile(r"""(["'])(.*?)\1""")


@dataclass
class Emotion:
    """One label of the model. `index` is its bit in `label_mask` and its columns' SQL suffix."""

    name: str
    index: int
    has_share: bool = False
    # Column indices in the table.
    probability_column: int | None = None
    intensity_column: int | None = None

    @property
    def has_intensity(self) -> bool:
        return self.intensity_column is not None

    @property
    def is_neutral(self) -> bool:
        return get_canonical_label(self.name) == NEUTRAL


class PredictionReader:
    """Converts batches to `skip_reason`, `label_mask`, `probability_<i>` and `intensity_<i>`."""

    def __init__(self, table: Table, columns: OutputColumns, min_confidence: float = 0.0) -> None:
        self._table = table
        self._min_confidence = min_confidence
        self._columns = columns
        self._emotions: dict[str, Emotion] = {}
        self._has_labels = columns.emotion is not None or columns.emotions is not None
        if not self._has_labels and not columns.intensities:
            raise InputError(
                f"{table.source.name} has probability columns but no 'emotion' or 'emotions' "
                "column; use the complete output of `allennlp label`"
            )
        if self._has_labels:
            for label, index in columns.probs.items():
                self._get_or_create_emotion(label, has_share=True).probability_column = index
        if columns.emotions is not None:
            self._neutral = self._get_or_create_emotion(self._find_synonym(NEUTRAL), has_share=True)
        for label, index in columns.intensities.items():
            self._get_or_create_emotion(self._find_synonym(label)).intensity_column = index

    def get_emotions(self) -> list[Emotion]:
        """Return the labels found so far, with `neutral` last."""
        return sorted(self._emotions.values(), key=lambda emotion: emotion.is_neutral)

    def get_column_indices(self) -> list[int]:
        columns = self._columns
        indices = [columns.emotion, columns.emotions, columns.confidence, columns.skipped]
        indices += [*columns.probs.values(), *columns.intensities.values()]
        return [index for index in indices if index is not None]

    def convert_batch(self, batch: dict[int, pa.Array]) -> dict[str, pa.Array]:
        """`batch` has the columns of `get_column_indices`, by index."""
        converted = {}
        for emotion in self._emotions.values():
            if emotion.probability_column is not None:
                probabilities = self._convert_numbers(batch, emotion.probability_column)
                converted[f"probability_{emotion.index}"] = probabilities.cast(
                    "float32", safe=False
                )
            if emotion.intensity_column is not None:
                intensities = self._convert_numbers(batch, emotion.intensity_column)
                converted[f"intensity_{emotion.index}"] = intensities

        columns = self._columns
        reason = pa.scalar("no_result")
        if self._has_labels:
            masks, has_result = self._convert_label_columns(batch)
            if columns.confidence is not None:
                confidence = self._convert_numbers(batch, columns.confidence)
                has_confidence = confidence.is_valid()
                reason = pc.if_else(has_confidence, "low_confidence", reason)
                if columns.emotion is None:
                    has_result = has_confidence
                is_below_minimum = pc.less(confidence, self._min_confidence).fill_null(False)
                has_result = pc.and_not(has_result, is_below_minimum)
        else:
            has_result = pc.coalesce(*converted.values()).is_valid()
            masks = np.zeros(len(has_result), np.int64)
        skip_reasons = pc.if_else(has_result, None, reason)
        if columns.skipped is not None:
            written_reasons = nullify_missing_values(convert_to_strings(batch[columns.skipped]))
            # With two models, `skipped` can belong to the one whose labels are not read.
            skip_reasons = pc.coalesce(
                pc.utf8_slice_codeunits(written_reasons, 0, 40), skip_reasons
            )
        return {"skip_reason": skip_reasons, "label_mask": pa.array(masks), **converted}

    def _convert_label_columns(self, batch: dict[int, pa.Array]) -> tuple[np.ndarray, pa.Array]:
        emotion_index, emotions_index = self._columns.emotion, self._columns.emotions
        if emotion_index is not None:
            masks = self._encode_labels(batch[emotion_index], is_list=False)
            has_result = pa.array(masks != 0)
        if emotions_index is not None:
            list_masks = self._encode_labels(batch[emotions_index], is_list=True)
            if emotion_index is None:
                masks = np.full_like(list_masks, 1 << self._neutral.index)
                has_result = pa.array(list_masks != 0)
            # An empty list leaves the `emotion` column's label, which is `neutral`.
            masks = np.where(list_masks, list_masks, masks)
        return masks, has_result

    def _encode_labels(self, column: pa.Array, is_list: bool) -> np.ndarray:
        encoded = convert_to_strings(column).fill_null("").dictionary_encode()
        masks = np.zeros(len(encoded.dictionary), np.int64)
        for index, cell in enumerate(encoded.dictionary.to_pylist()):
            for label in self._split_labels(cell.strip()) if is_list else [cell]:
                key = normalize_label(label)
                if key in self._emotions or key not in MISSING_VALUES:
                    masks[index] |= 1 << self._get_or_create_emotion(label, has_share=True).index
        return masks[encoded.indices.to_numpy()]

    def _split_labels(self, cell: str) -> list[str]:
        if cell.startswith("[") and cell.endswith("]"):
            return [match[2] for match in _QUOTED_ITEM.finditer(cell)] or cell[1:-1].split(",")
        labels, fragments = [], cell.split(",")
        while fragments:  # The longest prefix that is a known label, since one can contain commas.
            lengths = range(min(len(fragments), 5), 1, -1)
            known = (
                n for n in lengths if normalize_label(",".join(fragments[:n])) in self._emotions
            )
            length = next(known, 1)
            labels.append(",".join(fragments[:length]))
            del fragments[:length]
        return labels

    def _find_synonym(self, label: str) -> str:
        """Return the name under which `label` is known: a second model's `sadness` is `sad`."""
        if normalize_label(label) in self._emotions:
            return label
        canonical = get_canonical_label(label)
        classes = (emotion.name for emotion in self._emotions.values() if emotion.has_share)
        return next((name for name in classes if get_canonical_label(name) == canonical), label)

    def _get_or_create_emotion(self, label: str, has_share: bool = False) -> Emotion:
        key = normalize_label(label)
        if key not in self._emotions:
            if len(self._emotions) == MAX_LABELS or len(label) > _MAX_LABEL_LENGTH:
                raise InputError(
                    f"{self._table.source.name} has the label {label[:40]!r}, which passes the "
                    f"limit of {MAX_LABELS} labels of up to {_MAX_LABEL_LENGTH} characters"
                )
            self._emotions[key] = Emotion(label.strip(), len(self._emotions))
        self._emotions[key].has_share |= has_share
        return self._emotions[key]

    def _convert_numbers(self, batch: dict[int, pa.Array], index: int) -> pa.Array:
        column = batch[index]
        if not pa.types.is_floating(column.type):
            column = convert_to_strings(column)
            column = pc.if_else(pc.equal(column, ""), None, column)
        try:
            numbers = column.cast(pa.float64())
        except pa.ArrowInvalid:
            numbers = self._parse_localized_numbers(nullify_missing_values(column), index)
        return pc.if_else(pc.is_finite(numbers), numbers, None)

    def _parse_localized_numbers(self, strings: pa.Array, index: int) -> pa.Array:
        try:
            return pc.replace_substring(strings, ",", ".").cast(pa.float64())
        except pa.ArrowInvalid:
            cells = strings.to_pylist()
        numbers = [cell and parse_number(cell) for cell in cells]
        for row_index, (cell, number) in enumerate(zip(cells, numbers, strict=True)):
            if cell and number is None:
                cause = f"{self._table.columns[index]!r} is {cell[:40]!r}; expected a number"
                raise InvalidValueError(row_index, cause)
        return pa.array(numbers, pa.float64())
