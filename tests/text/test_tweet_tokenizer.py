import json
import pickle
import unicodedata
from pathlib import Path

import emoji
import pytest
from allennlp.common import Params
from allennlp.data import Tokenizer
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.tokenizer import compute_token_f1
from iest_plugin.text import markers
from iest_plugin.text.emojis import is_emoji
from iest_plugin.text.markers import NEWLINE, TRIGGER, URL, USERNAME
from iest_plugin.text.tweet_tokenizer import TweetTokenizer
from tests.paths import SHARED, needs_real_data

# Model-written: each row stands for a class of bug reported against other tweet tokenizers.
CASES = [
    json.loads(line)
    for line in Path(__file__).with_name("token_cases.jsonl").read_bytes().splitlines()
]
FRAGMENTS = st.lists(
    st.sampled_from(
        [*"aZ9_ .,:;!?'\"()#@&/-<>*\n\0\ud83d\u200d\ufe0f\u0301😂❤é", "http://", "www."]
    )
    | st.characters(),
    max_size=30,
).map("".join)
hypothesis_settings = settings(max_examples=200, derandomize=True, deadline=None, database=None)

split = TweetTokenizer().split


@pytest.mark.parametrize("case", CASES, ids=[case["kind"] for case in CASES])
def test_known_defects_of_other_tokenizers(case):
    assert split(case["text"]) == case["tokens"]


@pytest.mark.parametrize(
    "text, expected",
    [
        ("a\r\nb\rc\u2028d", f"a {NEWLINE} b {NEWLINE} c {NEWLINE} d"),
        ("RT@bob: .@ann's", f"RT {USERNAME} : . {USERNAME} 's"),
        ("lookhttp://t.co/x😂", f"look {URL} 😂"),
        ("(https://example.org/A_(b)), t.co/a1 example.com.", f"( {URL} ) , {URL} {URL} ."),
        ("http://example.org/a[NEWLINE]b", f"{URL} {NEWLINE} b"),
        ("awww.so late.it", "awww . so late . it"),
        ("&amp;lt;3 &#128514; &copyright;", "<3 😂 & copyright ;"),
        ("ugh-_- fine:( (yes): D: x=3", "ugh -_- fine :( ( yes ) : D: x = 3"),
        ("Dr. Li, e.g. at 5:30pm w/you f**k", "Dr. Li , e.g. at 5:30 pm w/ you f**k"),
        ("“quoted” #one#two", "“ quoted ” #one #two"),
        ("21️⃣ 😂\ufe0f 😂\u200d😂", "2 1️⃣ 😂 😂 😂"),
        ("\ufeffzero\u200bwidth soft\xadhyphen a\0b", "zero width softhyphen a b"),
        ("cut \ud83d paired \ud83d\ude02", "cut \ufffd paired 😂"),
    ],
    ids=ascii,
)
def test_splits(text, expected):
    assert split(text) == expected.split()


def test_keep_originals_leaves_mentions_links_and_placeholders():
    text = "@ann un[#TRIGGERWORD#][NEWLINE]at\nhttp://t.co/x"
    expected = ["@ann", "un", "[#TRIGGERWORD#]", "[NEWLINE]", "at", "http://t.co/x"]
    assert TweetTokenizer(keep_originals=True).split(text) == expected


def test_drop_emoji_keeps_emoticons_and_plain_glyphs():
    assert TweetTokenizer(drop_emoji=True).split("so😭👍🏾sad :( ©") == ["so", "sad", ":(", "©"]


def test_is_emoji():
    assert all(map(is_emoji, ["😂", "❤", "❤️", "🇯🇵", "#️⃣", "©️"]))
    assert not any(map(is_emoji, ["", "#", "1", "©", ":)", "😂😂", "a😂"]))


def test_every_sequence_of_the_emoji_package_stays_whole():
    for sequence in filter(is_emoji, emoji.EMOJI_DATA):
        assert split(f"a{sequence}b") == ["a", sequence, "b"]


@needs_real_data
def test_every_fully_qualified_unicode_sequence_stays_whole():
    lines = (SHARED / "data/unicode/emoji-test.txt").read_text(encoding="utf-8").splitlines()
    codes = [line.split(";")[0].split() for line in lines if "; fully-qualified" in line]
    sequences = ["".join(chr(int(code, 16)) for code in row) for row in codes]
    assert len(sequences) > 3000
    for sequence in sequences:
        assert split(f"a{sequence}{sequence}b") == ["a", sequence, sequence, "b"]


@needs_real_data
def test_agrees_with_the_ark_gold_tokens():
    rows = [json.loads(row) for row in (SHARED / "data/ark/oct27.jsonl").read_bytes().splitlines()]
    assert compute_token_f1(TweetTokenizer(keep_originals=True).split, rows) >= 0.99


@hypothesis_settings
@given(FRAGMENTS, st.sampled_from(list(markers.FROM_IEST.items())), FRAGMENTS)
def test_markers_are_found_in_any_context(before, spellings, after):
    for spelling in spellings:
        assert spellings[1] in split(before + spelling + after)


@hypothesis_settings
@given(FRAGMENTS)
def test_tokens_are_clean_text(text):
    for token in split(text):
        assert token.split() == [token]
        assert b"\0" not in token.encode("utf-8")
        assert unicodedata.is_normalized("NFC", token)


@hypothesis_settings
@given(st.text("abXY019.,:;!?'\"()<>#&/-_*=^%$ ", max_size=40))
def test_no_visible_character_is_lost(text):
    text = text.replace(";", " ;")  # no entities
    assert "".join(TweetTokenizer(keep_originals=True).split(text)) == text.replace(" ", "")


@pytest.mark.parametrize(
    "text, expected",
    [
        ("http://t.co/x" + "?!" * 100, [URL, "?!" * 100]),
        ("x1." * 20_000, ["x1", "."] * 20_000),
        ("😂" * 50_000, ["😂"] * 50_000),
        ("😂\u200d" * 20_000, ["😂"] * 20_000),
        ("a" * 100_000, ["a" * 100_000]),
        ("x" + "\u0316\u0301" * 50_000, ["x" + "\u0316" * 15 + "\u0301" * 15]),
    ],
    ids=["link", "dots", "emoji", "joiners", "letters", "marks"],
)
def test_inputs_that_hang_other_tokenizers(text, expected):
    assert split(text) == expected


def test_is_built_from_params_and_survives_pickle():
    built = Tokenizer.from_params(Params({"type": "tweet", "drop_emoji": True}))
    for tokenizer in pickle.loads(pickle.dumps(built)), Tokenizer.from_params(built.to_params()):
        assert [token.text for token in tokenizer.tokenize(f"so {TRIGGER}😂")] == ["so", TRIGGER]
