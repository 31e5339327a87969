import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

from iest_plugin import InputError
from iest_plugin.modules.transformer.network import TransformerNetwork
from tests.tiny_checkpoints import TOKENIZER_KINDS, write_checkpoint

IDS = torch.tensor([[0, 17, 45, 99, 230, 2], [0, 88, 2, 0, 0, 0]])
MASK = torch.arange(6) < torch.tensor([[6], [3]])


@pytest.mark.parametrize("family", TOKENIZER_KINDS)
def test_hidden_states_match_transformers_and_dropout_can_be_switched_off(family, tmp_path):
    checkpoint = write_checkpoint(tmp_path, family, "AutoModel", attention_dropout=0.3)
    reference = transformers.AutoModel.from_pretrained(checkpoint)
    expected = torch.cat(
        [reference(ids[mask][None])[0][0] for ids, mask in zip(IDS, MASK, strict=True)]
    )
    network = TransformerNetwork(checkpoint, False, None, dropout=0).train()
    assert torch.allclose(network(IDS, MASK, MASK), expected, atol=1e-5)


def test_a_checkpoint_with_missing_weights_is_rejected(tmp_path):
    checkpoint = write_checkpoint(tmp_path, "bert", "AutoModel")
    weights = load_file(path := tmp_path / "model.safetensors")
    save_file({key: value.clone() for key, value in weights.items() if ".1." not in key}, path)
    with pytest.raises(InputError, match="lacks 16 of its encoder's weights"):
        TransformerNetwork(checkpoint, True, None)


def test_an_encoder_decoder_is_rejected(tmp_path):
    transformers.AutoConfig.for_model("t5").save_pretrained(tmp_path)
    with pytest.raises(InputError, match="encoder-decoder"):
        TransformerNetwork(str(tmp_path), True, None)
