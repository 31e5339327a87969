import json

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import softmax

from iest_plugin.tasks.single_label import fit_temperature
from iest_plugin.training.schedulers import InferSentSchedule, SlantedTriangular
from tests.tiny import ON_FIXTURES


def make_optimizer(rate):
    return torch.optim.SGD([torch.nn.Parameter(torch.zeros(1))], rate)


def generate_slanted_rates(epochs, steps):
    optimizer = make_optimizer(0.001)
    schedule = SlantedTriangular(optimizer, epochs, steps)
    for step in range(1, epochs * steps + 1):
        schedule.step_batch(step)
        yield optimizer.param_groups[0]["lr"]


def test_rates_match_the_papers_schedule():
    rates = list(generate_slanted_rates(10, 2397))
    assert rates[0] == pytest.approx(0.001 / 32)
    assert (np.argmax(rates), max(rates)) == (2397, pytest.approx(0.001))
    assert rates[2397 + 3 * 2397] == pytest.approx(0.001 * (1 + 31 * 2 / 3) / 32)
    assert rates[-1] == pytest.approx(0.001 / 32, rel=0.01)


@settings(max_examples=40)
@given(st.integers(1, 4), st.integers(1, 30))
def test_a_short_run_stays_between_the_minimum_and_peak_rates(epochs, steps):
    assert all(0.001 / 32 <= rate <= 0.001 for rate in generate_slanted_rates(epochs, steps))


def test_infersent_compares_with_the_previous_epoch_and_not_the_best():
    optimizer = make_optimizer(1.0)
    schedule = InferSentSchedule(optimizer)
    rates = []
    for accuracy in (0.5, 0.6, 0.4, 0.45, 0.45, 0.3):
        schedule.step(accuracy)
        rates.append(optimizer.param_groups[0]["lr"])
    assert rates == pytest.approx([1, 1, 0.2, 0.2, 0.2, 0.04])


def test_minimum_rate_stops_the_run(train):
    callbacks = [{"type": "minimum_rate", "rate": 1.0}]
    archive = train(
        "smoke", {**ON_FIXTURES, "trainer.num_epochs": 5, "trainer.callbacks": callbacks}
    )
    assert json.loads((archive.parent / "metrics.json").read_text())["epoch"] == 0


@pytest.mark.parametrize("temperature", [0.5, 3.0])
def test_fit_temperature_recovers_the_generating_temperature(temperature):
    rng = np.random.default_rng(0)
    logits = 2 * rng.normal(size=(8000, 6))
    gold = (softmax(logits / temperature, 1).cumsum(1) < rng.random((8000, 1))).sum(1)
    assert fit_temperature(logits, gold) == pytest.approx(temperature, rel=0.06)


def test_fit_temperature_is_bounded_on_a_few_correct_rows():
    logits = np.eye(6)
    assert softmax(logits / fit_temperature(logits, np.arange(6)), 1).max() < 0.9
