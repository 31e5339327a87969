"""Encoders for the submission files of the IEST and EmoInt shared tasks."""

import zipfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO, Any

from iest_plugin.common.errors import InputError
from iest_plugin.formats.emoint import EMOTIONS as EMOINT_EMOTIONS
from iest_plugin.formats.emoint import parse_emotion
from iest_plugin.formats.examples import match_labels
from iest_plugin.formats.iest import LABELS as IEST_LABELS
from iest_plugin.formats.tables import Table
from iest_plugin.formats.tables.chunks import Chunk
from iest_plugin.formats.tables.encoders.base import EncodedChunk, Encoder, Writer
from iest_plugin.predictors.labelling.labeller import EMOTION, EMOTIONS
from iest_plugin.tasks import INTENSITY, Column


class IestEncoder(Encoder):
    """One label on each line."""

    def __init__(self, table: Table, columns_by_model: list[list[Column]]) -> None:
        super().__init__(table, {}, escape_formulas=False)
        (columns,) = columns_by_model
        labels = _get_label_indices(columns, "p")
        self._iest_labels = match_labels(labels, IEST_LABELS)
        if not labels or len(self._iest_labels) < len(labels) or EMOTIONS in columns:
            raise InputError(
                f"an IEST submission needs a classifier of {', '.join(IEST_LABELS)} that gives "
                "each text exactly one label, such as zero-shot"
            )
        self._emotion_index = columns.index(EMOTION)

    def encode(self, chunk: Chunk, added_columns: Sequence[Any]) -> EncodedChunk:
        lines = (f"{self._iest_labels[label]}\n" for label in added_columns[self._emotion_index])
        return EncodedChunk("".join(lines).encode())

    @contextmanager
    def open_writer(self, stream: IO[bytes]) -> Iterator[Writer]:
        yield lambda encoded: stream.write(encoded.content)


class EmoIntEncoder(Encoder):
    """A zip file of `{emotion}-pred.txt`: the input's rows, with the predicted score last."""

    def __init__(self, table: Table, columns_by_model: list[list[Column]]) -> None:
        super().__init__(table, {}, escape_formulas=False)
        if table.format != "emoint":
            raise InputError(
                "an EmoInt submission needs rows of id, tweet, emotion and score, separated by "
                f"tabs; the format of {table.source.name} is {table.format}"
            )
        indices = _get_label_indices(columns_by_model[0], INTENSITY)
        model_labels = match_labels(EMOINT_EMOTIONS, indices)
        if len(model_labels) < len(EMOINT_EMOTIONS):
            raise InputError(
                f"an EmoInt submission needs an intensity model of {', '.join(EMOINT_EMOTIONS)}; "
                "name one with -m"
            )
        self._column_indices = {emotion: indices[label] for emotion, label in model_labels.items()}

    def encode(self, chunk: Chunk, added_columns: Sequence[Any]) -> EncodedChunk:
        lines = []
        rows = zip(chunk.lines, *chunk.get_columns(), strict=True)
        for index, (line_number, tweet_id, tweet, raw_emotion, _) in enumerate(rows):
            emotion = parse_emotion(chunk.source_name, line_number, raw_emotion)
            score = added_columns[self._column_indices[emotion]][index]
            lines.append((emotion, f"{tweet_id}\t{tweet}\t{emotion}\t{score:.6f}\n"))
        return EncodedChunk(lines)

    @contextmanager
    def open_writer(self, stream: IO[bytes]) -> Iterator[Writer]:
        lines_by_emotion = defaultdict(list)

        def collect_lines(encoded: EncodedChunk) -> None:
            for emotion, line in encoded.content:
                lines_by_emotion[emotion].append(line)

        yield collect_lines
        with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
            for emotion, lines in lines_by_emotion.items():
                archive.writestr(f"{emotion}-pred.txt", "".join(lines).encode(errors="replace"))


def _get_label_indices(columns: list[Column], role: str) -> dict[str, int]:
    return {str(column.label): index for index, column in enumerate(columns) if column.role == role}
