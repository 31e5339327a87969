"""A linear layer whose weight gradient is estimated by importance sampling of its rows.

That gradient is a third of a training step's arithmetic. It is a sum over subwords,
and most terms are much smaller than those of the trigger and of misclassified texts. Sampling a
small term with probability p, and dividing it by p, leaves the sum unbiased.
"""

from typing import Any

import torch
import torch.nn.functional as F

# The variance that sampling may add, as a fraction of the terms' summed squared norms.
_MAX_ADDED_VARIANCE = 0.5


def apply_sampled_linear(layer: torch.nn.Linear, rows: torch.Tensor) -> torch.Tensor:
    """Return `layer(rows)`, with exact gradients for the rows and the bias."""
    return _SampledLinear.apply(rows, layer.weight, layer.bias)


class _SampledLinear(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, rows: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor
    ) -> torch.Tensor:
        context.save_for_backward(rows, weight)
        return F.linear(rows, weight, bias)

    @staticmethod
    def backward(context: Any, *gradients: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        (gradient,), (rows, weight) = gradients, context.saved_tensors
        norms = gradient.norm(dim=1).double()
        # A term whose norm exceeds this is always sampled; with equal norms, every term is.
        threshold = _MAX_ADDED_VARIANCE * norms.square().sum() / norms.sum()
        probabilities = (norms / threshold).clamp(max=1).float()
        sampled = (torch.rand_like(probabilities) < probabilities).nonzero().squeeze(1)
        scaled = gradient.index_select(0, sampled).div_(probabilities[sampled, None])
        return (
            gradient @ weight if context.needs_input_grad[0] else None,
            scaled.T @ rows.index_select(0, sampled),
            gradient.sum(0),
        )
