"""An LSTM's two directions as one batched recurrence, over tokens with no padding."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch

from iest_plugin.modules.transfers import copy_to_device

State = tuple[torch.Tensor, torch.Tensor]

# The input term of the gates is computed for spans of this many tokens, which bounds its memory.
_SPAN_TOKEN_COUNT = 2048


class Packing:
    """Orders the tokens of a batch by time step, longest text first, once for each direction.

    Tokens are numbered as in `padded[mask]`. `order[direction]` lists them in reading order, and
    `flat_indices` locates them in the flattened batch. A CPU mask avoids a wait for the GPU.
    """

    def __init__(self, mask: torch.Tensor, device: torch.device) -> None:
        is_token = mask.cpu().numpy()
        lengths = is_token.sum(1)
        rows = np.argsort(-lengths, kind="stable")
        starts, lengths = (lengths.cumsum() - lengths)[rows], lengths[rows]
        steps = np.arange(lengths[0])[:, None]
        is_active = steps < lengths
        forward, backward = starts + steps, starts + lengths - 1 - steps
        self.step_sizes: list[int] = is_active.sum(1).tolist()
        indices = copy_to_device(
            np.stack([forward[is_active], backward[is_active], np.flatnonzero(is_token)]), device
        )
        self.order, self.flat_indices = indices[:2], indices[2]

    def unpack(self, packed: torch.Tensor) -> torch.Tensor:
        """Shape: (2, packed tokens, dim) -> (tokens, 2 * dim)"""
        directions = zip(packed, self.order.argsort(1), strict=True)
        return torch.cat([states.index_select(0, indices) for states, indices in directions], 1)


def run_lstm(
    compute_input_terms: Callable[[slice], torch.Tensor],
    step_sizes: list[int],
    recurrent: torch.Tensor,
    state: State | None = None,
    projection: torch.Tensor | None = None,
    cell_clip: float | None = None,
    output_clip: float | None = None,
    stepwise: bool = False,
) -> tuple[torch.Tensor, State]:
    """Return the outputs, (2, packed tokens, hidden), and the state after the last step.

    `compute_input_terms(span)` returns the input term of the gates, bias included, for those packed
    tokens: (2, tokens, 4 * cells), in the order input, forget, candidate, output. `recurrent` is
    (2, hidden, 4 * cells), and `state` is the (hidden, cell) pair that every text starts from.
    With `stepwise`, each span is one time step.
    """
    hidden, cell = state or (None, None)
    needs_weight_gradient = torch.is_grad_enabled() and recurrent.requires_grad
    weight = recurrent.detach()
    outputs = []
    for span, span_sizes in _split_into_spans(step_sizes, 1 if stepwise else _SPAN_TOKEN_COUNT):
        previous_states: list[torch.Tensor] = []
        input_terms = compute_input_terms(span)
        if needs_weight_gradient:
            input_terms = _RecurrentGradient.apply(input_terms, recurrent, previous_states)
        for size, gates in zip(span_sizes, input_terms.split(span_sizes, 1), strict=True):
            recurrent_term = None if hidden is None else torch.bmm(hidden[:, :size], weight)
            if needs_weight_gradient:
                step_input = weight.new_zeros(2, 1, weight.size(1)) if hidden is None else hidden
                previous_states.append(step_input.detach()[:, :size].expand(-1, size, -1))
            cell = None if cell is None else cell[:, :size]
            hidden, cell = _run_step(gates, recurrent_term, cell, cell_clip)
            if projection is not None:
                hidden = torch.bmm(hidden, projection)
            if output_clip:
                hidden = hidden.clamp(-output_clip, output_clip)
            outputs.append(hidden)
    assert hidden is not None and cell is not None
    return torch.cat(outputs, 1), (hidden, cell)


def _run_step(
    gates: torch.Tensor,
    recurrent_term: torch.Tensor | None,
    cell: torch.Tensor | None,
    clip: float | None,
) -> State:
    if recurrent_term is not None:
        gates = (
            recurrent_term.add_(gates)
            if recurrent_term.shape == gates.shape
            else gates + recurrent_term
        )
    input_gate, forget_gate, candidate, output_gate = gates.chunk(4, 2)
    # The cell stays in fp32: in bf16 its rounding errors would accumulate over the steps.
    update = (input_gate.sigmoid() * candidate.tanh()).float()
    cell = update if cell is None else update.addcmul_(forget_gate.sigmoid(), cell)
    if clip:
        cell = cell.clamp(-clip, clip)
    return output_gate.sigmoid() * cell.tanh().to(gates.dtype), cell


def _split_into_spans(step_sizes: list[int], token_count: int) -> Iterator[tuple[slice, list[int]]]:
    start = end = first_step = 0
    for step, size in enumerate(step_sizes, 1):
        end += size
        if end - start >= token_count or step == len(step_sizes):
            yield slice(start, end), step_sizes[first_step:step]
            start, first_step = end, step


class _RecurrentGradient(torch.autograd.Function):
    """Computes the recurrent weight's gradient in one matmul, instead of one for each time step.

    It is the identity on the input term of the gates, whose gradient equals that of the gates.
    """

    @staticmethod
    def forward(
        context: Any, gates: torch.Tensor, weight: torch.Tensor, previous_states: list[torch.Tensor]
    ) -> torch.Tensor:
        context.previous_states = previous_states  # the following steps append to this list
        context.is_transposed = not weight.is_contiguous()
        return gates.view_as(gates)

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, None]:
        hidden = torch.cat(context.previous_states, 1)
        if context.is_transposed:  # in the weight's own layout, which saves a copy
            return gradient, (gradient.mT @ hidden).mT, None
        return gradient, hidden.mT @ gradient, None
