"""`FromParams` support for `X | None`, which is not a `typing.Union` on a CUDA host's 3.12."""

import typing
from types import UnionType
from typing import Any


def install() -> None:
    from allennlp.common import from_params

    stock_remove_optional = from_params.remove_optional

    def remove_optional(annotation: Any) -> Any:
        if isinstance(annotation, UnionType):
            annotation = typing.Union[annotation.__args__]  # noqa: UP007
        return stock_remove_optional(annotation)

    from_params.remove_optional = remove_optional
