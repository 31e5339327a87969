from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from iest_plugin.common.errors import InputError
from iest_plugin.data.duplicates import get_text_keys
from iest_plugin.data.splits import get_positive_labels, split_by_texts, split_fold
from iest_plugin.data.table_reader import TableReader
from iest_plugin.formats.examples import Example

TEXT = "Got the grant & the café is open again until the end of the summer"
ROWS = st.lists(st.tuples(st.integers(0, 40), st.sampled_from("abc")), max_size=60)


def make_examples(rows):
    return [Example(f"text {number}", label, line=i) for i, (number, label) in enumerate(rows)]


def get_texts(examples):
    return {example.text for example in examples}


@pytest.mark.parametrize(
    "copy",
    [
        TEXT.upper() + "!!",
        f"RT @ann: {TEXT}",
        f"rt @ann RT @bob: {TEXT} https://t.co/abc",
        f"@carl  {TEXT}\n",
        TEXT.replace("&", "&amp;").replace("é", "e\u0301"),
        f"RT @ann: {TEXT[:-9]}…",
        f"RT @ann: {TEXT[:-9]}...",
    ],
)
def test_a_copy_has_the_key_of_its_text(copy):
    assert len(set(get_text_keys([copy, TEXT]))) == 1


def test_retweets_truncated_at_different_lengths_share_a_key():
    assert len(set(get_text_keys([f"RT @a: {TEXT[:end]}…" for end in (50, 60, 55)]))) == 1


def test_different_texts_have_different_keys():
    texts = ["ok :)", "ok :(", "ok 😀", "ok 😭", "ok?", "ok", "@a", "@b", "RT @a: ok then…"]
    texts += ["ok fine", "mail a@b", "mail a@c", TEXT, TEXT[:50]]
    assert len(set(get_text_keys(texts))) == len(texts)


@settings(max_examples=100)
@given(ROWS, st.floats(0.05, 0.5))
def test_a_holdout_shares_no_text_with_the_training_rows(rows, fraction):
    examples = make_examples(rows)
    held_out, training = split_by_texts(examples, fraction, 1)
    assert sorted(held_out + training) == sorted(examples)
    assert not get_texts(held_out) & get_texts(training)
    assert training or not examples


@settings(max_examples=50)
@given(st.lists(st.sampled_from("abcdefgh"), min_size=10, max_size=200))
def test_a_holdout_of_distinct_texts_leaves_every_label_trainable(labels):
    held_out, training = split_by_texts(make_examples(enumerate(labels)), 0.1, 1)
    assert {example.label for example in training} == set(labels)
    assert 0.05 * len(labels) <= len(held_out) <= 0.2 * len(labels)


def test_a_label_with_few_rows_keeps_them_for_training():
    held_out, _ = split_by_texts(make_examples(enumerate("a" * 60 + "b" * 5)), 0.1, 1)
    assert Counter(example.label for example in held_out) == {"a": 6}


@pytest.mark.parametrize("seed", range(5))
def test_a_multi_label_holdout_is_stratified(seed):
    examples = [
        Example(str(i), targets={"common": i % 2, "rare": i % 40 == 3, "soft": 0.7 * (i % 20 == 4)})
        for i in range(400)
    ]
    held_out, _ = split_by_texts(examples, 0.1, seed)
    counts = Counter(label for example in held_out for label in get_positive_labels(example))
    assert counts == {"common": 20, "rare": 1, "soft": 2} and len(held_out) == 40


@settings(max_examples=50)
@given(ROWS, st.integers(2, 5))
def test_folds_partition_the_texts(rows, fold_count):
    examples = make_examples(rows)
    splits = [split_fold(examples, fold + 1, fold_count, 1) for fold in range(fold_count)]
    assert sorted(example for fold, _ in splits for example in fold) == sorted(examples)
    assert not any(get_texts(fold) & get_texts(others) for fold, others in splits)


@settings(max_examples=50)
@given(st.lists(st.sampled_from("abc"), max_size=60), st.integers(2, 5))
def test_folds_of_distinct_texts_differ_by_one_row_of_each_label(labels, fold_count):
    examples = make_examples(enumerate(labels))
    folds = [split_fold(examples, fold + 1, fold_count, 1)[0] for fold in range(fold_count)]
    for label in "abc":
        counts = [sum(example.label == label for example in fold) for fold in folds]
        assert max(counts) - min(counts) <= 1


def test_a_slice_is_the_same_without_gold_labels(tmp_path):
    (tmp_path / "a.csv").write_text("text,label\n" + "".join(f"t{i},{i % 3}\n" for i in range(40)))
    reader, path = TableReader(holdout=0.2), f"holdout:{tmp_path / 'a.csv'}"
    assert get_texts(reader.read_examples(path, require_gold=False)) == get_texts(
        reader.read_examples(path)
    )


@pytest.mark.parametrize(
    "name, value", [("holdout", -1), ("fraction", 0), ("split_method", "x"), ("fold", 6)]
)
def test_an_invalid_split_setting_is_named(name, value):
    with pytest.raises(InputError, match=f"dataset_reader.{name} is {value!r}; expected"):
        TableReader(**{name: value})
