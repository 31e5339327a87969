"""Output layers that map a text's vector to one logit for each label."""

import torch
from allennlp.common import Registrable


class Head(torch.nn.Module, Registrable):
    """Built with `input_dim` and `labels`. Shape: (batch, input_dim) -> (batch, labels)

    `prompted` marks the texts to which the indexer added a trigger.
    """

    default_implementation = "linear"

    def forward(self, vector: torch.Tensor, prompted: torch.Tensor | None = None) -> torch.Tensor:
        raise NotImplementedError


@Head.register("linear")
class LinearHead(Head):
    def __init__(self, input_dim: int, labels: list[str]) -> None:
        super().__init__()
        self.linear = torch.nn.Linear(input_dim, len(labels))

    def forward(self, vector: torch.Tensor, prompted: torch.Tensor | None = None) -> torch.Tensor:
        return self.linear(vector)
