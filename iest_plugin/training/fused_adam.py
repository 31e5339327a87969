from typing import Any

import torch
from allennlp.training.optimizers import Optimizer, make_parameter_groups

# RoBERTa-base: its rate, and its number of weights outside the embeddings.
_BASE_RATE, _BASE_WEIGHT_COUNT = 3e-5, 85e6
# Gives the customary rates of MiniLM-L6 (1e-4), DistilRoBERTa (5e-5) and RoBERTa-large (1e-5).
_RATE_EXPONENT = -0.6
_MAX_RATE = 1e-4


@Optimizer.register("fused_adam")
class FusedAdam(Optimizer, torch.optim.AdamW):
    """Adam with a fused kernel; AdamW if `weight_decay` is set. Registered as `fused_adam`.

    An `lr` of None is a fine-tuning rate that suits the size of the encoder.
    """

    def __init__(
        self,
        model_parameters: list[tuple[str, torch.nn.Parameter]],
        parameter_groups: list[tuple[list[str], dict[str, Any]]] | None = None,
        lr: float | None = 0.001,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0.0,
    ) -> None:
        lr = choose_fine_tuning_rate(model_parameters) if lr is None else lr
        groups = make_parameter_groups(model_parameters, parameter_groups)
        super().__init__(groups, lr=lr, betas=betas, eps=eps, weight_decay=weight_decay, fused=True)


def choose_fine_tuning_rate(model_parameters: list[tuple[str, torch.nn.Parameter]]) -> float:
    """Return a rate with one significant digit. A smaller encoder needs a higher one."""
    weight_count = sum(tensor.numel() for name, tensor in model_parameters if "embed" not in name)
    rate = _BASE_RATE * (max(weight_count, 1) / _BASE_WEIGHT_COUNT) ** _RATE_EXPONENT
    return min(float(f"{rate:.0e}"), _MAX_RATE)
