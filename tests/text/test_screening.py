import gzip
import random
import unicodedata

import pytest

from iest_plugin.text.screening import NO_WORDS, NOT_ENGLISH, find_skip_reasons
from tests.paths import SHARED, needs_real_data

WORDLESS = [
    "",
    "[deleted]",
    " [Removed] ",
    "[ Removed by Reddit ]",
    "https://t.co/a1B2c3D4e5",
    "HTTPS://T.CO/A1B2",
    "pic.twitter.com/Zx81kQ",
    "@pip_ashdown",
    "@pip@example.social @marlo.bsky.social",
    ".@pip_ashdown, @marlo_q https://t.co/Zx81kQ",
    "RT @pip_ashdown: https://t.co/Zx81kQ…",
    "/u/pip &amp; u/marlo",
    "@USERNAME[NEWLINE]http://url.removed",
    "...",
    "\u200b\ud83d\ufffd",
]
ENGLISH = [
    *["😭😭😭", "❤️", "🇪🇸", "‼️", "@pip 🤬", "https://t.co/a1😭", "10/10", "#blessed", "a", "RT"],
    *[":)", "@pip:(", ":/", "<3", "&lt;3", "^_^", "-_-", "xD", ">.<", "._.", "T_T"],
    *[
        "¯\\_(ツ)_/¯",
        "ಠ_ಠ",
        "(ノಠ益ಠ)ノ彡┻━┻",
        "ʕ•ᴥ•ʔ",
        "( ͡° ͜ʖ ͡°)",
        "(ΦωΦ)",
        "ヽ(・∀・)ノ",
        "(╥﹏╥)",
    ],
    *["lol", "smh tbh", "ngl fr fr", "bruh moment", "omg nooooo", "yaaas kween", "wtf lmaooo"],
    *["skrrt skrrt", "ajshdjaksd", "ew ew ew", "hahahaha", "u ok hun", "so sad", "no no no"],
    *["déjà vu again", "I love tacos al pastor", "RIP Diego Armando Maradona", "deleted"],
    *[
        "𝐈 𝐚𝐦 𝐬𝐨 𝐬𝐜𝐚𝐫𝐞𝐝",
        "𝓣𝓱𝓲𝓼 𝓶𝓪𝓴𝓮𝓼 𝓶𝓮 𝓯𝓾𝓻𝓲𝓸𝓾𝓼",
        "Ｔｈａｔ ｉｓ ｒｅｖｏｌｔｉｎｇ",
        "ɪ ᴀᴍ ꜱᴏ ᴛɪʀᴇᴅ ᴏꜰ ᴛʜɪꜱ",
    ],
    *["ⓢⓞ ⓗⓐⓟⓟⓨ", "I A M S O M A D", "happy birthday 지민 we love you", "so proud #방탄소년단"],
]
NON_ENGLISH = [
    "Je suis furieux, ils ont encore perdu ma valise",
    "Que nojo, tinha uma barata na sopa",
    "@pip estoy muy triste 😭 https://t.co/a1 #GameOfThrones",
    "Ich habe solche Angst",
    "Galit na galit ako sa kanya",
    "mujhe bahut dar lag raha hai",
    "Tôi rất vui",
    "Мне так грустно без тебя",
    "Спасибо",
    "最高！",
    "너무 슬퍼요",
    "أنا حزين",
    "मैं बहुत खुश हूँ",
    "新しいiPhoneが届いた",
]
EXPECTED = {
    **dict.fromkeys(WORDLESS, NO_WORDS),
    **dict.fromkeys(ENGLISH),
    **dict.fromkeys(NON_ENGLISH, NOT_ENGLISH),
}


def test_a_single_text_gets_its_skip_reason():
    assert {text: find_skip_reasons([text])[0] for text in EXPECTED} == EXPECTED


def test_a_reason_is_independent_of_the_batch():
    texts = random.Random(0).choices(list(EXPECTED), k=1500)
    assert find_skip_reasons(texts) == [EXPECTED[text] for text in texts]
    assert find_skip_reasons([]) == []


@pytest.mark.parametrize("transform", [str.upper, lambda text: unicodedata.normalize("NFD", text)])
def test_a_reason_is_independent_of_case_and_normal_form(transform):
    texts = ENGLISH + NON_ENGLISH
    assert find_skip_reasons(list(map(transform, texts))) == [EXPECTED[text] for text in texts]


def test_the_language_check_can_be_disabled():
    reasons = find_skip_reasons([NON_ENGLISH[0], "[deleted]"], check_language=False)
    assert reasons == [None, NO_WORDS]


def test_any_code_point_and_long_repetitions_are_accepted():
    rng = random.Random(0)
    texts = ["".join(map(chr, rng.choices(range(0x110000), k=20))) for _ in range(200)]
    texts += [unit * (100_000 // len(unit)) for unit in ("x1.", "@a.", "?!", "😭", "[", "\0", "_")]
    assert len(find_skip_reasons(texts)) == len(texts)


@needs_real_data
@pytest.mark.parametrize("split, minimum, maximum", [("en-dev", 0, 0.01), ("es-dev", 0.95, 1)])
def test_skip_rate_on_real_tweets(split, minimum, maximum):
    with gzip.open(SHARED / f"data/emoevent/{split}.tsv.gz", "rt", encoding="utf-8") as file:
        texts = [line.split("\t")[2] for line in file][1:]
    assert minimum <= find_skip_reasons(texts).count(NOT_ENGLISH) / len(texts) <= maximum
