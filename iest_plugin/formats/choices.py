"""Validation of a cell against a task's fixed set of values."""

from collections.abc import Sequence

from iest_plugin.common.errors import InputError, PathLike


def parse_choice(
    path: PathLike, line: int, cell: str, field_name: str, choices: Sequence[str]
) -> str:
    choice = cell.strip().lower()
    if choice not in choices:
        cause = f"found the {field_name} {cell[:40]!r}; expected one of {', '.join(choices)}"
        raise InputError.at(path, line, cause)
    return choice
