"""Paths to the fields of a nested record.

A path is a dot-separated list of keys and list indices: `commit.record.langs.0`. The step
`[key=value]` selects the first list element, or the object itself, whose `key` is `value`.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

Step = str | tuple[str, str]

_STEP = re.compile(r"\[([^=\]]+)=([^\]]*)\]|([^.\[]+)")
_MAX_SUGGESTION_DEPTH = 5


@lru_cache(maxsize=1024)
def parse_path(path: str) -> tuple[Step, ...]:
    return tuple(name or (key, value) for key, value, name in _STEP.findall(path))


def get_root_key(path: str) -> str:
    """Return the top-level key that `path` reads first."""
    step = next(iter(parse_path(path)), "")
    return step if isinstance(step, str) else step[0]


def get_field(value: Any, path: str, default: Any = None) -> Any:
    for step in parse_path(path):
        if type(step) is tuple:
            for item in value if type(value) is list else (value,):
                if isinstance(item, dict) and item.get(step[0]) == step[1]:
                    value = item
                    break
            else:
                return default
        elif isinstance(value, dict) and step in value:
            value = value[step]
        elif type(value) is list and str(step).isdecimal() and int(str(step)) < len(value):
            value = value[int(str(step))]
        else:
            return default
    return value


def has_field(value: Any, path: str) -> bool:
    return get_field(value, path, ...) is not ...


def iter_text_paths(value: Any, prefix: tuple[str, ...] = ()) -> Iterator[str]:
    """Yield the paths of the nested strings in `value` that contain a space."""
    if isinstance(value, str) and " " in value and len(prefix) > 1:
        yield ".".join(prefix)
    elif isinstance(value, list) and value and isinstance(value[0], dict):
        yield from iter_text_paths(value[0], prefix)
    elif isinstance(value, dict) and len(prefix) < _MAX_SUGGESTION_DEPTH:
        for key, item in value.items():
            yield from iter_text_paths(item, (*prefix, str(key)))
