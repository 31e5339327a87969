import json
import shutil
import tarfile

import numpy as np
import pytest
import torch
from allennlp.models import archival
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from safetensors.numpy import save_file

import iest_plugin
from iest_plugin import InputError
from iest_plugin.archives.weights import (
    INT8_WEIGHTS_FILE,
    dequantize_weight,
    quantize_weight,
    read_int8_weights,
    write_int8_weights,
)
from iest_plugin.archives.writing import quantize_archive
from tests.tiny import read_fixture_tweets

TEXTS = read_fixture_tweets("trial.csv")


@pytest.fixture(scope="module")
def int8_archive(smoke_archive, tmp_path_factory):
    path = tmp_path_factory.mktemp("int8") / "model.tar.gz"
    quantize_archive(smoke_archive, path)
    return path


def read_member(archive, name):
    with tarfile.open(archive) as tar:
        return tar.extractfile(name).read()


@given(arrays(np.float32, (3, 5), elements=st.floats(-1e6, 1e6, width=32)))
def test_rounding_error_is_at_most_half_a_step_of_its_row(matrix):
    error = np.abs(dequantize_weight(quantize_weight(matrix, is_embedding=True)) - matrix)
    assert (error <= np.abs(matrix).max(1, keepdims=True) / 253 + 1e-37).all()


@given(arrays(np.float32, (3, 6), elements=st.floats(-1e6, 1e6, width=32)))
def test_no_pair_of_linear_weights_can_saturate_16_bits(matrix):
    quantized = quantize_weight(matrix)
    pair_sums = quantized.values.reshape(3, 3, 2).sum(2, dtype=int)
    assert np.abs(pair_sums).max() * 255 <= np.iinfo(np.int16).max
    error = np.abs(dequantize_weight(quantized) - matrix)
    assert (error <= np.abs(matrix).max(1, keepdims=True) / 126 + 1e-37).all()


def test_int8_archive_is_small_and_predicts_like_its_source(smoke_archive, int8_archive):
    stored_size = len(read_member(int8_archive, INT8_WEIGHTS_FILE))
    assert stored_size < 0.35 * len(read_member(smoke_archive, "weights.th"))
    assert json.loads(read_member(int8_archive, "iest_format.json")) == {"format_version": 2}
    expected = iest_plugin.load(smoke_archive).run(TEXTS).scores
    for source in (int8_archive, [int8_archive, int8_archive]):
        assert iest_plugin.load(source).run(TEXTS).scores == pytest.approx(expected, abs=0.02)


def test_weight_storage_setting_selects_the_int8_format(smoke_archive, int8_archive, tmp_path):
    run = shutil.copytree(smoke_archive.parent, tmp_path / "run")
    config = json.loads((run / "config.json").read_bytes())
    config["model"]["weight_storage"] = "int8"
    (run / "config.json").write_text(json.dumps(config))
    stored_weights = read_member(archival.archive_model(run), INT8_WEIGHTS_FILE)
    assert stored_weights == read_member(int8_archive, INT8_WEIGHTS_FILE)


def test_non_finite_weights_are_rejected(tmp_path):
    with pytest.raises(InputError, match="cannot store layer.weight in int8"):
        write_int8_weights({"layer.weight": torch.full((16, 16), torch.nan)}, tmp_path / "weights")


def test_corrupt_weights_file_is_reported(tmp_path):
    path = tmp_path / INT8_WEIGHTS_FILE
    save_file({"a": np.zeros((2, 2), np.int8), "a.row_scales": np.ones(3, np.float32)}, path)
    with pytest.raises(InputError, match="a.row_scales does not match the rows of a"):
        read_int8_weights(path)
    path.write_bytes(path.read_bytes()[:-5])
    with pytest.raises(InputError, match="is corrupt"):
        read_int8_weights(path)
