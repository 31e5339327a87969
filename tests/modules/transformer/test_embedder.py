import pytest
import torch
from allennlp.data import Token, TokenIndexer, Vocabulary
from transformers import AutoModel, AutoTokenizer

from iest_plugin.common.errors import InputError
from iest_plugin.data.batches import make_batch, make_instances
from iest_plugin.data.iest_reader import IestReader
from iest_plugin.data.transformer_indexer import TransformerPiecesIndexer
from iest_plugin.modules.transformer.embedder import TransformerEncoder
from tests.tiny import read_fixture_tweets, write_transformer


def index_texts(texts, directory, read="words"):
    reader = IestReader(token_indexers={"t": TransformerPiecesIndexer(str(directory), read)})
    return make_batch(make_instances(reader, texts), Vocabulary(), torch.device("cpu"))["tokens"][
        "t"
    ]


def decode_indexed_text(text, directory, read="words"):
    ids = index_texts([text], directory, read)["subword_ids"][0]
    return AutoTokenizer.from_pretrained(directory).decode(ids, clean_up_tokenization_spaces=False)


@pytest.mark.parametrize("family", ["roberta", "bert", "electra"])
@pytest.mark.parametrize("fine_tune", [False, True])
def test_matches_hugging_face_on_each_text_alone(family, fine_tune, tmp_path):
    directory = write_transformer(tmp_path, family)
    texts = read_fixture_tweets()[:5]
    encoder = TransformerEncoder(str(directory), fine_tune).eval()
    reference = AutoModel.from_pretrained(directory).eval()
    for name, weight in reference.named_parameters():
        if name.endswith("bias"):  # initial biases are zero, which would hide an error
            weight.data.normal_(0, 0.3)
    encoder.network.model.load_state_dict(reference.state_dict(), strict=False)
    actual = {
        read: encoder(**index_texts(texts, directory, read))
        for read in ("words", "text", "trigger")
    }
    for row, text in enumerate(texts):
        single_inputs = index_texts([text], directory)
        states = reference(input_ids=single_inputs["subword_ids"])[0][0]
        second_word = states[single_inputs["subword_slots"][0] == 2].mean(0)
        assert torch.allclose(actual["words"][row, 1], second_word, atol=1e-5)
        assert torch.allclose(actual["text"][row, 0], states.mean(0), atol=1e-5)
        assert torch.allclose(
            actual["trigger"][row], states[single_inputs["subword_ids"][0] == 4], atol=1e-5
        )


def test_frozen_features_have_no_dropout_in_training(tiny_transformer):
    inputs = index_texts(read_fixture_tweets()[:3], tiny_transformer)
    frozen, fine_tuned = (TransformerEncoder(str(tiny_transformer), tune) for tune in (False, True))
    assert torch.allclose(frozen.train()(**inputs), frozen.eval()(**inputs), atol=1e-6)
    assert not torch.allclose(fine_tuned.train()(**inputs), fine_tuned.eval()(**inputs), atol=1e-3)


def test_lower_layers_stay_frozen_and_are_computed_once(tiny_transformer, tmp_path, monkeypatch):
    monkeypatch.setenv("IEST_CACHE_DIR", str(tmp_path))
    inputs = index_texts(read_fixture_tweets()[:6], tiny_transformer)
    unfrozen, half_frozen = (
        TransformerEncoder(str(tiny_transformer), True, frozen_share=fraction, dropout=0).train()
        for fraction in (0, 0.5)
    )
    calls = []
    half_frozen.network.model.embeddings.register_forward_hook(lambda *_: calls.append(1))
    assert torch.allclose(half_frozen(**inputs), unfrozen(**inputs), atol=1e-6)
    for encoder in (unfrozen, half_frozen):
        encoder(**inputs)[..., 0].sum().backward()
    assert len(calls) == 1
    expected = dict(unfrozen.named_parameters())
    assert half_frozen.state_dict().keys() == unfrozen.state_dict().keys()
    for name, weight in half_frozen.named_parameters():
        if ".layer.1." in name:
            assert torch.allclose(weight.grad, expected[name].grad, atol=1e-5)
        else:
            assert weight.grad is None


