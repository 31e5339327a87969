"""Splits column names into words."""

import re


def split_column_name(name: str) -> list[str]:
    """Return the lower-case words of `name`: `createdAt` and `Created at` give the same two."""
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]
