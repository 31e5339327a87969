"""WASSA 2017 EmoInt and SemEval-2018 EI-reg files: tab-separated id, tweet, emotion and score."""

from collections.abc import Iterator
from typing import NamedTuple

from iest_plugin.common.errors import InputError, PathLike
from iest_plugin.formats.choices import parse_choice
from iest_plugin.formats.paths import find_matching_files
from iest_plugin.formats.task_rows import SEPARATOR_HINT, TaskLayout, read_task_rows

EMOTIONS = ("anger", "fear", "joy", "sadness")
EMOINT_LAYOUT = TaskLayout(("id", "text", "emotion", "score"), 2, EMOTIONS)


class EmoIntRow(NamedTuple):
    path: str
    line: int
    id: str
    text: str
    emotion: str
    score: float | None


def restore_line_breaks(tweet: str) -> str:
    return tweet.replace("\\n", "\n")


def read_emoint(pattern: PathLike, require_scores: bool) -> Iterator[EmoIntRow]:
    """Yield the rows of every matching file. `require_scores` omits the unscored filler rows."""
    for path in find_matching_files(pattern):
        for row in _read_file(path):
            if "mystery" in row.id:
                if not require_scores:
                    yield row._replace(score=None)
            elif require_scores and row.score is None:
                cause = "the row has no score; use a file with gold scores, such as *.gold.txt"
                raise InputError.at(path, row.line, cause)
            else:
                yield row


def _read_file(path: str) -> Iterator[EmoIntRow]:
    lines = read_task_rows(path, EMOINT_LAYOUT)
    first_index = next((i for i, (_, cells) in enumerate(lines) if len(cells) > 2), None)
    if first_index is not None and lines[first_index][1][0].strip().lower() == "id":
        lines = lines[first_index + 1 :]
    if not lines:
        raise InputError(f"{path} contains no tweets")
    for line_number, cells in lines:
        if len(cells) == 3:
            cells.append("NONE")
        if len(cells) != 4:
            cause = f"expected id, tweet, emotion and score; found {len(cells)} cells"
            cause += f", the first being {cells[0][:30]!r}. {SEPARATOR_HINT}"
            raise InputError.at(path, line_number, cause)
        identifier, tweet, emotion, score = cells
        yield EmoIntRow(
            path,
            line_number,
            identifier.strip(),
            restore_line_breaks(tweet),
            parse_emotion(path, line_number, emotion),
            _parse_score(path, line_number, score.strip()),
        )


def parse_emotion(path: str, line: int, cell: str) -> str:
    return parse_choice(path, line, cell, "emotion", EMOTIONS)


def _parse_score(path: str, line: int, cell: str) -> float | None:
    if cell.upper() == "NONE":
        return None
    try:
        # Scores are at most 1, so a comma is a decimal separator.
        score = float(cell.replace(",", "."))
        if 0 <= score <= 1:
            return score
    except ValueError:
        pass
    cause = f"found the score {cell[:40]!r}; expected a number from 0 to 1, or NONE"
    raise InputError.at(path, line, cause)
