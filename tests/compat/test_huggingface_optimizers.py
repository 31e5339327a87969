import json

import pytest
import torch
from allennlp.common import Params
from allennlp.training.optimizers import Optimizer


def minimize_loss(create_optimizer, step_count):
    parameter = torch.nn.Parameter(torch.tensor([1.0, -2.0, 3.0], dtype=torch.float64))
    optimizer = create_optimizer(parameter)
    for _ in range(step_count):
        optimizer.zero_grad()
        parameter.pow(4).sum().backward()
        optimizer.step()
    return parameter.tolist()


def configure_adamw(**settings):
    return lambda parameter: Optimizer.from_params(
        Params({"type": "huggingface_adamw", **settings}), model_parameters=[("x", parameter)]
    )


def test_adamw_matches_torch_without_decay_and_epsilon():
    expected = minimize_loss(lambda parameter: torch.optim.Adam([parameter], lr=0.1, eps=0), 20)
    assert minimize_loss(configure_adamw(lr=0.1, eps=0.0), 20) == pytest.approx(expected, abs=1e-9)


def test_adamw_without_bias_correction_decays_after_the_step():
    actual = minimize_loss(
        configure_adamw(lr=0.1, eps=0.0, correct_bias=False, weight_decay=0.5), 1
    )
    step = 0.1 * (1 - 0.9) / (1 - 0.999) ** 0.5
    assert actual == pytest.approx([0.95 * value for value in (1 - step, -2 + step, 3 - step)])


@pytest.mark.parametrize(
    "optimizer",
    [{"type": "huggingface_adamw"}, {"type": "huggingface_adafactor", "relative_step": False}],
)
def test_optimizer_trains_a_model(optimizer, train):
    overrides = {"trainer.optimizer": {**optimizer, "lr": 0.01}, "trainer.num_epochs": 1}
    metrics = json.loads((train("smoke", overrides).parent / "metrics.json").read_text())
    assert 0 < metrics["training_loss"] < 2
