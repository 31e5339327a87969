from types import SimpleNamespace

import pytest
from scipy.stats import pearsonr

from iest_plugin.analysis.report import intensity, report_figures

ROWS = [
    ("grr", "anger", 0.3),
    ("grr grr yay", "anger", 0.4),
    ("grr grr grr", "anger", 0.9),
    ("grr grr yay", "joy", 0.2),
    ("yay yay yay yay grr", "joy", 0.1),
    ("yay yay", "joy", 0.5),
]


def test_each_row_is_scored_on_its_own_emotion(make_predictor, write_data, monkeypatch):
    monkeypatch.setattr(intensity, "MAX_POINTS_PER_EMOTION", 2)
    predictor = make_predictor({"anger": "grr", "fear": "eek", "joy": "yay"}, "regression")
    predictor.model = SimpleNamespace(selected_features={"joy": ("AFINN positive",)})
    data = write_data(ROWS, ("text", "emotion", "score"))
    report = report_figures(predictor, data, by="emotion")

    anger, joy = pearsonr([0.3, 0.4, 0.9], [1, 2, 3])[0], pearsonr([0.2, 0.1, 0.5], [1, 4, 2])[0]
    assert report["scores"]["pearson"] == pytest.approx((anger + joy) / 2)
    assert [item["pearson"] for item in report["by"][0]["slices"]] == pytest.approx([anger, joy])
    panels = [(e["emotion"], e["tweets"], len(e["points"])) for e in report["emotions"]]
    assert panels == [("anger", 3, 2), ("joy", 3, 2)]
    assert report["selected_features"] == {"joy": ["AFINN positive"]}
    largest = report["errors"][0]
    assert (largest["emotion"], largest["gold"], largest["predicted"]) == ("joy", 0.1, 1)
    assert [token["weight"] for token in largest["contributions"]] == [0.25] * 4 + [0]
