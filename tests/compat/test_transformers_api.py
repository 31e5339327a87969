from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
import transformers

from iest_plugin.compat.transformers_api import skip_weight_initialization


def test_other_threads_still_initialize_their_layers():
    def create_weight():
        torch.manual_seed(0)
        return torch.nn.Linear(8, 8).weight

    expected = create_weight()
    with skip_weight_initialization(), ThreadPoolExecutor(1) as executor:
        assert torch.equal(executor.submit(create_weight).result(), expected)


@pytest.mark.parametrize("family", ["bert", "roberta"])
def test_no_random_number_is_drawn(family):
    config = transformers.AutoConfig.for_model(
        family, hidden_size=12, num_hidden_layers=1, intermediate_size=8, vocab_size=20
    )
    transformers.AutoModel.from_config(config)
    rng_state = torch.get_rng_state()
    with skip_weight_initialization():
        model = transformers.AutoModel.from_config(config)
    assert torch.equal(torch.get_rng_state(), rng_state)
    assert model.embeddings.position_ids[0, :3].tolist() == [0, 1, 2]
