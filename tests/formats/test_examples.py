import pytest

from iest_plugin.common.errors import InputError
from iest_plugin.formats.examples import (
    Example,
    get_label_index,
    get_target_vector,
    match_labels,
    parse_label_map,
)


@pytest.mark.parametrize(
    "labels, reference, expected",
    [
        (["Sadness", "others"], ["sad", "neutral"], {"Sadness": "sad", "others": "neutral"}),
        (["sad", "SAD."], ["sadness"], {"sad": "sadness", "SAD.": "sadness"}),
        (["1.0", "ｊｏｙ"], ["1", "joy"], {"1.0": "1", "ｊｏｙ": "joy"}),
        (["neutral", "other"], ["neutral"], {"neutral": "neutral"}),
        (["joy"], ["happy", "happiness"], {}),
        (["happy", "joyful"], ["joy"], {}),
        (["love", "9007199254740993"], ["joy", "9007199254740992"], {}),
    ],
)
def test_labels_match_by_key_or_by_unambiguous_synonym(labels, reference, expected):
    assert match_labels(labels, reference) == expected


def test_a_synonym_is_logged_once_and_an_unknown_label_names_its_line(caplog):
    label_indices = {"surprise": 0, "fear": 1}
    assert [get_label_index(Example("", "Scared"), label_indices) for _ in range(2)] == [1, 1]
    assert caplog.text.count("'Scared'") == 1
    with pytest.raises(InputError, match="a.csv, line 3: found the label 'love'"):
        get_label_index(Example("", "love", None, "a.csv", 3), label_indices)


def test_target_vectors_match_synonyms():
    example = Example("", targets={"joy": 1.0, "happy": 0.0, "sadness": 0.5})
    assert get_target_vector(example, {"sad": 0, "joy": 1}) == [0.5, 1]
    assert get_target_vector(Example("", "others"), {"sad": 0, "joy": 1}) == [0, 0]
    assert get_target_vector(Example("", "others"), {"sad": 0, "neutral": 1}) == [0, 1]


def test_a_label_map_is_split_at_spaces_or_commas():
    expected = {"a": "b", "c": "d", "e": "f", "g,h": "i"}
    assert parse_label_map(["a=b", "c = d, e=f", "g,h=i"]) == expected


@pytest.mark.parametrize("pairs", [["gold.csv"], ["a="], ["a=b", "a=c"]])
def test_an_invalid_label_map_is_rejected(pairs):
    with pytest.raises(InputError, match="--label-map"):
        parse_label_map(pairs)
