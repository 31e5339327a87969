"""A BiLSTM's weights with both directions on the first axis, copied once in each pass.

IIIDYT's BiLSTM has 50 million weights, so every further copy is a measurable part of a step.
"""

from typing import Any

import torch
from torch import Tensor


def stack_weights(lstm: torch.nn.LSTM, dtype: torch.dtype) -> tuple[Tensor, Tensor, Tensor]:
    """Return the input weight, the bias and the recurrent weight."""
    weight, input_bias, recurrent_bias, recurrent = (
        _StackAndCast.apply(getattr(lstm, name), getattr(lstm, f"{name}_reverse"), dtype)
        for name in ("weight_ih_l0", "bias_ih_l0", "bias_hh_l0", "weight_hh_l0")
    )
    return weight, (input_bias + recurrent_bias)[:, None], recurrent


def apply_stacked_linear(rows: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """Shapes: (2, rows, in), (2, out, in), (2, 1, out) -> (2, rows, out)"""
    return _StackedLinear.apply(rows, weight, bias)


class _StackAndCast(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, first: Tensor, second: Tensor, dtype: torch.dtype) -> Tensor:
        stacked = first.new_empty(2, *first.shape, dtype=dtype)
        stacked[0], stacked[1] = first, second
        return stacked

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        return *gradients[0].unbind(), None  # autograd casts each to its parameter's dtype


class _StackedLinear(torch.autograd.Function):
    """Unlike `baddbmm`, it computes the weight's gradient in the weight's layout."""

    @staticmethod
    def forward(context: Any, rows: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        context.save_for_backward(rows, weight)
        return torch.baddbmm(bias, rows, weight.mT)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        (rows, weight), gradient = context.saved_tensors, gradients[0]
        row_gradient = gradient @ weight if context.needs_input_grad[0] else None
        return row_gradient, gradient.mT @ rows, gradient.sum(1, keepdim=True)
