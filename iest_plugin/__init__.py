"""Emotion classification and intensity for tweets, as an AllenNLP plugin.

Importing the package only installs the import hook. The exports load on first access.
"""

import importlib
from typing import TYPE_CHECKING, Any

import _iest_hook

if TYPE_CHECKING:
    from iest_plugin.analysis.trends import compute_trends, write_trends
    from iest_plugin.common.errors import InputError
    from iest_plugin.predictors.loading import load

__all__ = ["InputError", "compute_trends", "load", "write_trends"]

_EXPORT_MODULES = {
    "InputError": "common.errors",
    "load": "predictors.loading",
    "compute_trends": "analysis.trends",
    "write_trends": "analysis.trends",
}

_iest_hook.install_hook()


def __getattr__(name: str) -> Any:
    if name not in _EXPORT_MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_EXPORT_MODULES[name]}"), name)
