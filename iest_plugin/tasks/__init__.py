"""Everything that differs between kinds of model output. Importing it does not import torch."""

from iest_plugin.formats.examples import NEUTRAL
from iest_plugin.tasks.base import INTENSITY, PROBS, Calibration, Column, Task
from iest_plugin.tasks.multi_label import IntensityCurve, MultiLabelTask
from iest_plugin.tasks.regression import RegressionTask
from iest_plugin.tasks.single_label import SingleLabelTask

# By the name that a config's `task` gives.
TASKS: dict[str, type[Task]] = {
    task.name: task for task in (SingleLabelTask, MultiLabelTask, RegressionTask)
}

__all__ = [
    "INTENSITY",
    "NEUTRAL",
    "PROBS",
    "TASKS",
    "Calibration",
    "Column",
    "IntensityCurve",
    "MultiLabelTask",
    "RegressionTask",
    "SingleLabelTask",
    "Task",
]
