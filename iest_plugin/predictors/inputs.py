"""Converts the inputs of a predictor to strings."""

import numbers
import sys
from typing import Any

from iest_plugin.common.errors import InputError
from iest_plugin.common.limits import get_length_error
from iest_plugin.formats.tables.records import find_record_text


def convert_to_text(value: Any) -> str | None:
    """Return the text to score, or None if `value` is null or blank. A number gives its digits."""
    if not isinstance(value, str):
        pandas = sys.modules.get("pandas")  # Its nulls exist only if the caller has imported it.
        if value is None or (pandas and (value is pandas.NA or value is pandas.NaT)):
            return None
        if not isinstance(value, numbers.Real):
            raise InputError(f"expected a text, found a {type(value).__name__}")
        return None if value != value else str(value)
    if error_message := get_length_error(value):
        raise InputError(error_message)
    return value if value.strip() else None


def get_record_text(record: Any) -> str | None:
    """Return the text of a JSON input: an object with a text key, or a record of an export."""
    if record is None:
        return None
    if not isinstance(record, dict):
        raise InputError(f'expected {{"text": "…"}}, found a {type(record).__name__}')
    return convert_to_text(find_record_text(record))
