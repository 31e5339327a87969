import gzip
import pickle
import shutil

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from iest_plugin.common.errors import InputError
from iest_plugin.text.lexicons.catalog import LEXICONS
from iest_plugin.text.lexicons.features import LexiconFeatures
from tests.paths import SHARED, needs_real_data
from tests.tiny_iitp import TINY_LEXICONS

TEXTS = ["LIVID, not glorious :(", "a #cosy drizzle :-D", "I shan’t boil the kettle"]


@pytest.fixture(scope="module")
def features():
    return LexiconFeatures(str(TINY_LEXICONS))


@pytest.fixture
def directory(tmp_path):
    return shutil.copytree(TINY_LEXICONS, tmp_path / "lexicons")


def get_nonzero_features(features, text):
    values = zip(features.names, features([text])[0].tolist(), strict=True)
    return {name: value for name, value in values if value and not name.startswith("vader")}


def test_words_and_emoticons_add_their_scores(features):
    assert get_nonzero_features(features, "LIVID, livid, not glorious :(") == {
        "mpqa:positive": 1,
        "mpqa:negative": 2,
        "bing_liu:positive": 1,
        "bing_liu:negative": 2,
        "afinn:positive": 4,
        "afinn:negative": 10,
        "nrc_word_emotion:anger": 2,
        "nrc_word_emotion:negative": 2,
        "nrc10_expanded:anger": 1.75,
        "nrc10_expanded:negative": 1,
        "nrc10_expanded:trust": 0.25,
        "nrc_hashtag_emotion:anger": 1,
        "emoticons:negative": 4,
        "negations:count": 1,
    }


def test_a_hashtag_counts_whole_and_as_its_word(features):
    assert get_nonzero_features(features, "#Cosy drizzle :-D shan’t") == {
        "bing_liu:positive": 1,
        "sentiment140:positive": 1.25,
        "sentiment140:negative": 0.5,
        "sentiwordnet:positive": (0.75 - 0.375 / 2) / (1 + 1 / 2),
        "sentiwordnet:negative": 0.375,
        "nrc_hashtag_sentiment:positive": 2.5,
        "nrc_hashtag_sentiment:negative": 0.75,
        "nrc_word_emotion:trust": 1,
        "nrc_hashtag_emotion:joy": 0.25,
        "emoticons:positive": 1,
        "negations:count": 1,
    }


def test_vader_scores_are_the_librarys(features):
    text = "This is NOT good, but I love it!!"
    scores = SentimentIntensityAnalyzer().polarity_scores(text)
    assert features.names[:4] == [
        f"vader:{name}" for name in ("positive", "negative", "neutral", "compound")
    ]
    expected = [scores[key] for key in ("pos", "neg", "neu", "compound")]
    assert features([text])[0, :4] == pytest.approx(expected)


def test_a_long_text_stays_in_a_tweets_range(features):
    assert get_nonzero_features(features, "livid " * 16_000)["mpqa:negative"] == pytest.approx(
        50, rel=1e-3
    )


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.lists(st.text() | st.sampled_from(TEXTS), max_size=4))
def test_a_texts_features_are_finite_and_ignore_its_batch(features, texts):
    together = features(texts)
    assert together.shape == (len(texts), 47) and np.isfinite(together).all()
    for text, row in zip(texts, together, strict=True):
        np.testing.assert_array_equal(features([text])[0], row)


def test_gzip_bom_crlf_and_letter_case_do_not_change_the_features(features, directory):
    for path in [path for path in directory.rglob("*") if path.is_file()]:
        content = b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n\r\n")
        path.with_name(path.name.upper() + ".gz").write_bytes(gzip.compress(content))
        path.unlink()
    np.testing.assert_array_equal(LexiconFeatures(str(directory))(TEXTS), features(TEXTS))


def test_the_publishers_files_give_the_same_features(features, directory):
    (directory / "mpqa.txt").unlink()
    (directory / "subjclueslen1-HLTEMNLP05.tff").write_text(
        "type=strongsubj len=1 word1=glorious pos1=adj stemmed1=n priorpolarity=positive\n"
        "type=weaksubj len=1 word1=livid pos1=adj stemmed1=n m priorpolarity=negative "
        "mpqapolarity=strongneg\n"
    )
    (directory / "BingLiu.csv").unlink()
    opinions = directory / "unpacked" / "opinion-lexicon-English"
    opinions.mkdir(parents=True)
    (opinions / "positive-words.txt").write_text(";;;\n; Terms\n;\n\nglorious\ncosy\n")
    (opinions / "negative-words.txt").write_bytes(b";;;\n\nlivid\nd\xe9class\xe9\n")
    for old, new in [("Sentiment140", "Emoticon"), ("NRC-Hashtag-Sentiment", "HS")]:
        unigrams = directory / f"{old}-Lexicon-v0.1" / "unigrams-pmilexicon.txt"
        unigrams.rename(directory / f"{new}-unigrams.txt")
    np.testing.assert_array_equal(LexiconFeatures(str(directory))(TEXTS), features(TEXTS))


def test_a_missing_lexicon_error_names_the_source_and_the_without_option(directory):
    (directory / "mpqa.txt").unlink()
    with pytest.raises(InputError, match=r"mpqa\.cs\.pitt\.edu.*lexicons\.without.*iitp_free"):
        LexiconFeatures(str(directory))
    names = LexiconFeatures(str(directory), without=["mpqa", "vader"]).names
    assert {name.split(":")[0] for name in names} == set(LEXICONS) - {"mpqa"}


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(InputError, match="'nrc'.*nrc10_expanded"):
        LexiconFeatures(without=["nrc"])


@pytest.mark.parametrize(
    "name, content, message",
    [
        ("mpqa.txt", b"cosy\tpositive\nlivid\n", r"mpqa\.txt, line 2: found 'livid'"),
        ("mpqa.txt", b"<html>Not found</html>", "no rows of word<tab>polarity"),
        ("mpqa.txt.gz", gzip.compress(b"cosy\tpositive\n")[:-9], "truncated or damaged gzip file"),
    ],
    ids=["invalid row", "no rows", "truncated"],
)
def test_a_damaged_file_is_named(directory, name, content, message):
    (directory / "mpqa.txt").unlink()
    (directory / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        LexiconFeatures(str(directory))


def test_the_installed_lexicons_need_no_directory():
    actual = get_nonzero_features(LexiconFeatures(), "not happy :)")
    assert set(actual) == {"negations:count", "afinn:positive", "emoticons:positive"}


def test_a_run_keeps_its_lexicons_and_pickles(features, directory, tmp_path):
    LexiconFeatures(str(directory), serialization_dir=str(tmp_path))
    shutil.rmtree(directory)
    kept = LexiconFeatures(str(directory), serialization_dir=str(tmp_path))
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(kept))(TEXTS), features(TEXTS))


@needs_real_data
def test_every_real_feature_fires_on_real_tweets():
    paths = (SHARED / "data" / "emoint").glob("*.dev.gold.txt")
    lines = [line for path in paths for line in path.read_text("utf-8").split("\n") if line]
    values = LexiconFeatures(str(SHARED / "data" / "lexicons"))([x.split("\t")[1] for x in lines])
    assert values.std(0).min() > 0
