"""Shares, means and intervals, against pandas and SciPy."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from iest_plugin import InputError
from iest_plugin.analysis.trends import compute_trends
from iest_plugin.predictors.labelling import ModelOptions
from tests.labelled_posts import EMOTIONS, FIRST_DAY, add_label_columns, generate_posts

ROWS = st.tuples(
    st.none() | st.integers(0, 4 * 24 - 1),
    st.sampled_from(["a", "b", "c"]),
    st.integers(0, 25),
    st.none() | st.lists(st.sampled_from(EMOTIONS), unique=True),
)


def get_overall(frame):
    return frame[frame["by"].isna() & frame["start"].isna()].set_index("emotion")


@settings(max_examples=12, deadline=None, derandomize=True)
@given(
    rows=st.lists(ROWS, min_size=1, max_size=40),
    unique=st.booleans(),
    timezone=st.sampled_from(["UTC", "Asia/Kolkata", "America/Los_Angeles"]),
)
def test_every_cell_agrees_with_pandas_and_scipy(rows, unique, timezone):
    hours, brands, text_numbers, label_lists = zip((0, "a", 0, []), *rows, strict=True)
    times = FIRST_DAY.tz_localize("UTC") + pd.to_timedelta(pd.Series(hours, dtype=float), "h")
    posts = pd.DataFrame(
        {"date": times, "brand": brands, "text": [f"post {n}" for n in text_numbers]}
    )
    posts = add_label_columns(posts, label_lists)

    result = compute_trends(posts, "brand", interval="day", timezone=timezone, unique=unique)

    counted = posts[posts["skipped"].isna()].sort_values("date", kind="stable")
    assert result.attrs["counts"]["skipped_count"] == len(posts) - len(counted)
    assert result.attrs["counts"]["repeat_count"] == counted["text"].duplicated().sum()
    counted = counted.drop_duplicates("text") if unique else counted
    days = counted["date"].dt.tz_convert(timezone).dt.tz_localize(None).dt.floor("D").rename("day")
    cell_count = 1 + sum(counted.groupby(key).ngroups for key in (days, "brand", [days, "brand"]))
    assert len(result) == cell_count * 4
    for row in result.to_dict("records"):
        in_period = (days == row["start"]) | pd.isna(row["start"])
        cell = counted[in_period & ((counted["brand"] == row["group"]) | pd.isna(row["group"]))]
        labels = cell["emotions"].replace("", "neutral").str.split(",")
        count = sum(row["emotion"] in names for names in labels)
        interval = stats.binomtest(count, len(cell)).proportion_ci(method="wilson")
        assert (row["count"], row["post_count"]) == (count, len(cell))
        assert row["distinct_count"] == cell["text"].nunique()
        actual = [row["share"], row["share_low"], row["share_high"]]
        assert actual == pytest.approx([count / len(cell), *interval])

        expected = [np.nan] * 3
        if (values := cell.get(f"intensity_{row['emotion']}")) is not None:
            expected[0] = values.mean()
            if len(values) > 1:
                expected[1:] = stats.t.interval(0.95, len(values) - 1, values.mean(), values.sem())
        actual = [row["intensity"], row["intensity_low"], row["intensity_high"]]
        assert actual == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize(
    "write",
    [
        lambda posts, path: posts.to_csv(path, index=False),
        lambda posts, path: posts.to_csv(path, index=False, sep=";", decimal=","),
        lambda posts, path: posts.to_csv(path, index=False, na_rep="NA"),
        lambda posts, path: posts.to_excel(path, index=False, engine="openpyxl"),
        lambda posts, path: split_lists(posts).to_csv(path, index=False),
        lambda posts, path: split_lists(posts).to_parquet(path),
        lambda posts, path: posts.astype({"emotion": "category"}).to_parquet(path),
        lambda posts, path: split_lists(posts).to_json(
            path, orient="records", lines=True, date_format="iso"
        ),
    ],
)
def test_every_file_format_gives_the_same_result(write, tmp_path):
    posts = generate_posts([0.1, 0.5, 0.2], 20)[["created_at", "brand", "text"]]
    posts = add_label_columns(posts, [["joy", "sad"], [], None, ["anger"]] * 15)
    with (tmp_path / "posts.csv").open("wb") as file:
        write(posts, file)
    result = compute_trends(tmp_path / "posts.csv", "brand")
    pd.testing.assert_frame_equal(result, compute_trends(posts, "brand"))
    assert get_overall(result)["count"].tolist() == [15, 15, 15, 15]


def split_lists(posts):
    lists = posts["emotions"].map(lambda cell: cell.split(",") if cell else [], na_action="ignore")
    return posts.assign(emotions=lists)


def test_single_label_output_beside_a_gold_column():
    posts = pd.DataFrame(
        {
            "text": ["a", "b", "c", "d", "e"],
            "emotion": "fear",
            "emotion_2": ["joy", "joy", "sad", None, None],
            "confidence": [0.9, 0.9, 0.9, 0.5, None],
            "p_joy": 0.5,
            "p_sad": 0.5,
        }
    )
    result = compute_trends(posts)
    assert get_overall(result)["share"].to_dict() == pytest.approx({"joy": 2 / 3, "sad": 1 / 3})
    assert result["intensity"].isna().all()
    assert result.attrs["counts"]["skipped_by_reason"] == {"low_confidence": 1, "no_result": 1}


def test_intensity_output_has_means_and_no_shares():
    posts = pd.DataFrame({"text": ["a", "b", ""], "intensity_joy": [0.2, 0.6, None]})
    result = compute_trends(posts)
    assert result["intensity"].tolist() == pytest.approx([0.4])
    assert result["share"].isna().all()
    assert result.attrs["findings"][-1]["text"].startswith("33% of the rows have no label")
    assert result.attrs["findings"][-1]["text"].endswith(": 1 with no text.")


def test_a_second_models_intensity_joins_the_synonymous_label():
    posts = pd.DataFrame({"text": ["a", "b"], "emotion": "sad", "confidence": 1.0, "p_sad": 1.0})
    overall = get_overall(compute_trends(posts.assign(intensity_sadness=0.5, intensity_fear=0.25)))
    assert overall["intensity"].to_dict() == {"sad": 0.5, "fear": 0.25}
    assert overall["share"].dropna().to_dict() == {"sad": 1}


def test_retweets_and_copies_with_other_links_or_mentions_are_repeats():
    texts = [
        "So good",
        "RT @a: So good",
        "so  GOOD https://t.co/1",
        "@b So good",
        "So good!",
        "art",
    ]
    posts = add_label_columns(pd.DataFrame({"text": [*texts, "", ""]}), [["joy"]] * 8)
    assert compute_trends(posts).attrs["counts"]["repeat_count"] == 3


def test_spellings_of_a_group_are_merged_and_small_groups_combined():
    brands = ["Acme", "Acme", "ACME ", " acme", None, "", " ", "x", "y", "y"]
    posts = add_label_columns(
        pd.DataFrame({"text": list("abcdefghij"), "Brand": brands}), [[]] * 10
    )
    result = compute_trends(posts, "brand", max_groups=2).dropna(subset="group")
    sizes = result.groupby("group", sort=False)["post_count"].first()
    assert list(sizes.items()) == [("Acme", 4), ("(blank)", 3), ("(2 others)", 3)]


def test_sql_in_a_column_name_or_a_label_stays_text():
    name = "x\"'); DROP TABLE input_rows; --"
    posts = pd.DataFrame(
        {"text": ["a"], name: name, "emotion": name, "confidence": 1, f"p_{name}": 1}
    )
    assert compute_trends(posts, name).iloc[-1][["by", "group", "emotion"]].tolist() == [name] * 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "shop"}, "--by is 'shop'.*'brand'"),
        ({"time": "when"}, "--time is 'when'"),
        ({"timezone": "Mars/Base"}, "--timezone is 'Mars/Base'"),
        ({"timezone": "Europe"}, "--timezone is 'Europe'"),
        ({"interval": "0d"}, "--interval is '0d'"),
        ({"interval": "day", "time": False}, "has no time column"),
        ({"max_groups": 0}, "--max-groups is 0"),
    ],
)
def test_an_invalid_option_is_named(options, message):
    with pytest.raises(InputError, match=message):
        compute_trends(generate_posts([0.1], 5), **options)


def test_an_invalid_number_is_reported_with_its_line(tmp_path):
    (tmp_path / "posts.csv").write_text("text,intensity_joy\na,0.5\nb,high\n")
    with pytest.raises(InputError, match="posts.csv, line 3: 'intensity_joy' is 'high'"):
        compute_trends(tmp_path / "posts.csv")


def test_a_table_of_skipped_rows_is_an_error():
    with pytest.raises(InputError, match="no_words: 2"):
        compute_trends(add_label_columns(pd.DataFrame({"text": ["1", "2"]}), [None, None]))


def create_labelled_posts(label_lists, **columns):
    texts = [f"post {index}" for index in range(len(label_lists))]
    return add_label_columns(pd.DataFrame({"text": texts, **columns}), label_lists)


def test_min_confidence_applies_to_labelled_input():
    posts = create_labelled_posts([["joy"], ["sad"], ["anger"], [], None])
    posts["confidence"] = [0.9, 0.6, 0.59, 0.3, None]
    result = compute_trends(posts, models=ModelOptions(min_confidence=0.6))
    expected = {"anger": 0, "joy": 0.5, "sad": 0.5, "neutral": 0}
    assert get_overall(result)["share"].to_dict() == expected
    assert result.attrs["counts"]["skipped_by_reason"] == {"low_confidence": 2, "no_words": 1}
    assert "not used" not in " ".join(result.attrs["notes"])
    with pytest.raises(InputError, match="expected 0 to 1"):
        compute_trends(posts, models=ModelOptions(min_confidence=60))


def test_min_confidence_without_a_confidence_column_is_reported():
    posts = pd.DataFrame({"text": ["a", "b"], "intensity_joy": [0.2, 0.6]})
    result = compute_trends(posts, models=ModelOptions(min_confidence=0.6))
    assert "--min-confidence was not used" in result.attrs["notes"][0]


@pytest.mark.parametrize(
    "labels, expected",
    [
        ("anger joy sad", "Anger (33% of posts), joy (33%) and sadness (33%) are the most"),
        ("joy joy anger sad", "Joy (50% of posts), anger (25%) and sadness (25%) are the most"),
        ("joy joy sad sad anger", "Joy (40% of posts) and sadness (40%) are the most"),
    ],
)
def test_the_first_finding_names_every_tied_emotion(labels, expected):
    posts = create_labelled_posts([[label] for label in labels.split()])
    assert compute_trends(posts).attrs["findings"][0]["text"].startswith(expected)


@pytest.mark.parametrize("group_size, has_caveat", [(29, True), (30, False)])
def test_a_finding_of_no_spikes_states_that_groups_are_small(group_size, has_caveat):
    label_lists = [["joy"], ["joy"], ["sad"], ["sad"]] * group_size
    posts = create_labelled_posts(label_lists[: 2 * group_size], brand=["a", "b"] * group_size)
    text = compute_trends(posts, "brand").attrs["findings"][1]["text"]
    assert text.startswith("No group differs")
    assert ("under 30 distinct posts" in text) == has_caveat


def test_comma_separated_group_columns_get_a_hint():
    with pytest.raises(InputError, match="Repeat --by for each column"):
        compute_trends(create_labelled_posts([["joy"]], brand="a", city="b"), "brand,city")


@pytest.mark.parametrize("source", [pd.Series(["a"]), ["a"]])
def test_a_source_that_is_not_a_path_or_a_frame_is_rejected(source):
    with pytest.raises(InputError, match="expected a path or a DataFrame"):
        compute_trends(source)
