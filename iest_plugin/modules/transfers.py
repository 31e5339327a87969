"""Host-to-device copies that do not wait for the device's queued work."""

import numpy as np
import torch


def copy_to_device(array: np.ndarray, device: torch.device) -> torch.Tensor:
    tensor = torch.from_numpy(array)
    if device.type == "cuda":
        tensor = tensor.pin_memory()  # a copy from pageable memory can block the host
    return tensor.to(device, non_blocking=True)
