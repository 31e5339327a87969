"""The base classes of AllenNLP's `huggingface_*` optimizers. transformers has removed `AdamW`."""

from collections.abc import Callable
from typing import Any

import torch
from transformers.optimization import Adafactor

__all__ = ["Adafactor", "AdamW"]


class AdamW(torch.optim.Optimizer):
    """The update rule of `AdamW` in transformers 4.

    It differs from `torch.optim.AdamW` in three ways: bias correction is optional, `eps` is added
    before bias correction, and weight decay is applied after the gradient step.
    """

    def __init__(self, params: Any, **defaults: Any) -> None:
        super().__init__(params, defaults)

    @torch.no_grad()
    def step(self, closure: Callable[[], Any] | None = None) -> Any:  # type: ignore[override]
        with torch.enable_grad():
            loss = closure() if closure else None
        for group in self.param_groups:
            for parameter in group["params"]:
                if parameter.grad is not None:
                    self._update_parameter(parameter, parameter.grad, group)
        return loss

    def _update_parameter(
        self, parameter: torch.Tensor, gradient: torch.Tensor, group: dict[str, Any]
    ) -> None:
        state = self.state[parameter]
        if not state:
            state.update(
                step=0, exp_avg=torch.zeros_like(parameter), exp_avg_sq=torch.zeros_like(parameter)
            )
        state["step"] += 1
        beta1, beta2 = group["betas"]
        state["exp_avg"].lerp_(gradient, 1 - beta1)
        state["exp_avg_sq"].lerp_(gradient.square(), 1 - beta2)
        step_size = group["lr"]
        if group["correct_bias"]:
            step_size *= (1 - beta2 ** state["step"]) ** 0.5 / (1 - beta1 ** state["step"])
        denominator = state["exp_avg_sq"].sqrt().add_(group["eps"])
        parameter.addcdiv_(state["exp_avg"], denominator, value=-step_size)
        parameter.mul_(1 - group["lr"] * group["weight_decay"])
