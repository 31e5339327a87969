import json
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from scipy.stats import pearsonr
from sklearn.metrics import f1_score

from iest_plugin.analysis.scoring import score_files, submissions
from iest_plugin.common.errors import InputError
from tests.paths import SHARED, needs_real_data

TEXTS = ["@you so [#TRIGGERWORD#]", '"why", me', "NA", "no way 😱", "ugh; again", "oh well"]
GOLD = ["joy", "sad", "joy", "fear", "anger", "sad"]
PREDICTED = ["joy", "joy", "joy", "fear", "surprise", "sad"]
MACRO_F1 = f1_score(GOLD, PREDICTED, average="macro")

EMOTIONS = ["anger"] * 3 + ["joy"] * 3
SCORES = [0.1, 0.5, 0.9, 0.8, 0.3, 0.6]
PREDICTED_SCORES = [-0.1, 0.7, 0.6, 1.2, 0.5, 0.4]
PEARSON = (
    pearsonr(SCORES[:3], PREDICTED_SCORES[:3])[0] + pearsonr(SCORES[3:], PREDICTED_SCORES[3:])[0]
) / 2


@pytest.fixture(autouse=True)
def use_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_score(*files, **options):
    return score_files(*files, resamples=5, **options)


def write_lines(name, *columns):
    Path(name).parent.mkdir(exist_ok=True)
    lines = ("\t".join(map(str, row)) + "\n" for row in zip(*columns, strict=True))
    Path(name).write_text("".join(lines), "utf-8")
    return name


def write_table(name, **columns):
    frame = pd.DataFrame(columns)
    if name.endswith(".jsonl"):
        frame.to_json(name, orient="records", lines=True)
    elif name.endswith(".xlsx"):
        frame.to_excel(name, index=False)
    else:
        frame.to_csv(name, index=False)
    return name


def write_label_output(name, suffix="", predicted=PREDICTED, **columns):
    """Write a table with the columns that `allennlp label` adds."""
    added = {f"emotion{suffix}": predicted, "confidence": 0.5, "p_joy": 0.5}
    return write_table(name, **{"text": TEXTS, **columns, **added})


def write_emoint(pattern, scores):
    for emotion, rows in (("anger", slice(0, 3)), ("joy", slice(3, 6))):
        write_lines(
            pattern.replace("*", emotion), range(6)[rows], TEXTS[rows], EMOTIONS[rows], scores[rows]
        )
    return pattern


def write_zip(name, prefix=""):
    write_emoint("out/*-pred.txt", PREDICTED_SCORES)
    with zipfile.ZipFile(name, "w") as archive:
        for file in Path("out").iterdir():
            archive.write(file, prefix + file.name)
            archive.writestr(f"__MACOSX/._{file.name}", b"\0\5\26\7")
    return name


def write_dummy_with_labels():
    write_lines("trial.labels", GOLD)
    return write_lines("trial.csv", ["joy"] * 6, TEXTS)


