import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from iest_plugin.formats.output_columns import find_output_columns
from iest_plugin.formats.tables.columns import make_unique_names

SINGLE_LABEL = ["emotion", "confidence", "p_joy", "p_sad", "truncated"]
MULTI_LABEL = [
    "emotion",
    "emotions",
    "confidence",
    "p_joy",
    "p_neutral",
    "intensity_joy",
    "skipped",
]
NUMBERED_LABELS = ["emotion", "confidence", "p_LABEL_1", "p_LABEL_2"]
INPUT_NAMES = ["id", "Emotion", "emotions", "confidence", "skipped", "label", "Intensity Score"]


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from(INPUT_NAMES), unique=True),
    st.lists(st.sampled_from([SINGLE_LABEL, MULTI_LABEL, NUMBERED_LABELS]), min_size=1, max_size=3),
)
def test_finds_the_latest_run_and_no_input_column(input_names, runs):
    columns = ["text", *input_names]
    assert find_output_columns(columns) is None
    for run in runs:
        expected = {name: len(columns) + offset for offset, name in enumerate(run)}
        columns += make_unique_names(run, columns)
    found = find_output_columns(columns)
    for role in ("emotion", "emotions", "confidence", "skipped"):
        assert getattr(found, role) == expected.get(role)
    assert found.probs == {name[2:]: i for name, i in expected.items() if name.startswith("p_")}
    assert found.indices == set(range(1 + len(input_names), len(columns)))


def test_finds_sorted_columns():
    columns = ["confidence", "emotion", "emotion_2", "p_joy", "p_sad", "text"]
    found = find_output_columns(columns)
    assert (found.emotion, found.indices) == (2, {0, 2, 3, 4})


def test_finds_columns_renamed_as_words():
    assert find_output_columns(["Text", "Emotion", "Confidence", "P Joy"]).probs == {"Joy": 3}


def test_finds_intensities_without_a_classifier():
    found = find_output_columns(["text", "emotion", "intensity_joy", "intensity_joy_2"])
    assert (found.emotion, found.intensities, found.indices) == (None, {"joy": 3}, {2, 3})


@pytest.mark.parametrize(
    "columns", [["text", "emotion", "intensity_score"], ["p_id", "text", "emotion", "confidence"]]
)
def test_gold_columns_with_similar_names_are_not_output(columns):
    assert find_output_columns(columns) is None
