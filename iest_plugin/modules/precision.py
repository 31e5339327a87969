"""Selects the numeric precision of a model's matrix products. It imports torch only on use."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from functools import cache
from typing import TYPE_CHECKING

from iest_plugin.common.errors import InputError

if TYPE_CHECKING:
    import torch

PRECISIONS = ("auto", "fp32", "bf16", "int8")

_precision_override: ContextVar[str | None] = ContextVar("precision_override", default=None)


def resolve_precision(precision: str | None = None) -> str:
    """Return `precision`; for None, that of the enclosing `use_precision`, or IEST_PRECISION."""
    origin, value = "precision", precision or _precision_override.get()
    if value is None:
        origin, value = "IEST_PRECISION", os.environ.get("IEST_PRECISION") or "auto"
    if str(value).lower() not in PRECISIONS:
        raise InputError(f"{origin} is {value!r}; expected auto, fp32, bf16 or int8")
    return value.lower()


@contextmanager
def use_precision(precision: str | None) -> Iterator[None]:
    """Override IEST_PRECISION in the current thread. None keeps the current setting."""
    token = _precision_override.set(resolve_precision(precision))
    try:
        yield
    finally:
        _precision_override.reset(token)


def is_int8_enabled(device: "torch.device") -> bool:
    """Whether a BERT-style encoder on `device` runs in int8 when it needs no gradients."""
    return device.type == "cpu" and resolve_precision() == "int8"


def get_compute_dtype(device: "torch.device") -> "torch.dtype":
    """Return the dtype of the matrix products that torch computes on `device`."""
    import torch

    precision = resolve_precision()
    if precision == "auto" or (precision == "int8" and device.type != "cpu"):
        return torch.bfloat16 if _has_native_bf16(device) else torch.float32
    return torch.bfloat16 if precision == "bf16" else torch.float32


def autocast(device: "torch.device") -> AbstractContextManager:
    import torch

    if get_compute_dtype(device) == torch.float32:
        return nullcontext()
    return torch.autocast(device.type, torch.bfloat16)


@cache
def _has_native_bf16(device: "torch.device") -> bool:
    import torch

    if device.type == "cuda":
        with torch.cuda.device(device):
            return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