CLASS_GOLD = {
    "iest": lambda: write_lines("gold.csv", GOLD, TEXTS),
    "iest with a labels file": write_dummy_with_labels,
    "a label a line": lambda: write_lines("gold.labels", GOLD),
    "table": lambda: write_table("gold.csv", Tweet=TEXTS, Label=[label.title() for label in GOLD]),
    "table with no text": lambda: write_table("gold.csv", id=range(6), label=GOLD),
    "table in full-width letters": lambda: write_table(
        "gold.csv", text=TEXTS, label=["ｊｏｙ", *GOLD[1:]]
    ),
    "table with likes": lambda: write_table(
        "gold.csv", text=TEXTS, emotion=GOLD, score=range(5, 11)
    ),
}
CLASS_PREDICTIONS = {
    "submission": lambda: write_lines("out.txt", PREDICTED),
    "submission named csv": lambda: write_lines("out.csv", PREDICTED),
    "submission from Windows": lambda: write_lines(
        "out.txt", ["\ufeffPrediction\r", *(f"{label.upper()} \r" for label in PREDICTED), "\r"]
    ),
    "with full stops": lambda: write_lines("out.txt", [f"{label}." for label in PREDICTED]),
    "iest layout": lambda: write_lines("out.txt", PREDICTED, TEXTS),
    "predict": lambda: write_table("out.jsonl", label=PREDICTED, probs=[{"joy": 1}] * 6),
    "label": lambda: write_label_output("out.csv", label=GOLD),
    "label, in a workbook": lambda: write_label_output("out.xlsx", label=GOLD),
    "label, after a gold emotion": lambda: write_label_output("out.jsonl", "_2", emotion=GOLD),
    "label, with a formula escaped": lambda: write_label_output(
        "out.csv", text=["'" + t for t in TEXTS]
    ),
    "label, with its columns moved": lambda: write_table(
        "out.csv", p_joy=1, emotion_2=PREDICTED, text=TEXTS, emotion=GOLD, confidence=1
    ),
    "another tool": lambda: write_table("out.csv", label=GOLD, prediction=PREDICTED),
}
INTENSITY_GOLD = {
    "directory": lambda: Path(write_emoint("gold/*.txt", SCORES)).parent,
    "table with other spellings": lambda: write_table(
        "gold.csv", id=range(6), emotion=["Anger.", "ａｎｇｅｒ", *EMOTIONS[2:]], score=SCORES
    ),
    "glob": lambda: write_emoint("*.gold.txt", SCORES),
    "table": lambda: write_table(
        "gold.csv", id=range(6), text=TEXTS, emotion=EMOTIONS, score=SCORES
    ),
}
BY_EMOTION = {
    name: [
        value if name == emotion else 0.5
        for emotion, value in zip(EMOTIONS, PREDICTED_SCORES, strict=True)
    ]
    for name in ("anger", "joy")
}
INTENSITY_PREDICTIONS = {
    "zip": lambda: write_zip("out.zip"),
    "zip of a directory": lambda: write_zip("out.zip", "run/"),
    "directory": lambda: Path(write_emoint("out/*-pred.txt", PREDICTED_SCORES)).parent,
    "glob": lambda: write_emoint("out/*.txt", PREDICTED_SCORES),
    "one file, in another order": lambda: write_lines(
        "out.txt", range(6)[::-1], ["-"] * 6, EMOTIONS[::-1], PREDICTED_SCORES[::-1]
    ),
    "with filler rows": lambda: write_lines(
        "out.txt", [*range(6), "mystery-1"], ["-"] * 7, [*EMOTIONS, "joy"], [*PREDICTED_SCORES, 0]
    ),
    "a number a line": lambda: write_lines("out.txt", PREDICTED_SCORES),
    "predict": lambda: write_table(
        "out.jsonl", intensity=pd.DataFrame(BY_EMOTION).to_dict("records")
    ),
    "label": lambda: write_table(
        "out.csv",
        id=range(6),
        text=TEXTS,
        emotion=EMOTIONS,
        score=SCORES,
        intensity_joy=SCORES,
        intensity_anger=BY_EMOTION["anger"],
        intensity_joy_2=BY_EMOTION["joy"],
    ),
}


@pytest.mark.parametrize(
    "gold, predicted",
    [(gold, "submission") for gold in CLASS_GOLD] + [("iest", form) for form in CLASS_PREDICTIONS],
)
def test_every_form_of_labels_gives_the_same_score(gold, predicted):
    scores = run_score(CLASS_GOLD[gold](), CLASS_PREDICTIONS[predicted]())
    assert (scores["task"], scores["rows"]) == ("classification", 6)
    assert scores["macro_f1"] == pytest.approx(MACRO_F1)


@pytest.mark.parametrize("gold", INTENSITY_GOLD)
@pytest.mark.parametrize("predicted", INTENSITY_PREDICTIONS)
def test_every_form_of_intensities_gives_the_same_score(gold, predicted):
    scores = run_score(INTENSITY_GOLD[gold](), INTENSITY_PREDICTIONS[predicted]())
    assert scores["task"] == "intensity"
    assert scores["pearson"] == pytest.approx(PEARSON)
    json.dumps(scores, allow_nan=False)


def test_one_table_may_hold_both_sides():
    both = write_label_output("both.csv", "_2", emotion=GOLD)
    scores = run_score(both, both)
    assert scores["macro_f1"] == pytest.approx(MACRO_F1)
    assert "'emotion_2'" in scores["notes"][0]
    other = write_table("other.csv", truth=GOLD, output=PREDICTED)
    named = run_score(other, other, gold_column="truth", prediction_column="output")
    assert named["macro_f1"] == pytest.approx(MACRO_F1)


def test_a_numeric_target_is_scored_by_correlation_and_integers_as_classes():
    gold = write_table("gold.csv", text=TEXTS, label=[1, 2, 3, 1, 2, 3])
    regressed = run_score(
        gold, write_table("out.csv", text=TEXTS, intensity_label=PREDICTED_SCORES)
    )
    assert regressed["pearson"] == pytest.approx(pearsonr([1, 2, 3] * 2, PREDICTED_SCORES)[0])
    assert (
        run_score(gold, write_lines("out.txt", [1.0, 2.0, 3.0, 1.0, 1.0, 1.0]))["accuracy"] == 4 / 6
    )


