import copy
from unittest import mock

import pytest
import torch
from allennlp.modules.seq2seq_encoders import PytorchSeq2SeqWrapper
from hypothesis import given, settings
from hypothesis import strategies as st

from iest_plugin.modules.lstm import recurrence
from iest_plugin.modules.lstm.packed_bilstm import PackedBiLstm
from iest_plugin.modules.pooling import ConcatPool, MaxPool
from tests.gpu import needs_gpu


def generate_inputs(lengths):
    torch.manual_seed(0)
    mask = torch.arange(max(lengths) + 1) < torch.tensor(lengths)[:, None]
    return torch.randn(*mask.shape, 5, requires_grad=True), mask


def assert_matches_torch(encoder, actual, inputs, mask, tolerance):
    reference = PytorchSeq2SeqWrapper(copy.deepcopy(encoder.lstm).cpu())
    expected = reference(inputs, mask)
    assert torch.allclose(actual.cpu(), expected, atol=tolerance / 10)
    actual_gradients, gradients = (
        torch.autograd.grad(outputs.sin().sum(), [inputs, *module.parameters()])
        for module, outputs in ((encoder, actual), (reference, expected))
    )
    for actual_gradient, gradient in zip(actual_gradients, gradients, strict=True):
        assert torch.allclose(actual_gradient.cpu(), gradient, atol=tolerance)


@settings(max_examples=25)
@given(st.lists(st.integers(1, 9), min_size=1, max_size=6), st.sampled_from([3, 2048]))
def test_packed_bilstm_matches_torch_outputs_and_gradients(lengths, span_token_count):
    inputs, mask = generate_inputs(lengths)
    encoder = PackedBiLstm(5, 4)
    with mock.patch.object(recurrence, "_SPAN_TOKEN_COUNT", span_token_count):
        actual = encoder(inputs, mask)
    assert_matches_torch(encoder, actual, inputs, mask, 1e-5)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])
@pytest.mark.parametrize("precision, tolerance", [("fp32", 1e-5), ("bf16", 0.1)])
@pytest.mark.parametrize("lengths", [[2, 5, 1, 5], [1]])
def test_each_device_and_precision_agrees_with_torch(
    device, precision, tolerance, lengths, monkeypatch
):
    monkeypatch.setenv("IEST_PRECISION", precision)
    inputs, mask = generate_inputs(lengths)
    encoder = PackedBiLstm(5, 4).to(device)
    actual = encoder(inputs.to(device), mask.to(device))
    with torch.no_grad():
        assert torch.allclose(encoder(inputs.to(device), mask), actual, atol=tolerance / 3)
    assert_matches_torch(encoder, actual, inputs, mask, tolerance)


def test_pooling_ignores_padding():
    tokens = torch.tensor([[[-1.0, -8.0], [-3.0, -2.0], [9.0, 9.0]]])
    mask = torch.tensor([[True, True, False]])
    assert MaxPool(2)(tokens, mask).tolist() == [[-1, -2]]
    assert ConcatPool(2)(tokens, mask).tolist() == [[-1, -2, -2, -5, -3, -2]]
