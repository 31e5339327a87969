import pytest

from iest_plugin import InputError
from iest_plugin.common.cores import get_core_count
from iest_plugin.predictors import devices


@pytest.fixture
def two_gpus(monkeypatch):
    monkeypatch.setattr(devices, "count_gpus", lambda: 2)


@pytest.mark.parametrize(
    ("device", "expected"),
    [(None, "cuda:0"), ("CUDA", "cuda:0"), (1, "cuda:1"), (-1, "cpu"), (" cpu", "cpu")],
)
def test_device_names_are_normalized(two_gpus, device, expected):
    assert devices.resolve_device_name(device) == expected


@pytest.mark.parametrize("device", ["cuda:2", "tpu", "cuda:", "cuda:²"])
def test_invalid_device_is_rejected(two_gpus, device):
    with pytest.raises(InputError):
        devices.resolve_device_name(device)


def test_all_expands_to_every_gpu_or_the_cpu(two_gpus, monkeypatch):
    assert devices.list_devices("all") == ["cuda:0", "cuda:1"]
    assert devices.list_devices("cuda:1, cpu") == ["cuda:1", "cpu"]
    monkeypatch.setattr(devices, "count_gpus", lambda: 0)
    assert devices.list_devices("all") == ["cpu"]


@pytest.mark.parametrize(
    ("limit", "expected"), [("", 8), ("0", 8), ("3", 3), ("3,1", 3), ("64", 8)]
)
def test_core_count_respects_omp_num_threads(monkeypatch, limit, expected):
    monkeypatch.setattr("joblib.cpu_count", lambda: 8)
    monkeypatch.setenv("OMP_NUM_THREADS", limit)
    assert get_core_count() == expected