@pytest.mark.parametrize("invalid_cell", ["n/a", "1,234"])
def test_an_ambiguous_number_among_targets_is_rejected(invalid_cell):
    gold = write_table("gold.csv", text=TEXTS, label=["0,125", "2,5", 950, invalid_cell, 4, 5])
    with pytest.raises(InputError, match=f"gold.csv, line 5: found '{invalid_cell}'"):
        run_score(gold, write_lines("out.txt", PREDICTED_SCORES))


def test_rows_with_no_text_or_no_gold_are_excluded_and_counted():
    texts = [*TEXTS, "", "unlabelled"]
    gold = write_table("gold.csv", text=texts, label=[*GOLD, "joy", ""])
    scores = run_score(
        gold, write_label_output("out.csv", text=texts, predicted=[*PREDICTED, "", "joy"])
    )
    assert (scores["rows"], scores["macro_f1"]) == (6, pytest.approx(MACRO_F1))
    assert any(note.endswith("no label: 2.") for note in scores["notes"])
    assert any("never gold" in note and "surprise" in note for note in scores["notes"])
    assert any("never predicted" in note and "anger" in note for note in scores["notes"])


def test_abstentions_are_counted_and_the_other_rows_scored():
    gold = CLASS_GOLD["iest"]()
    scores = run_score(gold, write_label_output("out.csv", predicted=[*PREDICTED[:5], ""]))
    assert (scores["rows"], scores["abstentions"]) == (5, 1)
    assert scores["coverage"] == pytest.approx(5 / 6)
    assert scores["macro_f1"] == pytest.approx(f1_score(GOLD[:5], PREDICTED[:5], average="macro"))
    other = write_table("other.jsonl", label=[None, *GOLD[1:]], probs=[None, *[{"joy": 1}] * 5])
    paired = run_score(gold, "out.csv", other)
    assert (paired["rows"], paired["accuracy"], paired["against"]["abstentions"]) == (4, 0.5, 1)
    with pytest.raises(InputError, match="no gold row has a prediction"):
        run_score(gold, write_label_output("out.csv", predicted=""))


def test_synonyms_and_a_label_map_match_labels_and_are_noted():
    predicted = CLASS_PREDICTIONS["label"]()
    gold = write_table("gold.csv", label=[label.replace("sad", "sadness") for label in GOLD])
    scores = run_score(gold, predicted)
    assert (scores["macro_f1"], scores["f1_sadness"]) == pytest.approx((MACRO_F1, 2 / 3))
    assert "Matched as synonyms: 'sad' = 'sadness'." in scores["notes"]
    merged = run_score(gold, predicted, label_map={"Surprise": "anger", "typo": "joy"})
    assert merged["accuracy"] == 5 / 6
    assert any("neither side has: 'typo'" in note for note in merged["notes"])


def test_a_label_map_names_integer_classes():
    names = sorted(set(GOLD))
    gold = write_table("gold.csv", text=TEXTS, label=list(map(names.index, GOLD)))
    predicted = write_label_output("out.csv", intensity_joy=0.5, intensity_sad=0.5)
    with pytest.raises(InputError, match="--label-map"):
        run_score(gold, predicted)
    scores = run_score(gold, predicted, label_map={str(i): name for i, name in enumerate(names)})
    assert scores["macro_f1"] == pytest.approx(MACRO_F1)


def test_the_second_system_can_have_another_format():
    scores = run_score(
        CLASS_GOLD["iest"](), write_lines("best.txt", GOLD), CLASS_PREDICTIONS["label"]()
    )
    assert scores["against"]["differences"]["macro_f1"] == pytest.approx(1 - MACRO_F1)


