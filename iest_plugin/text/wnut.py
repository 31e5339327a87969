"""The W-NUT 2015 lexical normalisation format, and a slang dictionary learned from it."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from iest_plugin.common.errors import InputError, PathLike
from iest_plugin.text.slang import SLANG

AnnotatedTweet = list[tuple[str, str]]

_EXPECTED_FORMAT = (
    'expected a JSON list of tweets with "input" and "output" lists of as many strings, '
    "such as train_data.json of the W-NUT 2015 normalisation task"
)


def read_wnut(path: PathLike) -> list[AnnotatedTweet]:
    """Return each tweet as pairs of a token and its normal form."""
    try:
        tweets = json.loads(Path(path).read_bytes())
    except OSError as error:
        raise InputError(
            f"{path}: {error.strerror}. Correct wnut_files, or leave it out to use "
            "the built-in dictionary alone."
        ) from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not JSON ({error}): {_EXPECTED_FORMAT}.") from error
    if not isinstance(tweets, list) or not tweets:
        raise InputError(f"{path} holds no list of tweets: {_EXPECTED_FORMAT}.")
    for number, tweet in enumerate(tweets, start=1):
        if not _is_annotated(tweet):
            raise InputError(f"{path}: tweet {number} is not annotated: {_EXPECTED_FORMAT}.")
    return [list(zip(tweet["input"], tweet["output"], strict=True)) for tweet in tweets]


def learn_slang(tweets: Iterable[AnnotatedTweet]) -> dict[str, str]:
    """Map each token to its most frequent normal form, if that differs or overrides `SLANG`."""
    forms: dict[str, Counter[str]] = defaultdict(Counter)
    for tweet in tweets:
        for index, (token, normal) in enumerate(tweet):
            # "l o v e" is annotated as "love", "", "", "", which gives no mapping for "l" or "o".
            if all(form.strip() for _, form in tweet[index : index + 2]):
                forms[token.lower()][normal.lower()] += 1
    learned = {}
    for token, counts in forms.items():
        normal, normal_count = counts.most_common(1)[0]
        if normal_count > counts[token]:
            learned[token] = normal
        elif token in SLANG and counts[token] > 1:
            learned[token] = token
    return learned


def _is_annotated(tweet: Any) -> bool:
    if not isinstance(tweet, dict):
        return False
    tokens, forms = tweet.get("input"), tweet.get("output")
    return (
        isinstance(tokens, list)
        and isinstance(forms, list)
        and len(tokens) == len(forms)
        and all(isinstance(item, str) for item in tokens + forms)
    )
