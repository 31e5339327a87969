"""Identifies the archive, if any, whose config the current thread is constructing objects from."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

from iest_plugin.common.errors import InputError


class ArchiveContext(NamedTuple):
    archive_name: str
    # Whether the config is limited to components that fetch, install and import nothing.
    is_restricted: bool
    # Strings from the caller's overrides. The archive did not choose them, so they are trusted.
    override_strings: frozenset[str] = frozenset()
    # The number of enclosing archives, which load this one as with `from_archive`.
    depth: int = 0

    def create_error(self, cause: str) -> InputError:
        return InputError(f"refusing {self.archive_name}: {cause}")


_current_context: ContextVar[ArchiveContext | None] = ContextVar("archive_context", default=None)


def get_archive_context() -> ArchiveContext | None:
    return _current_context.get()


@contextmanager
def set_archive_context(context: ArchiveContext) -> Iterator[None]:
    token = _current_context.set(context)
    try:
        yield
    finally:
        _current_context.reset(token)


def collect_strings(value: Any) -> frozenset[str]:
    """Return the string values, but not the keys, at any depth of a JSON value."""
    if isinstance(value, str):
        return frozenset([value])
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return frozenset().union(*map(collect_strings, value))
    return frozenset()
