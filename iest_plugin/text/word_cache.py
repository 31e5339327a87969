"""A bounded cache of per-word results."""

from collections.abc import Callable
from typing import Any, TypeVar

MAX_ENTRIES = 100_000
MAX_KEY_LENGTH = 40

Value = TypeVar("Value")


class WordCache(dict[str, Value]):
    """`cache[word]` is `compute(word)`.

    Unlike `functools.lru_cache`, it bounds the size of its keys too, and it can be pickled.
    """

    def __init__(self, compute: Callable[[str], Value]) -> None:
        self._compute = compute

    def __missing__(self, word: str) -> Value:
        value = self._compute(word)
        if len(word) <= MAX_KEY_LENGTH:
            if len(self) >= MAX_ENTRIES:
                self.clear()
            self[word] = value
        return value

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._compute,)
