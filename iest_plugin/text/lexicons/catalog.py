"""The word lists of the IITP paper: their features, their file names and their publishers."""

import logging
import re
from collections.abc import Callable, Sequence
from functools import partial
from importlib.metadata import distribution
from pathlib import Path
from typing import NamedTuple

from iest_plugin.common.errors import InputError
from iest_plugin.text.lexicons import layouts
from iest_plugin.text.lexicons.layouts import NRC_CATEGORIES, NRC_EMOTIONS, POLARITIES, WordScores

logger = logging.getLogger(__name__)

# The files of one form of a lexicon: a pattern for the end of each path, and that file's parser.
Edition = dict[str, Callable[[Path], WordScores]]


class Lexicon(NamedTuple):
    features: tuple[str, ...]
    file_name: str
    publisher: str
    editions: tuple[Edition, ...]
    installed: Callable[[], WordScores] | None = None


def _read_installed_afinn(file_name: str) -> WordScores:
    # Only the package's data is read (ODbL); its code is never imported.
    path = distribution("afinn").locate_file(f"afinn/data/{file_name}")
    return layouts.parse_signed_scores(Path(str(path)))


def _read_installed_negations() -> WordScores:
    from vaderSentiment.vaderSentiment import NEGATE

    return {(word, "count"): 1.0 for word in NEGATE}


# Later commits deleted the directory.
_AFFECTIVE_TWEETS = "https://github.com/felipebravom/AffectiveTweets/tree/730dbf5/lexicons"
_AFINN = "https://github.com/fnielsen/afinn"
_NRC = "https://saifmohammad.com/WebPages/lexicons.html"

LEXICONS = {
    "mpqa": Lexicon(
        POLARITIES,
        "subjclueslen1-HLTEMNLP05.tff",
        "https://mpqa.cs.pitt.edu/lexicons/subj_lexicon/",
        (
            {r"mpqa\.txt": layouts.parse_polarity_table},
            {r"subjclues[^/]*\.tff": layouts.parse_subjectivity_clues},
        ),
    ),
    "bing_liu": Lexicon(
        POLARITIES,
        "positive-words.txt and negative-words.txt",
        "https://www.cs.uic.edu/~liub/FBS/sentiment-analysis.html",
        (
            {r"bingliu\.csv": layouts.parse_polarity_table},
            {
                rf"{sign}-words\.txt": partial(layouts.parse_word_list, feature=sign)
                for sign in POLARITIES
            },
        ),
    ),
    "sentiment140": Lexicon(
        POLARITIES,
        "Sentiment140-Lexicon-v0.1/unigrams-pmilexicon.txt",
        _NRC,
        (
            {r"sentiment140[^/]*/unigrams-pmilexicon\.txt": layouts.parse_signed_scores},
            {r"emoticon-unigrams\.txt": layouts.parse_signed_scores},
        ),
    ),
    "afinn": Lexicon(
        POLARITIES,
        "AFINN-en-165.txt",
        _AFINN,
        (
            {r"afinn-en-165\.txt": layouts.parse_signed_scores},
            {r"afinn-111\.txt": layouts.parse_signed_scores},
        ),
        partial(_read_installed_afinn, "AFINN-en-165.txt"),
    ),
    "sentiwordnet": Lexicon(
        POLARITIES,
        "SentiWordNet_3.0.0.txt",
        "https://github.com/aesuli/SentiWordNet",
        ({r"sentiwordnet_3[^/]*\.txt": layouts.parse_synset_scores},),
    ),
    "nrc_hashtag_sentiment": Lexicon(
        POLARITIES,
        "NRC-Hashtag-Sentiment-Lexicon-v0.1/unigrams-pmilexicon.txt",
        _NRC,
        (
            {r"nrc-hashtag-sentiment[^/]*/unigrams-pmilexicon\.txt": layouts.parse_signed_scores},
            {r"hs-unigrams\.txt": layouts.parse_signed_scores},
        ),
    ),
    "nrc_word_emotion": Lexicon(
        NRC_CATEGORIES,
        "NRC-Emotion-Lexicon-Wordlevel-v0.92.txt",
        _NRC,
        ({r"nrc-emotion-lexicon-wordlevel[^/]*\.txt": layouts.parse_word_emotion_flags},),
    ),
    "nrc10_expanded": Lexicon(
        NRC_CATEGORIES,
        "w2v-dp-BCC-Lex.csv.gz",
        _AFFECTIVE_TWEETS,
        ({r"w2v-dp-bcc-lex\.csv": layouts.parse_category_table},),
    ),
    "nrc_hashtag_emotion": Lexicon(
        NRC_EMOTIONS,
        "NRC-Hashtag-Emotion-Lexicon-v0.2.txt",
        _NRC,
        ({r"nrc-hashtag-emotion-lexicon[^/]*\.txt": layouts.parse_emotion_word_scores},),
    ),
    "emoticons": Lexicon(
        POLARITIES,
        "AFINN-emoticon-8.txt",
        _AFINN,
        ({r"afinn-emoticon-8\.txt": layouts.parse_signed_scores},),
        partial(_read_installed_afinn, "AFINN-emoticon-8.txt"),
    ),
    "negations": Lexicon(
        ("count",),
        "NegatingWordList.txt.gz",
        _AFFECTIVE_TWEETS,
        ({r"negatingwordlist\.txt": partial(layouts.parse_word_list, feature="count")},),
        _read_installed_negations,
    ),
}


def read_lexicons(names: Sequence[str], directory: str | None) -> dict[str, WordScores]:
    """Read each lexicon from anywhere under `directory`, or else from its installed package."""
    files = _list_files(Path(directory).expanduser()) if directory is not None else []
    parsers = {name: _find_parsers(LEXICONS[name], files) for name in names}
    missing = [name for name in names if not parsers[name]]
    if missing:
        raise InputError(_format_missing_error(missing, directory))
    return {
        name: {entry: score for parse in parsers[name] for entry, score in parse().items()}
        for name in names
    }


def _list_files(directory: Path) -> list[Path]:
    # `rglob` alone would skip a linked subdirectory.
    paths = {*directory.glob("*"), *directory.glob("*/**/*")}
    return sorted(path for path in paths if path.is_file())


def _find_parsers(lexicon: Lexicon, files: list[Path]) -> list[Callable[[], WordScores]]:
    for edition in lexicon.editions:
        paths = [_find_file(pattern, files) for pattern in edition]
        found = [path for path in paths if path is not None]
        if len(found) == len(edition):
            logger.info("Using the lexicon in %s", ", ".join(map(str, found)))
            return list(map(partial, edition.values(), found))
    return [lexicon.installed] if lexicon.installed else []


def _find_file(pattern: str, files: list[Path]) -> Path | None:
    path_pattern = re.compile(rf"(?:^|/){pattern}(?:\.gz)?$", re.IGNORECASE)
    return next((path for path in files if path_pattern.search(path.as_posix())), None)


def _format_missing_error(missing: list[str], directory: str | None) -> str:
    descriptions = "; ".join(
        f"{name} ({LEXICONS[name].file_name}, from {LEXICONS[name].publisher})" for name in missing
    )
    return (
        f"lexicons not found in {directory}: {descriptions}. Unpack them there, or copy the "
        f"directory {_AFFECTIVE_TWEETS}. To omit them, list their names in "
        "model.svr.lexicons.without, or train iitp_free.jsonnet, which needs no download"
    )
