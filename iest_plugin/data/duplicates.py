"""Groups rows whose texts are copies of each other, such as retweets."""

import html
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise

# Archives record `split_method: "texts"`, so a change to these rules needs a new method name.
_RETWEET_PREFIX = re.compile(r"^(?:\s*rt\s*@\w+:?)+")
_IGNORED = re.compile(r"https?://\S+|www\.\S+|(?<!\w)@\w+|[\s\u200b-\u200d\ufe0e\ufe0f\ufeff]+")
_ELLIPSIS = "..."
# A shorter truncated retweet could be the prefix of an unrelated text.
_MIN_PREFIX_LENGTH = 30


def get_text_keys(texts: Iterable[str]) -> list[str]:
    """Return a comparison key for each text. Copies of one text share a key.

    A key ignores case, Unicode form, HTML entities, white space, final `.` and `!`, links, mentions
    and an `RT @name:` prefix. A retweet that ends in an ellipsis takes the key of its full text.
    """
    keys, complete_keys = [], set()
    for text in texts:
        folded = unicodedata.normalize("NFKC", html.unescape(text)).casefold().strip()
        body, prefix_count = _RETWEET_PREFIX.subn("", folded)
        is_truncated = prefix_count and body.endswith(_ELLIPSIS)
        # The last word of a truncated text may be incomplete.
        key = _reduce_text(body.rpartition(" ")[0]) if is_truncated else ""
        if len(key) < _MIN_PREFIX_LENGTH:
            complete_keys.add(key := _reduce_text(body) or folded)
        keys.append(key)
    distinct_keys = set(keys)
    if distinct_keys == complete_keys:
        return keys
    # In sorted order, a prefix directly precedes a key that extends it.
    extensions: dict[str, str] = {}
    for next_key, key in pairwise(sorted(distinct_keys, reverse=True)):
        if key not in complete_keys and next_key.startswith(key):
            extensions[key] = extensions.get(next_key, next_key)
    return [extensions.get(key, key) for key in keys]


def _reduce_text(text: str) -> str:
    return _IGNORED.sub("", text).rstrip(".!")


def group_duplicates(texts: Iterable[str]) -> list[list[int]]:
    """Return the row indices of each distinct text, in order of first occurrence."""
    groups = defaultdict(list)
    for index, key in enumerate(get_text_keys(texts)):
        groups[key].append(index)
    return list(groups.values())
