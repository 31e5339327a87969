import json
import pickle
import string

import pytest
from allennlp.common import Params
from allennlp.data import Tokenizer
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.normalizer import compute_precision_and_recall
from iest_plugin.common.errors import InputError
from iest_plugin.text.normalized_tokenizer import NormalizedTweetTokenizer
from iest_plugin.text.slang import SLANG
from iest_plugin.text.tweet_tokenizer import TweetTokenizer
from iest_plugin.text.wnut import learn_slang, read_wnut
from tests.paths import SHARED, needs_real_data

STEPS = {
    "strip_noise": ("@ann first// http://t.co/x", "first"),
    "segment_hashtags": ("#spilledbeer", "spilled beer"),
    "shorten_elongation": ("jooooy", "joy"),
    "repair_ing": ("walkng", "walking"),
    "replace_slang": ("ppl", "people"),
    "expand_contractions": ("don't", "do not"),
}
TEXTS = st.text(st.sampled_from("aoginGI1 #@'’-_/:)😂İß\ud83d\0") | st.characters(), max_size=30)
hypothesis_settings = settings(max_examples=200, derandomize=True, deadline=None, database=None)

split = NormalizedTweetTokenizer().split


def write_wnut(path, *tweets):
    rows = [{"input": text.split(), "output": normal.split("|")} for text, normal in tweets]
    path.write_text(json.dumps(rows), encoding="utf-8-sig")
    return str(path)


@pytest.mark.parametrize(
    "text, expected",
    [
        ("@ann's -so- (happy/sad)!!\nok", "so happy sad ok"),
        ("😭 :( <3 :DDD -_- [#TRIGGERWORD#]", "😭 :( <3 :DDD -_- __TRIGGERWORD__"),
        ("-5 $1,250.50 well-known", "-5 $1,250.50 well-known"),
        ("#SpilledBeerOnFloor #NYCLife #so_sad", "Spilled Beer On Floor NYC Life so sad"),
        ("#top10 #2ndPlace #selfie #खुशी", "top 10 2nd Place selfie खुशी"),
        ("#cantwait #sooohappy #goooodmorning", "can not wait so happy good morning"),
        ("jooyyyy goooodd tooo sooo yess Nooo WHYYY", "joy good too so yes No WHY"),
        ("goin walkng Nothin", "going walking Nothing"),
        ("plsss idk w/ U", "please i do not know with You"),
        ("I’m DON'T won't shouldn't've dont", "I am DO NOT will not should not have do not"),
    ],
)
def test_normalises(text, expected):
    assert split(text) == expected.split()


@pytest.mark.parametrize(
    "text",
    [
        "cabin song thin gong within Calvin Kevin",
        "cool bee Ann IEEE www 1000",
        "here were well hell ill ire shell its Sam's",
        "iPhone café she’d’ve",
    ],
)
def test_leaves_real_words_and_names(text):
    assert split(text) == text.split()


@pytest.mark.parametrize("switched_off", STEPS)
def test_each_switch_controls_its_own_step(switched_off):
    tokenizer = NormalizedTweetTokenizer(**{switched_off: False})
    for step, (text, normal) in STEPS.items():
        expected = TweetTokenizer().split(text) if step == switched_off else normal.split()
        assert tokenizer.split(text) == expected


@hypothesis_settings
@given(TEXTS)
def test_disabling_every_step_matches_the_tweet_tokenizer(text):
    tokenizer = NormalizedTweetTokenizer(**dict.fromkeys(STEPS, False))
    assert tokenizer.split(text) == TweetTokenizer().split(text)


@hypothesis_settings
@given(TEXTS)
def test_tokens_are_clean_text(text):
    for token in split(text):
        assert token.encode("utf-8").decode("utf-8").split() == [token]


@hypothesis_settings
@given(st.text(string.ascii_letters + string.digits, min_size=1, max_size=120))
def test_segmentation_keeps_every_character(tag):
    tokenizer = NormalizedTweetTokenizer(**dict.fromkeys(STEPS, False) | {"segment_hashtags": True})
    assert "".join(tokenizer.split("#" + tag)) == tag


def test_inputs_that_hang_other_normalisers():
    runs = (string.ascii_lowercase * 2)[:30]
    assert split("#" + "ab" * 2500) == ["ab" * 2500]
    assert split("a" * 100_000) == ["aaa"]
    assert split("".join(c * 3 for c in runs)) == ["".join(c * 2 for c in runs)]
    assert split("x1." * 20_000) == ["x1"] * 20_000


def test_learns_the_most_common_form_and_overrides_the_built_in_entry(tmp_path):
    path = write_wnut(
        tmp_path / "train.json",
        ("Zup wit ppl", "what's up|with|ppl"),
        ("wit wit ppl", "wit|wit|ppl"),
        ("l o v e", "love|||"),
    )
    tokenizer = NormalizedTweetTokenizer(wnut_files=[path])
    assert " ".join(tokenizer.split("zup wit ppl l o thx")) == "what is up wit ppl l o thanks"


def test_the_learned_dictionary_is_stored_as_an_asset(tmp_path):
    source = tmp_path / "train.json"
    params = {"type": "normalized_tweet", "wnut_files": [write_wnut(source, ("zup", "hello"))]}
    first = Tokenizer.from_params(Params(dict(params)), serialization_dir=str(tmp_path / "run"))
    source.unlink()
    second = Tokenizer.from_params(first.to_params(), serialization_dir=str(tmp_path / "run"))
    for tokenizer in second, pickle.loads(pickle.dumps(first)):
        assert [token.text for token in tokenizer.tokenize("zup")] == ["hello"]


@pytest.mark.parametrize(
    "content, cause",
    [
        (None, "No such file"),
        ("u\tyou", "not JSON"),
        ("{}", "no list of tweets"),
        ('[{"input": ["u"]}]', "tweet 1 is not annotated"),
        ('[{"input": ["u"], "output": []}]', "tweet 1 is not annotated"),
    ],
)
def test_an_invalid_wnut_file_is_named_with_its_cause(tmp_path, content, cause):
    path = tmp_path / "train.json"
    if content is not None:
        path.write_text(content)
    with pytest.raises(InputError, match=f"train.json.*{cause}"):
        NormalizedTweetTokenizer(wnut_files=[str(path)])


@needs_real_data
def test_learning_raises_recall_on_unseen_tweets():
    tweets = read_wnut(SHARED / "data/lexnorm/train_data.json")
    _, built_in_recall = compute_precision_and_recall(SLANG, tweets[1::2])
    precision, recall = compute_precision_and_recall(SLANG | learn_slang(tweets[::2]), tweets[1::2])
    assert precision > 0.85
    assert recall > built_in_recall + 0.1
