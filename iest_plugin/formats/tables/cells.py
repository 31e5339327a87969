"""Conversion of cell values to text."""

import base64
import datetime
import json
import math
import re
from typing import Any

_SURROGATE = re.compile("[\ud800-\udfff]")


class LiteralFloat(float):
    """A float that keeps its source literal, so that `1.10` is not written as `1.1`."""

    __slots__ = ("literal",)

    def __init__(self, literal: str) -> None:
        self.literal = literal

    def __str__(self) -> str:
        return self.literal


def format_cell(cell: Any) -> str:
    if isinstance(cell, str):
        return cell
    if cell is None:
        return ""
    if isinstance(cell, bool):
        return "true" if cell else "false"
    if isinstance(cell, (list, tuple, dict)):
        return format_json(cell)
    if isinstance(cell, (datetime.date, datetime.time)):
        return cell.isoformat()
    if isinstance(cell, bytes):
        return base64.b64encode(cell).decode()
    return str(cell)


_encode_json = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=format_cell).encode


def format_json(value: Any) -> str:
    try:
        return _encode_json(value)
    except ValueError:
        return _encode_json(_replace_non_finite(value))


def _replace_non_finite(value: Any) -> Any:
    """Replace NaN with null and infinity with a string, since JSON has neither."""
    if isinstance(value, dict):
        return {key: _replace_non_finite(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_replace_non_finite(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value


def replace_surrogates(text: str) -> tuple[str, int]:
    """Return `text` with U+FFFD for each lone surrogate, and the number of replacements."""
    return _SURROGATE.subn("\ufffd", text)


def encode_utf8(text: str) -> tuple[bytes, int]:
    """Return `text` as UTF-8, and the number of lone surrogates replaced with U+FFFD."""
    try:
        return text.encode(), 0
    except UnicodeEncodeError:
        text, replaced_count = replace_surrogates(text)
        return text.encode(), replaced_count
