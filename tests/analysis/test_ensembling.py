import pandas as pd
import pytest
from sklearn.metrics import jaccard_score
from sklearn.preprocessing import MultiLabelBinarizer

import iest_plugin
from iest_plugin.analysis.ensembling import build_ensemble
from tests.paths import FIXTURES

POSTS = pd.read_csv(FIXTURES / "posts.csv")
LABEL_SETS = [
    sorted({label, "joy"} if index % 3 else {label}) for index, label in enumerate(POSTS.label)
]


@pytest.fixture(scope="module")
def members(train, tiny_transformer, tmp_path_factory):
    """Two multi-label models whose thresholds differ, since their label frequencies do."""
    archives = []
    for label_sets in (LABEL_SETS, [sorted({label, "sad", "fear"}) for label in POSTS.label]):
        path = tmp_path_factory.mktemp("data") / "train.jsonl"
        POSTS.assign(label=label_sets).to_json(path, orient="records", lines=True)
        overrides = {
            "model.model_name": str(tiny_transformer),
            "train_data_path": str(path),
            "data_loader.batch_sampler.max_passes": 1,
            "trainer.num_epochs": 1,
        }
        archives.append(train("own_data", overrides))
    return archives


def test_each_subset_is_scored_with_its_own_thresholds(members, tmp_path):
    binarizer = MultiLabelBinarizer()
    gold = binarizer.fit_transform(LABEL_SETS)
    columns = [label.replace("sad", "sadness") for label in binarizer.classes_]
    pd.DataFrame(gold, columns=columns).assign(text=POSTS.text, trust=0).to_csv(
        tmp_path / "dev.csv"
    )
    selection = build_ensemble(members, tmp_path / "best.tar.gz", tmp_path / "dev.csv")

    def compute_jaccard(source):
        results = iest_plugin.load(source).predict(POSTS.text)
        predicted = binarizer.transform(result["labels"] for result in results)
        return pytest.approx(jaccard_score(gold, predicted, average="samples"))

    assert selection.metric == "jaccard"
    assert selection.by_size[0].candidate_scores == list(map(compute_jaccard, members))
    assert selection.by_size[1].score == compute_jaccard(members)
    assert selection.best.score == compute_jaccard(tmp_path / "best.tar.gz")
    assert any("'trust'" in note for note in selection.notes)
