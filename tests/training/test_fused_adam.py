import pytest
import torch
from transformers import BertConfig, BertModel

from iest_plugin.training.fused_adam import choose_fine_tuning_rate


@pytest.mark.parametrize(
    "layer_count, width, expected",
    [(2, 16, 1e-4), (6, 384, 1e-4), (6, 768, 5e-5), (12, 768, 3e-5), (24, 1024, 1e-5)],
)
def test_the_default_rate_depends_on_the_encoder_size(layer_count, width, expected):
    config = BertConfig(
        vocab_size=250_000,
        hidden_size=width,
        num_hidden_layers=layer_count,
        num_attention_heads=4,
        intermediate_size=4 * width,
    )
    with torch.device("meta"):
        parameters = list(BertModel(config).named_parameters())
    assert choose_fine_tuning_rate(parameters) == expected
