"""A thread-local replacement for transformers' `no_init_weights`."""

from collections.abc import Callable
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

_RANDOM_FILL_NAMES = frozenset({"normal_", "uniform_", "kaiming_uniform_"})


class _SkipRandomFill(TorchFunctionMode):
    def __torch_function__(
        self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        if getattr(function, "__name__", None) in _RANDOM_FILL_NAMES:
            tensor = args[0] if args else kwargs["tensor"]
            if isinstance(tensor, torch.nn.Parameter):  # A non-persistent buffer is not restored.
                return tensor
        return function(*args, **kwargs)


def skip_weight_initialization() -> TorchFunctionMode:
    """Skip, in this thread only, the random initialization of parameters that will be restored."""
    return _SkipRandomFill()
