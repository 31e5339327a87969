"""Poolers that reduce a text's token vectors to one vector."""

import torch
from allennlp.modules import Seq2VecEncoder
from allennlp.nn.util import get_final_encoder_states, masked_mean


@Seq2VecEncoder.register("max_pool")
class MaxPool(Seq2VecEncoder):
    """The maximum of each dimension. Registered as `max_pool`.

    Shape: (batch, tokens, input_dim) -> (batch, input_dim)
    """

    def __init__(self, input_dim: int) -> None:
        super().__init__()
        self._input_dim = input_dim

    def get_input_dim(self) -> int:
        return self._input_dim

    def get_output_dim(self) -> int:
        return self._input_dim

    def forward(self, tokens: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        return tokens.masked_fill(~mask[..., None], -torch.inf).max(1).values


@Seq2VecEncoder.register("concat_pool")
class ConcatPool(MaxPool):
    """The maximum, the mean and the last token's state, concatenated. Registered as `concat_pool`.

    Shape: (batch, tokens, input_dim) -> (batch, 3 * input_dim)
    """

    def get_output_dim(self) -> int:
        return 3 * self._input_dim

    def forward(self, tokens: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        mean = masked_mean(tokens, mask[..., None], 1)
        last = get_final_encoder_states(tokens, mask)
        return torch.cat([super().forward(tokens, mask), mean, last], 1)
