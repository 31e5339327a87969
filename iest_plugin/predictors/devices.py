"""Selects the device of a model. Importing it does not import torch."""

import ctypes
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from iest_plugin.common.errors import InputError

if TYPE_CHECKING:
    import torch

type Device = int | str | torch.device | None

_CUDA_DRIVER = "nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1"
_ROCM_DEVICE_FILE = Path("/dev/kfd")


def resolve_device_name(device: Device = None) -> str:
    """Return `cpu` or `cuda:N`. The default is the first GPU, or the CPU if there is none.

    `device` is `cpu`, `cuda`, `cuda:N`, a GPU's index, or -1 for the CPU.
    """
    name = "auto" if device is None else str(device).strip().lower()
    if name == "auto":
        name = "cuda" if count_gpus() else "cpu"
    if name in ("cpu", "-1"):
        return "cpu"
    index = "0" if name == "cuda" else name.removeprefix("cuda:")
    if not index.isdecimal():
        raise InputError(f"the device is {device!r}; expected cpu, cuda or cuda:N")
    if int(index) >= (gpu_count := count_gpus()):
        raise InputError(f"cannot use GPU {index}: PyTorch's GPU count is {gpu_count}")
    return f"cuda:{int(index)}"


def choose_device(device: Device = None) -> "torch.device":
    import torch

    return torch.device(resolve_device_name(device))


def get_cuda_device_index(device: Device = None) -> int:
    """Return AllenNLP's `cuda_device` for `device`: a GPU's index, or -1 for the CPU."""
    name = resolve_device_name(device)
    return -1 if name == "cpu" else int(name.removeprefix("cuda:"))


def list_devices(device: Device = None) -> list[Device]:
    """Expand `all` to every GPU, or to the CPU if there is none, and split `cuda:0,cuda:2`."""
    if not isinstance(device, str):
        return [device]
    if device.strip().lower() == "all":
        return [f"cuda:{index}" for index in range(count_gpus())] or ["cpu"]
    return [name.strip() for name in device.split(",")]


def count_gpus() -> int:
    """Return the number of usable GPUs. torch is imported only if a GPU driver is installed."""
    if "torch" not in sys.modules and not _has_gpu_driver():
        return 0
    import torch

    return torch.cuda.device_count() if torch.cuda.is_available() else 0


def _has_gpu_driver() -> bool:
    try:
        ctypes.CDLL(_CUDA_DRIVER)
    except OSError:
        return _ROCM_DEVICE_FILE.exists()
    return True
