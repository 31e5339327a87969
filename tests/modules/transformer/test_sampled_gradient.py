import pytest
import torch

from iest_plugin.modules.transformer.bert_layers import apply_linear
from iest_plugin.modules.transformer.sampled_gradient import apply_sampled_linear


@pytest.fixture
def compute_gradients():
    """Returns the row, bias and weight gradients of a loss with a scale for each row."""
    torch.manual_seed(0)
    layer, rows = torch.nn.Linear(32, 8), torch.randn(100, 32, requires_grad=True)
    signs = torch.randn(100, 8).sign()

    def compute_gradients(linear, scales):
        loss = (linear(layer, rows) * signs * scales[:, None]).sum()
        return torch.autograd.grad(loss, [rows, layer.bias, layer.weight])

    return compute_gradients


def test_only_the_weights_gradient_is_sampled_and_without_bias(compute_gradients):
    scales = torch.logspace(0, -4, 100)
    *expected, weight = compute_gradients(apply_linear, scales)
    samples = [compute_gradients(apply_sampled_linear, scales) for _ in range(400)]
    torch.testing.assert_close(samples[0][:2], tuple(expected))
    errors = torch.stack([sample[2] - weight for sample in samples]) / weight.norm()
    variance = errors.square().sum((1, 2)).mean()
    assert 0.01 < variance < 0.5
    assert errors.mean(0).square().sum() < 3 * variance / len(samples)


@pytest.mark.parametrize("scale", [0.0, 1e-12, 1.0])
def test_rows_with_equal_gradient_norms_are_all_sampled(scale, compute_gradients):
    scales = torch.full((100,), scale)
    actual, expected = (
        compute_gradients(apply_sampled_linear, scales),
        compute_gradients(apply_linear, scales),
    )
    torch.testing.assert_close(actual, expected, rtol=1e-4, atol=1e-4 * scale)
