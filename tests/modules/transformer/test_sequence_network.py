"""The packed paths against the forward pass of `transformers`."""

import copy

import numpy as np
import pytest
import torch
import transformers

from iest_plugin.modules.transformer.sequence_network import SequenceNetwork
from iest_plugin.text.subword_tokenizer import SubwordBatch
from tests.gpu import needs_gpu

PACKED_FAMILIES = ["bert", "roberta", "xlm-roberta", "distilbert"]
LENGTHS = [[5, 2, 9, 3], [2], [140, 30, 7] + [20] * 50, [4, 4, 4]]


def build_network(directory, family, dropout=0.0, **options):
    sizes = {"hidden_dim" if family == "distilbert" else "intermediate_size": 64}
    config = transformers.AutoConfig.for_model(
        family,
        vocab_size=50,
        hidden_size=32,
        num_hidden_layers=3,
        num_attention_heads=2,
        max_position_embeddings=200,
        pad_token_id=1,
        num_labels=3,
        initializer_range=0.1,
        **sizes,
    )
    torch.manual_seed(0)
    transformers.AutoModelForSequenceClassification.from_config(config).save_pretrained(directory)
    return SequenceNetwork(str(directory), False, None, dropout=dropout, **options)


def generate_subwords(lengths):
    ids = np.random.default_rng(len(lengths)).integers(0, 50, sum(lengths), np.int32)
    return SubwordBatch(ids, np.array(lengths), np.zeros(len(lengths), bool))


def compute_reference_logits(model, subwords):
    ids, mask = map(torch.from_numpy, subwords.pad())
    return model(input_ids=ids.masked_fill(~mask, 1), attention_mask=mask.long()).logits


def compute_gradient(logits, model):
    trainable = [parameter for parameter in model.parameters() if parameter.requires_grad]
    gradients = torch.autograd.grad((logits + 1).square().sum(), trainable)
    return torch.cat([gradient.flatten() for gradient in gradients]).cpu()


def get_relative_error(actual, expected):
    return ((actual.cpu() - expected).norm() / expected.norm()).item()


@pytest.mark.parametrize("family", PACKED_FAMILIES)
@pytest.mark.parametrize(
    "device, precision, tolerance",
    [
        ("cpu", "fp32", 1e-5),
        pytest.param("cuda", "fp32", 1e-4, marks=needs_gpu),
        pytest.param("cuda", "bf16", 0.03, marks=needs_gpu),
    ],
)
def test_logits_and_gradients_match_transformers(
    family, device, precision, tolerance, tmp_path, monkeypatch
):
    monkeypatch.setenv("IEST_PRECISION", precision)
    assert_matches_transformers(build_network(tmp_path, family), device, tolerance)


def assert_matches_transformers(network, device, tolerance):
    assert network.is_packed
    reference = copy.deepcopy(network.model).eval()
    network.to(device)
    for subwords in map(generate_subwords, LENGTHS):
        expected = compute_reference_logits(reference, subwords)
        with torch.no_grad():
            assert get_relative_error(network.eval().classify(subwords)[0], expected) < tolerance
        logits = network.train().classify(subwords)[0]
        assert get_relative_error(logits, expected) < tolerance
        gradients = compute_gradient(logits, network.model), compute_gradient(expected, reference)
        assert get_relative_error(*gradients) < tolerance


@pytest.mark.parametrize("family", ["deberta", "deberta-v2", "modernbert", "electra"])
@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])
def test_other_families_match_transformers_in_bf16(family, device, tmp_path, monkeypatch):
    monkeypatch.setenv("IEST_PRECISION", "bf16")
    network, subwords = build_network(tmp_path, family).eval(), generate_subwords(LENGTHS[0])
    expected = compute_reference_logits(network.model, subwords)
    assert get_relative_error(network.to(device).classify(subwords)[0], expected) < 0.03