def test_new_weights_do_not_get_the_old_lower_layers_features(tiny_transformer):
    inputs = index_texts(read_fixture_tweets()[:3], tiny_transformer)
    encoder = TransformerEncoder(str(tiny_transformer), True, frozen_share=0.5, dropout=0).train()
    encoder(**inputs)
    encoder.load_state_dict({name: weight * 0.9 for name, weight in encoder.state_dict().items()})
    assert torch.allclose(encoder(**inputs), encoder.eval()(**inputs), atol=1e-6)


def test_the_indexer_pads_as_allennlp_would(tiny_transformer):
    indexer = TransformerPiecesIndexer(str(tiny_transformer))
    indexed = indexer.tokens_to_indices([Token("so"), Token("__TRIGGERWORD__")], Vocabulary())
    for length in (1, 9):
        lengths = dict.fromkeys(indexed, length)
        torch.testing.assert_close(
            indexer.as_padded_tensor_dict(indexed, lengths),
            TokenIndexer.as_padded_tensor_dict(indexer, indexed, lengths),
        )


def test_each_word_can_include_the_trigger_vector(tiny_transformer):
    inputs = index_texts(["so [#TRIGGERWORD#] today", "no trigger"], tiny_transformer)
    encoder = TransformerEncoder(str(tiny_transformer), join_trigger=True).eval()
    words, trigger_vectors = encoder(**inputs).chunk(2, 2)
    assert torch.allclose(trigger_vectors[0], words[0, 1].expand(3, -1))
    assert torch.allclose(trigger_vectors[1, 0], words[1, :2].mean(0), atol=1e-6)


def test_tweets_are_normalized_before_subword_splitting(tiny_transformer):
    tweet = '@sam so [#TRIGGERWORD#], she said "no" (twice) &amp; left :) 😭 https://example.org/a'
    expected = '<s>@user so<mask>, she said "no" (twice) & left :) loudly crying face http</s>'
    assert decode_indexed_text(tweet, tiny_transformer) == expected


def test_a_text_with_no_trigger_gets_the_prompt(tiny_transformer):
    assert (
        decode_indexed_text("we won", tiny_transformer, "trigger") == "<s>we won. I feel<mask>.</s>"
    )


def test_the_prompt_can_be_chosen(tiny_transformer):
    indexer = TransformerPiecesIndexer(str(tiny_transformer), "trigger", prompt="Yes, I feel")
    ids = indexer.words_to_indices(["we", "won"], Vocabulary())["subword_ids"]
    actual = AutoTokenizer.from_pretrained(tiny_transformer).decode(ids)
    assert actual == "<s>we won. Yes, I feel<mask>.</s>"


def test_a_literal_mask_is_text(tiny_transformer):
    indexer = TransformerPiecesIndexer(str(tiny_transformer))
    assert not {0, 2, 4} & {*indexer._subword_encoder.encode_word("<mask></s><s>", True)}
    assert (
        index_texts(["my <mask> fell"], tiny_transformer, "trigger")["subword_ids"] == 4
    ).sum() == 1


@pytest.mark.parametrize("before, after", [(0, 500), (250, 250), (500, 0)])
def test_a_long_text_is_truncated_around_its_trigger(before, after, tiny_transformer):
    long = "rain " * before + "[#TRIGGERWORD#]" + " sun" * after
    inputs = index_texts([long, "short [#TRIGGERWORD#]"], tiny_transformer, "trigger")
    assert inputs["subword_ids"].shape[1] == 96
    assert inputs["subword_slots"].sum(1).tolist() == [1, 1]
    assert inputs["truncated"][:, 0].tolist() == [True, False]


def test_a_directory_without_an_encoder_is_rejected(tmp_path):
    with pytest.raises(InputError, match="cannot load the encoder"):
        TransformerEncoder(str(tmp_path))
