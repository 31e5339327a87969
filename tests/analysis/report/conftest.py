"""Predictors whose scores count keywords, so that a report's values can be derived analytically."""

import json
import zlib

import numpy as np
import pandas as pd
import pytest

from iest_plugin.analysis.report import writing
from iest_plugin.predictors.base import BasePredictor
from iest_plugin.predictors.outputs import Outputs
from iest_plugin.tasks import TASKS

SCORE_FUNCTIONS = {
    "single_label": lambda counts: (counts + 1) / (counts + 1).sum(1, keepdims=True),
    "multi_label": lambda counts: (2 * counts + 1) / (2 * counts + 3),
    "regression": lambda counts: counts / 4,
}


class KeywordEngine:
    """Each label's score increases with the number of times that its keyword occurs."""

    can_truncate, tokenizer, device = False, None, "cpu"

    def __init__(self, keywords, task_name, language, **task_options):
        self.task = TASKS[task_name](tuple(keywords), **task_options)
        self.keywords, self.language = list(keywords.values()), language
        self.compute_scores = SCORE_FUNCTIONS[task_name]
        self.scored_texts = []

    def run(self, texts, vectors=False):
        self.scored_texts += texts
        counts = np.array([[text.count(word) for word in self.keywords] for text in texts])
        noise = [np.random.default_rng(zlib.crc32(ascii(t).encode())).random(5) for t in texts]
        return Outputs(self.compute_scores(counts), np.array(noise), None, None)


@pytest.fixture
def make_predictor():
    def build_predictor(keywords, task_name="single_label", language=None, **task_options):
        engine = KeywordEngine(keywords, task_name, language, **task_options)
        predictor = BasePredictor(engine)
        predictor.keyword_engine = engine
        return predictor

    return build_predictor


@pytest.fixture
def write_data(tmp_path):
    def write(rows, columns=("text", "label"), name="<i>.jsonl"):
        path = tmp_path / name
        if path.suffix == ".csv":
            pd.DataFrame(rows, columns=columns).to_csv(path, index=False)
        else:
            lines = (json.dumps(dict(zip(columns, row, strict=True))) + "\n" for row in rows)
            path.write_text("".join(lines))
        return path

    return write


@pytest.fixture
def write_page(tmp_path, monkeypatch):
    """Write a predictor's report, and return the page's path."""

    def write(predictor, data, against=None, **options):
        predictors = {"runs/a/model.tar.gz": predictor, "<i>other": against}
        monkeypatch.setattr(writing, "load", lambda source, *_, **__: predictors[source])
        path = tmp_path / "report.html"
        other_source = against and "<i>other"
        writing.write_report("runs/a/model.tar.gz", data, path, against=other_source, **options)
        return path

    return write