@pytest.mark.parametrize(
    "predicted, message",
    [
        (lambda: write_lines("out.txt", PREDICTED[1:]), "5 predictions, but there are 6 gold rows"),
        (lambda: write_lines("out.txt", ["prediction"]), "0 predictions"),
        (lambda: write_lines("out.txt", []), "out.txt is empty"),
        (
            lambda: write_lines("out.csv", ["run 3", "1;joy", "2;sad"]),
            "cannot tell which column",
        ),
        (
            lambda: write_label_output("out.csv", text=[f"{text} RT" for text in TEXTS]),
            "line 2: the text",
        ),
        (lambda: write_table("out.csv", emotion=GOLD, emotion_2=PREDICTED), "cannot tell which"),
        (lambda: "absent.txt", "no file matches"),
        (
            lambda: write_label_output("out.csv", text=TEXTS[::-1]),
            "line 2: the text is 'oh well', but",
        ),
        (
            lambda: write_lines("out.txt", [*GOLD[:5], "sadness"]),
            "line 6: found 'sadness'; expected",
        ),
        (lambda: write_lines("out.txt", ["joy"] * 6, TEXTS), "cannot tell which column"),
        (lambda: write_table("out.csv", text=TEXTS, label=GOLD, emotion=GOLD), "cannot tell which"),
        (
            lambda: write_table("out.csv", text=TEXTS, label=GOLD, intensity_joy=1),
            "holds intensities",
        ),
        (
            lambda: write_lines("out.jsonl", ['{"label": "joy"}', "oops"]),
            "line 2: this is not JSON",
        ),
    ],
)
def test_labels_that_do_not_align_are_rejected(predicted, message):
    with pytest.raises(InputError, match=message):
        run_score(CLASS_GOLD["iest"](), predicted())


def write_submission(ids=range(6), scores=PREDICTED_SCORES):
    return write_lines("out.txt", ids, ["-"] * len(ids), EMOTIONS[: len(ids)], scores[: len(ids)])


@pytest.mark.parametrize(
    "predicted, message",
    [
        (
            lambda: write_submission(range(4)),
            "no prediction for 2 of the 6 gold rows; .* the id '4'",
        ),
        (lambda: write_submission([0, 1, 2, 3, 4, 9]), "line 6: no gold row has the id '9'"),
        (
            lambda: write_submission([0, 1, 1, 3, 4, 5]),
            "line 3: .* already predicted at out.txt, line 2",
        ),
        (lambda: write_submission(scores=["NONE"] * 6), "found 'NONE'; expected a number"),
        (lambda: write_submission(scores=["nan"] * 6), "found 'nan'; expected a number"),
        (
            lambda: write_label_output("out.csv", "_2", emotion=EMOTIONS, score=SCORES),
            "gives labels, but the gold has intensities",
        ),
        (lambda: write_table("out.csv", text=TEXTS, intensity_joy=1), "the gold row rates anger"),
        (
            lambda: write_table("out.csv", emotion=EMOTIONS[::-1], score=1),
            "the emotion is 'joy', but",
        ),
        (lambda: write_lines("out.zip", ["half a download"]), "damaged"),
        (lambda: Path(write_lines("out/notes.txt", ["-"])).parent, "notes.txt has 1 predictions"),
    ],
)
def test_intensities_that_do_not_align_are_rejected(predicted, message):
    with pytest.raises(InputError, match=message):
        run_score(INTENSITY_GOLD["glob"](), predicted())


@pytest.mark.parametrize(
    "gold, message",
    [
        (lambda: write_lines("trial.csv", ["joy"] * 6, TEXTS), "dummy"),
        (lambda: write_emoint("*.target.txt", ["NONE"] * 6), "anger.target.txt, line 1: .* gold"),
        (lambda: write_label_output("swapped.csv"), "no gold column"),
        (
            lambda: write_table("gold.csv", text=TEXTS, label=""),
            "no row with a text and a gold label",
        ),
        (
            lambda: write_table("gold.csv", text=TEXTS, label="spam"),
            "expected one of the labels 'spam'",
        ),
        (
            lambda: write_table("g.csv", text=TEXTS, emotion=[*EMOTIONS[:5], "jy"], score=SCORES),
            "line 7",
        ),
    ],
)
def test_a_file_without_usable_gold_is_rejected(gold, message):
    with pytest.raises(InputError, match=message):
        run_score(gold(), write_lines("out.txt", PREDICTED))


def test_limits_are_enforced(monkeypatch):
    ids = write_lines("ids.txt", [f"user{number}" for number in range(1001)])
    with pytest.raises(InputError, match="1,001 different labels"):
        run_score(ids, ids)
    with pytest.raises(InputError, match="--resamples is 0"):
        score_files(ids, ids, resamples=0)
    monkeypatch.setattr(submissions, "MAX_UNPACKED_BYTES", 50)
    with pytest.raises(InputError, match="more than the limit of 50 bytes"):
        run_score(INTENSITY_GOLD["glob"](), write_zip("out.zip"))


@needs_real_data
def test_the_organisers_sample_gets_its_published_score():
    directory = SHARED / "data" / "emoint"
    scores = run_score(directory / "*.test.gold.txt", directory / "submission-test.zip")
    assert (scores["rows"], round(scores["pearson"], 4)) == (3142, 0.6553)
