"""Parsing of numbers in table cells."""

import math
import re

_THOUSANDS = re.compile(r"-?[1-9]\d{0,2},\d{3}")


def parse_number(text: str) -> float | None:
    """Return the finite number in `text`, or None. `0,5` is valid; `1,500` is ambiguous."""
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        return None
    return value if math.isfinite(value) and not _THOUSANDS.fullmatch(text.strip()) else None
