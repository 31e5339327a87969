"""Runs a callback before each read of an AllenNLP registry."""

from collections.abc import Callable
from functools import wraps
from typing import Any


def install(prepare_registry: Callable[[type], None]) -> None:
    """`prepare_registry` receives the base class whose registry is about to be read."""
    from allennlp.common import Registrable

    def wrap_method(method: Callable[..., Any]) -> Any:
        @wraps(method)
        def read_registry(base: type, *args: Any, **kwargs: Any) -> Any:
            prepare_registry(base)
            return method(base, *args, **kwargs)

        return classmethod(read_registry)

    for name in ("list_available", "resolve_class_name"):
        setattr(Registrable, name, wrap_method(getattr(Registrable, name).__func__))
