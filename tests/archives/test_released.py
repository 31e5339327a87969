"""Archives written by released code give their stored predictions.

See tests/released/README.md. The pretrained files that the archives name no longer exist.
"""

import csv
import json
import socket
import tarfile

import pytest
from allennlp.models.archival import load_archive

import iest_plugin
from iest_plugin.archives.format import INT8_FORMAT_VERSION
from tests.paths import FIXTURES, ROOT

RELEASED_DIRECTORY = ROOT / "tests" / "released"
TOLERANCE = 1e-5
ARCHIVE_NAMES = [
    "bcn",
    "cloze",
    "elmo",
    "ensemble_elmo",
    "ensemble_transformer",
    "frozen_transformer",
    "iitp",
    "own_data_classifier",
    "own_data_regressor",
    "own_data_unigram",
    "own_data_wordpiece",
    "transformer_intensity",
    "word_vectors",
    "int8_weights",
]


@pytest.fixture(autouse=True)
def isolate_from_sources(tmp_path, monkeypatch):
    """Use an empty working directory and feature cache, and fail on any network access."""

    def reject_network_access(*args, **kwargs):
        pytest.fail(f"unexpected network access with arguments {args}")

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("IEST_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(socket, "getaddrinfo", reject_network_access)
    monkeypatch.setattr(socket.socket, "connect", reject_network_access)


def get_archive_path(name):
    return RELEASED_DIRECTORY / f"{name}.tar.gz"


def read_json_lines(path):
    with path.open(encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def approximate_floats(value):
    """Wrap each float nested in `value` in `pytest.approx`, which rejects nested containers."""
    if isinstance(value, dict):
        return {key: approximate_floats(item) for key, item in value.items()}
    if isinstance(value, list):
        return [approximate_floats(item) for item in value]
    return pytest.approx(value, abs=TOLERANCE) if isinstance(value, float) else value


def get_tokens_and_label(instance):
    return [token.text for token in instance["tokens"]], instance["label"].label


@pytest.mark.parametrize("name", ARCHIVE_NAMES)
def test_archive_gives_its_stored_predictions(name):
    records = read_json_lines(RELEASED_DIRECTORY / f"{name}.jsonl")
    predictor = iest_plugin.load(get_archive_path(name), device="cpu")
    results = predictor.predict([record["text"] for record in records])
    for result, record in zip(results, records, strict=True):
        assert result == approximate_floats(record["result"]), record["text"]


def test_format_1_archive_gives_its_stored_predictions():
    expected = read_json_lines(RELEASED_DIRECTORY / "format_1.jsonl")
    records = read_json_lines(FIXTURES / "tweets.jsonl")[: len(expected)]
    predictor = iest_plugin.load(get_archive_path("format_1"), device="cpu")
    assert predictor.predict([record["text"] for record in records]) == approximate_floats(expected)


def test_current_format_version_has_a_released_archive():
    def read_format_version(path):
        with tarfile.open(path) as archive:
            return json.load(archive.extractfile("iest_format.json"))["format_version"]

    released_versions = set(map(read_format_version, RELEASED_DIRECTORY.glob("*.tar.gz")))
    assert released_versions == set(range(1, INT8_FORMAT_VERSION + 1))


def test_holdout_prefix_selects_the_stored_rows():
    posts_path = FIXTURES / "posts.csv"
    with posts_path.open(encoding="utf-8", newline="") as file:
        rows_by_id = {row["id"]: row for row in csv.DictReader(file)}
    ids_path = RELEASED_DIRECTORY / "own_data_classifier.holdout.txt"
    expected_rows = [rows_by_id[row_id] for row_id in ids_path.read_text().split()]

    reader = load_archive(get_archive_path("own_data_classifier")).validation_dataset_reader
    expected = [reader.text_to_instance(row["text"], row["label"]) for row in expected_rows]
    actual = reader.read(f"holdout:{posts_path}")
    assert list(map(get_tokens_and_label, actual)) == list(map(get_tokens_and_label, expected))
