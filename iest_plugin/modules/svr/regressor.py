"""Support vector regression that scikit-learn fits and torch evaluates."""

from typing import Any

import numpy as np
import torch

from iest_plugin.metrics import pearson


class TensorSvr(torch.nn.Module):
    """An SVR with the kernel exp(-|scale * (x - y)|²), stored in buffers.

    `cost` and `epsilon` are scikit-learn's `C` and `epsilon` in standard deviations of the
    targets, so they suit any range of scores. A column whose scale is zero has no effect.
    """

    mean: torch.Tensor
    scale: torch.Tensor
    support: torch.Tensor
    coefficients: torch.Tensor
    intercept: torch.Tensor

    def __init__(self, input_dim: int, cost: float, epsilon: float) -> None:
        super().__init__()
        self._cost = cost
        self._epsilon = epsilon
        self.register_buffer("mean", torch.zeros(input_dim))
        self.register_buffer("scale", torch.zeros(input_dim))
        self.register_buffer("support", torch.zeros(0, input_dim))
        self.register_buffer("coefficients", torch.zeros(0))
        self.register_buffer("intercept", torch.zeros(()))

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        # The coefficients nearly cancel, so reduced precision would lose their sum.
        with torch.autocast(inputs.device.type, enabled=False):
            points = (inputs - self.mean) * self.scale  # Shape: (batch, input_dim)
            return _compute_kernel(points, self.support) @ self.coefficients + self.intercept

    def fit(self, inputs: np.ndarray, scale: np.ndarray, targets: np.ndarray) -> None:
        points = _center_and_scale(inputs, scale)
        solver = self._create_solver(targets).fit(_compute_kernel(points, points).numpy(), targets)
        fitted = {
            "mean": inputs.mean(0),
            "scale": scale,
            "support": points.numpy()[solver.support_],
            "coefficients": solver.dual_coef_[0],
            "intercept": solver.intercept_[0],
        }
        self.load_state_dict({name: torch.tensor(value) for name, value in fitted.items()})

    def cross_validate(
        self, inputs: np.ndarray, scale: np.ndarray, targets: np.ndarray, folds: np.ndarray
    ) -> float:
        """Return Pearson's r between `targets` and the out-of-fold predictions."""
        points = _center_and_scale(inputs, scale)
        kernel = _compute_kernel(points, points).numpy()
        predicted = np.empty(len(targets))
        for fold in np.unique(folds):
            is_held_out, is_training = folds == fold, folds != fold
            columns = kernel.compress(is_training, axis=1)
            solver = self._create_solver(targets).fit(columns[is_training], targets[is_training])
            predicted[is_held_out] = solver.predict(columns[is_held_out])
        return pearson(targets, predicted)

    def _create_solver(self, targets: np.ndarray) -> Any:
        from sklearn.svm import SVR

        unit = float(targets.std()) or 1.0
        return SVR(
            kernel="precomputed", C=self._cost * unit, epsilon=self._epsilon * unit, tol=unit / 100
        )

    def _load_from_state_dict(
        self, state_dict: dict[str, Any], prefix: str, *args: Any, **kwargs: Any
    ) -> None:
        # The number of support vectors is known only after fitting.
        for name in ("support", "coefficients"):
            if prefix + name in state_dict:
                setattr(self, name, self.mean.new_empty(state_dict[prefix + name].shape))
        super()._load_from_state_dict(state_dict, prefix, *args, **kwargs)


def _center_and_scale(inputs: np.ndarray, scale: np.ndarray) -> torch.Tensor:
    return torch.tensor((inputs - inputs.mean(0)) * scale, dtype=torch.float32)


def _compute_kernel(left: torch.Tensor, right: torch.Tensor) -> torch.Tensor:
    squared_norms = left.square().sum(1, keepdim=True) + right.square().sum(1)
    return torch.addmm(squared_norms, left, right.T, beta=-1, alpha=2).exp_()
