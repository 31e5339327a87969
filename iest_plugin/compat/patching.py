"""Helpers that replace attributes of AllenNLP's modules."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any


def replace_function(stock: Callable[..., Any], replacement: Callable[..., Any]) -> None:
    """Replace `stock` in every loaded AllenNLP module that defines or imports it by name."""
    for module_name, module in sys.modules.copy().items():
        if module_name.startswith("allennlp.") and vars(module).get(stock.__name__) is stock:
            setattr(module, stock.__name__, replacement)


@contextmanager
def patch_attribute(owner: Any, name: str, value: Any) -> Iterator[None]:
    """Set an attribute for the duration of the block. The change is visible to every thread."""
    original = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, original)
