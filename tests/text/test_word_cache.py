import pickle

from iest_plugin.text import word_cache
from iest_plugin.text.word_cache import WordCache


def test_memory_is_bounded(monkeypatch):
    monkeypatch.setattr(word_cache, "MAX_ENTRIES", 10)
    letters = WordCache(tuple)
    long_word = "a" * (word_cache.MAX_KEY_LENGTH + 1)
    for word in [*map(str, range(25)), long_word]:
        assert letters[word] == tuple(word)
    assert 0 < len(letters) <= 10
    assert long_word not in letters


def test_entries_are_not_sent_to_workers():
    letters = WordCache(tuple)
    assert letters["ab"] == ("a", "b")
    copy = pickle.loads(pickle.dumps(letters))
    assert not copy
    assert copy["ab"] == ("a", "b")
