import json
from collections import Counter

import pytest
from allennlp.data import Vocabulary
from allennlp.data.data_loaders import MultiProcessDataLoader
from hypothesis import given, settings
from hypothesis import strategies as st

from iest_plugin.common.errors import InputError
from iest_plugin.data.batch_sampler import TweetBatchSampler
from iest_plugin.data.emoint_reader import EmoIntReader
from iest_plugin.data.iest_reader import IestReader
from iest_plugin.data.splits import split_stratified
from iest_plugin.data.table_reader import TableReader
from iest_plugin.formats.examples import Example
from tests.paths import FIXTURES

TRAIN = FIXTURES / "iest" / "train.csv"


def test_the_trial_file_takes_its_labels_from_the_labels_file():
    instances = IestReader().read(FIXTURES / "iest" / "trial.csv")
    gold = (FIXTURES / "iest" / "trial.labels").read_text().split()
    assert [instance["label"].label for instance in instances] == gold


def test_slices_partition_the_file_and_a_plain_path_is_all_of_it():
    reader = IestReader(holdout=0.1)
    all_rows, training, held_out = (
        list(reader.read_examples(f"{p}{TRAIN}")) for p in ("", "train:", "holdout:")
    )
    assert len(all_rows) == 720 and sorted(training + held_out) == sorted(all_rows)
    assert set(Counter(row.label for row in held_out).values()) == {12}
    assert held_out == list(IestReader(holdout=72).read_examples(f"holdout:{TRAIN}"))
    assert held_out != list(IestReader(holdout=0.1, split_seed=1).read_examples(f"holdout:{TRAIN}"))
    half = list(IestReader(holdout=0.1, fraction=0.5).read_examples(f"train:{TRAIN}"))
    assert len(half) == 324 and set(half) < set(training)


@settings(max_examples=50)
@given(st.lists(st.sampled_from("abc"), max_size=40), st.floats(0.01, 0.5))
def test_splits_keep_every_label_trainable_and_are_nested(labels, fraction):
    rows = [Example(str(index), label) for index, label in enumerate(labels)]
    selected, others = split_stratified(rows, fraction, 1)
    assert sorted(selected + others) == sorted(rows)
    assert {row.label for row in others} == set(labels)
    assert set(selected) <= set(split_stratified(rows, 1.5 * fraction, 1)[0])


@pytest.mark.parametrize("validation, held_out", [(None, True), (str(TRAIN), False)])
def test_rows_are_held_out_only_without_a_validation_file(validation, held_out, train):
    overrides = {"validation_data_path": validation, "trainer.num_epochs": 1}
    config = json.loads((train("smoke", overrides).parent / "config.json").read_text())
    reader = IestReader(holdout=config["dataset_reader"]["holdout"])
    assert len(list(reader.read_examples(f"train:{TRAIN}"))) == (696 if held_out else 720)
    assert config["validation_data_path"].startswith("holdout:") == held_out


def test_workers_read_each_row_once():
    loader = MultiProcessDataLoader(IestReader(keep_text=True), TRAIN, batch_size=8, num_workers=2)
    texts = [instance["text"].metadata for instance in loader.iter_instances()]
    assert sorted(texts) == sorted(row.text for row in IestReader().read_examples(TRAIN))


@pytest.mark.parametrize("grouped", [True, False])
def test_every_epoch_has_new_batches_of_every_row(grouped):
    instances = list(IestReader().read(TRAIN))
    sampler = TweetBatchSampler(64, grouped)
    first, second = (sampler.get_batch_indices(instances) for _ in range(2))
    assert sorted(sum(first, [])) == list(range(720)) and max(map(len, first)) <= 64
    assert {frozenset(batch) for batch in first} != {frozenset(batch) for batch in second}
    lengths = [[len(instances[index]["tokens"]) for index in batch] for batch in first]
    padding = sum(max(batch) * len(batch) for batch in lengths) / sum(map(sum, lengths))
    assert (padding < 1.3) == grouped


def test_an_intensity_row_has_its_emotion_and_score():
    instances = list(EmoIntReader().read(str(FIXTURES / "emoint" / "*.test.txt")))
    _, _, emotion, score = (
        (FIXTURES / "emoint" / "anger.test.txt").read_text().split("\n")[0].split("\t")
    )
    assert len(instances) == 40 and instances[0]["emotion"].label == emotion
    assert instances[0]["score"].tensor.item() == pytest.approx(float(score))


def test_an_unknown_label_and_an_oversized_text_report_their_lines(tmp_path):
    path = tmp_path / "rows.csv"
    path.write_text("joy\tfine\nfear\tunknown\n")
    vocab = Vocabulary()
    vocab.add_tokens_to_namespace(["joy", "sad"], "labels")
    with pytest.raises(InputError, match="rows.csv, line 2: found the label 'fear'"):
        list(IestReader().read(path))[1].index_fields(vocab)
    path.write_text("joy\tfine\nfear\t" + "a" * 100_001)
    with pytest.raises(InputError, match="rows.csv, line 2: the text has 100,001 characters"):
        IestReader().read_examples(path)


def test_table_labels_differ_only_beyond_case_and_spaces(tmp_path):
    (tmp_path / "own.csv").write_text("Post;Mood\na;Calm\nb;calm \nc;Calm\nd;tense\ne;ｃａｌｍ.\n")
    rows = TableReader("post", "mood").read_examples(tmp_path / "own.csv")
    assert [row.label for row in rows] == ["Calm", "Calm", "Calm", "tense", "Calm"]
    with pytest.raises(InputError, match="own.csv has no label column .*'Post', 'Mood'"):
        TableReader("post").read_examples(tmp_path / "own.csv")


@pytest.mark.parametrize(
    "targets, numeric",
    [
        ("0 1 1", False),
        ("1 3 5", False),
        ("low high 2.5", False),
        ("0.5 1 0,25", True),
        ("0.5 0.7 oops", True),
    ],
)
def test_the_training_table_decides_whether_the_target_is_a_number(targets, numeric, tmp_path):
    path = tmp_path / "own.tsv"
    path.write_text("text\tlabel\n" + "".join(f"words\t{cell}\n" for cell in targets.split()))
    config = {"dataset_reader": {}, "train_data_path": str(path), "if_numeric": {"extra": 1}}
    TableReader.prepare_training(config)
    assert config["dataset_reader"]["numeric"] == numeric == ("extra" in config)


@pytest.mark.parametrize(
    "row, cause",
    [
        ("b\t", "the label is empty"),
        ("\t1", "the text is empty"),
        ("b\t1,234", "expected a number"),
    ],
)
def test_an_invalid_table_row_reports_its_line(row, cause, tmp_path):
    (tmp_path / "own.tsv").write_text(f"text\tlabel\na\t0.5\n{row}\n")
    with pytest.raises(InputError, match=f"own.tsv, line 3: .*{cause}"):
        TableReader(numeric=True).read_examples(tmp_path / "own.tsv")
