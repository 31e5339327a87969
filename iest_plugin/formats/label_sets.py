"""Multi-label targets in a table: 0/1 columns, a JSON list or object, or a separated string."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from iest_plugin.common.errors import InputError
from iest_plugin.formats.examples import Example, normalize_label
from iest_plugin.formats.numbers import parse_number
from iest_plugin.formats.output_columns import find_output_columns
from iest_plugin.formats.tables import Row, Table
from iest_plugin.formats.tables.cells import format_cell
from iest_plugin.formats.tables.columns import LABEL_NAMES, find_column, format_names

LABEL_SET_NAMES = (*LABEL_NAMES, "labels", "emotions")
# Every row stores a target for each label.
MAX_LABELS = 1000

_SEPARATORS = ",;|/+&\n"
_BOOLEANS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_MISSING_VALUES = ("", "nan", "na", "n/a", "#n/a", "<na>", "null", "none")
# The flags of social-media exports, which are 0/1 columns but not labels.
_FLAG_NAME = re.compile(
    r"(is|has)[_ ]?(retweet|reply|quote|media|url|link|verified).*|(.*[_. ])?verified"
    r"|retweet(ed)?|favorited|truncated|possibly_sensitive|example_very_unclear|.*_count",
    re.IGNORECASE,
)
_MAX_INDICATOR_VALUES = 50

_LIST_START = re.compile(r"""\[|\{\s*["'}]|\(\s*["')]|c\(""")
# The lists that Python, NumPy and R print: `['a', 'b']`, `['a' 'b']`, `{'a'}`, `c("a", "b")`.
_PRINTED_LIST = re.compile(r"\[([^][]*)\]|\{([^{}:]*)\}|c?\(([^()]*)\)")
_QUOTED_ITEM = re.compile(r"""'([^']*)'|"([^"]*)\"""")


def get_cell_text(cell: Any) -> str:
    """Return `cell` as stripped text. pandas writes an empty cell as NaN."""
    return "" if isinstance(cell, float) and math.isnan(cell) else format_cell(cell).strip()


def is_label_list(cell: Any) -> bool:
    """Whether `cell` starts like a list or an object, valid or not."""
    return bool(_LIST_START.match(get_cell_text(cell)))


def parse_label_list(cell: Any, separator: str | None = None) -> list[str] | None:
    """Return the labels in `cell`, or None if it is neither a valid list nor split by `separator`.

    A list is JSON, a Parquet list, or a list as Python, NumPy or R prints it.
    """
    text = get_cell_text(cell)
    if is_label_list(text):
        items = _parse_json(text)
        if not isinstance(items, list):
            items = _parse_printed_list(text)
        if items is None or any(isinstance(item, (list, dict)) for item in items):
            return None
    elif separator:
        items = text.split(separator)
    else:
        return None
    return [label for item in items if (label := get_cell_text(item))]


def find_label_separator(cells: Sequence[str]) -> str | None:
    """Return the character that appears to join several labels in `cells`, if there is one.

    The evidence is a cell with a part that is also a whole cell, or a part of another value.
    """
    values = {normalize_label(cell) for cell in set(cells)}
    for separator in _SEPARATORS:
        part_sets = [{part.strip() for part in value.split(separator)} - {""} for value in values]
        counts = Counter(part for parts in part_sets for part in parts)
        if any(len(parts) > 1 and any(counts[part] > 1 for part in parts) for parts in part_sets):
            return separator
    # With spaces, `very happy` may be one class, so every word must also occur alone.
    word_sets = [set(value.split()) for value in values]
    return " " if any(len(words) > 1 and words <= values for words in word_sets) else None


def find_gold_column(table: Table, name: str | None) -> int | None:
    """Return the index of the column `name`. By default, a standard name that is not output."""
    excluded = _get_output_indices(table) if name is None else ()
    columns = ["" if index in excluded else column for index, column in enumerate(table.columns)]
    return find_column(columns, name, LABEL_SET_NAMES)


def get_gold_column(table: Table, name: str | None) -> int:
    """Like `find_gold_column`, but raise `InputError` if there is no such column."""
    if (index := find_gold_column(table, name)) is not None:
        return index
    expected = f"({', '.join(LABEL_SET_NAMES)})" if name is None else repr(name)
    is_output = name is None and _get_output_indices(table)
    raise InputError(
        f"{table.source.name} has no label column {expected}"
        f"{' but the predictions of allennlp label' if is_output else ''}; its columns are "
        f"{format_names(table.columns)}. Name one in the reader's label_column, or one for each "
        "label in label_columns"
    )


def find_indicator_columns(table: Table) -> list[str]:
    """Return the columns that mostly hold 0 or 1, if there are at least two of them."""
    excluded = {table.text_index, *_get_output_indices(table)}
    value_counts: dict[int, Counter[str]] = {
        index: Counter()
        for index, name in enumerate(table.columns)
        if index not in excluded and not _FLAG_NAME.fullmatch(name.strip())
    }
    for row in table.iter_rows():
        for index, counts in list(value_counts.items()):
            counts[get_cell_text(row.cells[index])] += 1
            if len(counts) > _MAX_INDICATOR_VALUES:
                del value_counts[index]
        if len(value_counts) < 2:
            return []
    names = [table.columns[index] for index, counts in value_counts.items() if _is_binary(counts)]
    return names if len(names) > 1 else []


def read_label_sets(
    table: Table,
    label_column: str | None = None,
    label_columns: Sequence[str] | None = None,
    separator: str | None = None,
) -> list[Example]:
    """Return the rows of `table`, each with a target for every label in alphabetical order."""
    if label_columns:
        return list(_read_indicator_columns(table, label_columns))
    index, path = get_gold_column(table, label_column), table.source.name
    rows = [
        (row.line, row.text or "", _read_cell_targets(table, row, index, separator))
        for row in table.iter_rows()
    ]
    spellings = get_most_common_spellings(
        [label for *_, targets in rows for label in targets or ()]
    )
    if len(spellings) > MAX_LABELS:
        raise InputError(
            f"{path} has {len(spellings):,} distinct labels in {table.columns[index]!r}; "
            f"the limit is {MAX_LABELS:,}"
        )
    labels = sorted(spellings.values())
    # Among lists, no label is `[]`, so an empty cell is a row that was not labelled.
    has_lists = any(is_label_list(row.cells[index]) for row in table.iter_rows())
    examples = []
    for line, text, targets in rows:
        vector = dict.fromkeys(labels, math.nan if targets is None and has_lists else 0.0)
        for label, target in (targets or {}).items():
            vector[spellings[normalize_label(label)]] = target
        examples.append(Example(text, None, None, path, line, vector))
    return examples


def get_most_common_spellings(labels: list[str]) -> dict[str, str]:
    """Map each label's comparison key to its most frequent spelling."""
    return {normalize_label(label): label for label, _ in reversed(Counter(labels).most_common())}


def _get_output_indices(table: Table) -> frozenset[int]:
    output_columns = find_output_columns(table.columns)
    return output_columns.indices if output_columns else frozenset()


def _is_binary(value_counts: Counter[str]) -> bool:
    target_counts: Counter[float | None] = Counter()
    for value, count in value_counts.items():
        if value.lower() not in _MISSING_VALUES:
            target_counts[parse_target(value)] += count
    # A majority is enough, so that the reader reports an invalid cell and no label is dropped.
    return 2 * (target_counts[0] + target_counts[1]) > target_counts.total()


def _read_cell_targets(
    table: Table, row: Row, index: int, separator: str | None
) -> dict[str, float] | None:
    try:
        return parse_cell_targets(get_cell_text(row.cells[index]), separator)
    except InputError as error:
        raise InputError.at(table.source.name, row.line, str(error)) from None


def parse_cell_targets(text: str, separator: str | None) -> dict[str, float] | None:
    """Return the targets that one cell names, or None if it is empty. Errors have no location."""
    if not is_label_list(text):
        labels = parse_label_list(text, separator) if separator else [text]
        return dict.fromkeys(labels or (), 1.0) if text else None
    if text.startswith("{") and isinstance(targets := _parse_json(text), dict):
        return {label.strip(): _convert_target(label, targets[label]) for label in targets}
    labels = parse_label_list(text)
    if labels is None:
        cause = f'found {text[:40]!r}; expected a JSON list, such as ["joy", "sad"]'
    elif _is_target_vector(labels):
        cause = (
            f"{text[:40]!r} is a vector of targets; expected label names, or a 0/1 column for each "
            "label in the reader's label_columns"
        )
    else:
        return dict.fromkeys(labels, 1.0)
    raise InputError(cause)


def _is_target_vector(items: list[str]) -> bool:
    """`[0, 1]` may be two label ids, but `[0, 1, 0]` and `[0.2, 0.9]` cannot be."""
    targets = list(map(parse_target, items))
    if not all(target is not None and 0 <= target <= 1 for target in targets):
        return False
    return len(set(targets)) < len(targets) or not set(targets) <= {0, 1}


def _read_indicator_columns(table: Table, names: Sequence[str]) -> Iterator[Example]:
    indices = {name.strip(): get_gold_column(table, name) for name in sorted(names, key=str.strip)}
    if len(set(indices.values())) < len(names):
        raise InputError(
            f"{table.source.name}: the label columns {format_names(names)} name a column twice"
        )
    for row in table.iter_rows():
        targets = {name: _get_target(table, row, name, row.cells[i]) for name, i in indices.items()}
        yield Example(row.text or "", None, None, table.source.name, row.line, targets)


def _get_target(table: Table, row: Row, label: str, cell: Any) -> float:
    try:
        return _convert_target(label, cell)
    except InputError as error:
        raise InputError.at(table.source.name, row.line, str(error)) from None


def _convert_target(label: str, cell: Any) -> float:
    text = get_cell_text(cell)
    target = parse_target(text)
    if target is None or target < 0 or target > 1:
        cause = (
            f"the target of {label!r} is {text[:40]!r}; expected a number from 0 to 1, or an empty "
            "cell for a missing target. The reader's label_columns lists the label columns"
        )
        raise InputError(cause)
    return target


def parse_target(text: str) -> float | None:
    """Return NaN for a missing target, and None for a text that is not a number."""
    text = text.lower()
    if text in _MISSING_VALUES:
        return math.nan
    return _BOOLEANS[text] if text in _BOOLEANS else parse_number(text)


def _parse_json(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _parse_printed_list(text: str) -> list[str] | None:
    if not (match := _PRINTED_LIST.fullmatch(text)):
        return None
    content = match[match.lastindex or 0]
    if not content.lstrip().startswith(("'", '"')):
        is_numeric = content.replace(" ", "").replace(".", "").isdecimal()  # NumPy's `[3 12]`
        return content.split() if is_numeric else content.split(",")
    if _QUOTED_ITEM.sub("", content).replace(",", "").strip():
        return None
    return [single or double for single, double in _QUOTED_ITEM.findall(content)]
