import pandas as pd
import pytest

import iest_plugin
from iest_plugin.predictors.labelling import frames, label_frame
from tests.fake_predictor import FakePredictor


def test_a_frame_keeps_its_index_and_columns():
    frame = pd.DataFrame({"Tweet": ["a", None], "emotion": ["x", "y"]}, index=[7, 7])
    labelled = label_frame(frame, FakePredictor(), FakePredictor("intensity"))
    pd.testing.assert_frame_equal(labelled.iloc[:, :2], frame)
    assert labelled["emotion_2"].iloc[0] == FakePredictor().predict(["a"])[0]["label"]
    assert list(labelled["intensity_joy"].isna()) == [False, True]


def test_a_frame_gets_the_multi_label_columns(monkeypatch):
    monkeypatch.setattr(frames, "_CHUNK_ROWS", 4)
    texts = ["Ich habe solche Angst", "@pip", None, *(f"day {index}" for index in range(10))]
    frame, predictor = pd.DataFrame({"text": texts}), FakePredictor("multi_label")
    labelled = label_frame(frame, predictor)
    assert list(labelled["skipped"].fillna("")[:4]) == ["not_english", "no_words", "", ""]
    expected = [",".join(result["labels"]) for result in predictor.predict(texts[3:])]
    assert list(labelled["emotions"][3:]) == expected
    assert label_frame(frame, predictor, language_check=False)["emotion"].notna()[0]
    pd.testing.assert_series_equal(label_frame(frame[:0], predictor).dtypes, labelled.dtypes)


def test_dask_workers_label_a_partitioned_data_set(smoke_archive, tmp_path):
    dd = pytest.importorskip("dask.dataframe")
    from dask.distributed import Client, LocalCluster

    texts = [None if number % 5 == 0 else f"so sad about day {number}" for number in range(30)]
    frame = pd.DataFrame({"id": range(30), "text": texts})
    dd.from_pandas(frame, npartitions=3).to_parquet(tmp_path / "posts")
    predictors = [iest_plugin.load(smoke_archive), FakePredictor("multi_label")]

    cluster = LocalCluster(
        n_workers=1,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        local_directory=tmp_path,
    )
    with cluster, Client(cluster) as client:
        posts = dd.read_parquet(tmp_path / "posts")
        meta = label_frame(posts.head(0), *predictors)
        on_workers = client.scatter(predictors, broadcast=True)
        posts.map_partitions(label_frame, *on_workers, meta=meta).to_parquet(tmp_path / "labelled")

    labelled, expected = pd.read_parquet(tmp_path / "labelled"), label_frame(frame, *predictors)
    pd.testing.assert_frame_equal(
        labelled.reset_index(drop=True), expected, check_dtype=False, atol=1e-5
    )


@pytest.mark.parametrize("argument", ["text", [FakePredictor()]])
def test_a_positional_argument_that_is_not_a_predictor_is_rejected(argument):
    with pytest.raises(TypeError, match="must be a predictor"):
        label_frame(pd.DataFrame({"text": ["a"]}), FakePredictor(), argument)
