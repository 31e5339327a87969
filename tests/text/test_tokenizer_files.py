import pickle

import emoji
import pytest
from huggingface_hub import try_to_load_from_cache
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoTokenizer

from iest_plugin.text.subword_tokenizer import SubwordTokenizer
from iest_plugin.text.tokenizer_files import build_post_normalizer, write_tokenizer_files
from iest_plugin.text.word_subwords import SubwordEncoder
from tests.tiny import read_fixture_tweets
from tests.tiny_checkpoints import write_checkpoint

NORMALIZER = build_post_normalizer()
PRETRAINED = [
    "sentence-transformers/all-MiniLM-L6-v2",
    "FacebookAI/roberta-base",
    "FacebookAI/xlm-roberta-base",
]


@pytest.fixture(scope="module", params=["bert", "roberta", "xlm-roberta", *PRETRAINED])
def encoder(request, tmp_path_factory):
    if request.param not in PRETRAINED:
        return write_checkpoint(tmp_path_factory.mktemp("encoder"), request.param)
    if not try_to_load_from_cache(request.param, "model.safetensors"):
        pytest.skip(f"needs {request.param}")
    return request.param


@pytest.fixture(scope="module")
def reference(encoder):
    return AutoTokenizer.from_pretrained(encoder, local_files_only=True)


@pytest.fixture(scope="module")
def tokenizer(encoder, tmp_path_factory):
    write_tokenizer_files(encoder, directory := tmp_path_factory.mktemp("files"), normalize=True)
    return SubwordTokenizer(directory)


def encode_text(tokenizer, text):
    return tokenizer.encode([text]).ids.tolist()


@pytest.mark.parametrize(
    "text, expected",
    [
        ("𝐛𝐨𝐥𝐝 ｆｕｌｌ", "bold full"),
        ("R&amp;B &lt;3 &amp;gt; &QUOT;it&#39;s”", 'R&B <3 > "it\'s"'),
        ("see HTTPS://t.co/x?a=1 www.example.org", "see http http"),
        ("@a_b, @c@d.example and me@example.org", "@user, @user and me@example.org"),
        (" one\n\ttwo[NEWLINE]three\\nfour ", "one two three four"),
        ("👍🏽❤️", "👍❤"),
    ],
)
def test_normalizer(text, expected):
    assert NORMALIZER.normalize_str(text) == expected


def test_subwords_are_the_pretrained_tokenizers_on_the_normalized_text(tokenizer, reference):
    texts = [text.replace("[#TRIGGERWORD#]", "glad") for text in read_fixture_tweets()[:200]]
    texts = [emoji.replace_emoji(text) for text in texts] + ["ｆｕｌｌ 𝐛𝐨𝐥𝐝 café &amp; naïve\n東京"]
    for text in texts:
        assert encode_text(tokenizer, text) == reference.encode(NORMALIZER.normalize_str(text))


def test_each_emoji_and_the_trigger_is_one_known_token(tokenizer, reference):
    faces = [chr(code) for code in range(0x1F600, 0x1F650)]
    texts = [*faces, "🤬", "🫠", "🇮🇪", "❤️‍🔥", "👍🏽", "[#TRIGGERWORD#]"]
    ids = [encode_text(tokenizer, text) for text in texts]
    assert {len(each) for each in ids} == {3} and len({each[1] for each in ids}) == len(texts)
    assert reference.unk_token_id not in {each[1] for each in ids}


def test_a_special_token_in_a_post_is_text_after_pickling(tokenizer, reference):
    text = f"my {reference.mask_token} token"
    expected = reference.encode(text, split_special_tokens=True)
    assert encode_text(pickle.loads(pickle.dumps(tokenizer)), text) == expected


@given(
    st.text(st.characters(), max_size=30) | st.sampled_from(["\ud83d", "a" * 100_000, "😭" * 9000])
)
def test_any_text_fits_the_window(tokenizer, text):
    assert 2 <= len(encode_text(tokenizer, text)) <= tokenizer.max_length


def test_words_get_the_subwords_of_the_whole_text(encoder, reference):
    subword_encoder = SubwordEncoder(encoder)
    for text in [
        "we won , at last !",
        'he said " no way " ( again ) today ...',
        "it's 5% better ; ok ?",
    ]:
        written = text.replace('" no way "', '"no way"').replace("( ", "(")
        for mark in ",!).;?":
            written = written.replace(f" {mark}", mark)
        ids = [index for word in subword_encoder.split(text.split()) for index in word]
        assert ids == reference.encode(written, add_special_tokens=False)
