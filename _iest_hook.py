"""Activates iest_plugin on the first `import allennlp`. Interpreter start-up calls `install_hook`.

Every Python process in the environment imports this module, so its own imports are minimal.
"""

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader

_BUNDLED_DIRECTORY = os.path.join(os.path.dirname(__file__), "iest_plugin", "compat", "bundled")
_BUNDLED_PACKAGES = ("allennlp", "allennlp_models", "cached_path")


class _PatchingLoader(SourceFileLoader):
    def exec_module(self, module) -> None:  # type: ignore[no-untyped-def]
        from iest_plugin.compat.deferred_imports import install_import_proxies
        from iest_plugin.compat.garbage_collection import pause_garbage_collector
        from iest_plugin.registration import activate_plugin

        install_import_proxies(module)
        if module.__name__ != "allennlp":
            return super().exec_module(module)
        # The module lock is held, so `import allennlp` in other threads waits for the patches.
        with pause_garbage_collector():
            super().exec_module(module)
            activate_plugin()


class _BundleFinder:
    """Finds a bundled package on `sys.path` or, if it is not installed, in the bundle."""

    def find_spec(
        self, name: str, path: list[str] | None = None, target: object = None
    ) -> ModuleSpec | None:
        package = name.partition(".")[0]
        if package not in _BUNDLED_PACKAGES:
            return None
        search_path = path or [*sys.path, os.path.join(_BUNDLED_DIRECTORY, package)]
        spec = PathFinder.find_spec(name, search_path)
        if spec and spec.origin and (package == "allennlp" or _BUNDLED_DIRECTORY in spec.origin):
            spec.loader = _PatchingLoader(name, spec.origin)
        return spec


_FINDER = _BundleFinder()


def install_hook() -> None:
    if _FINDER not in sys.meta_path:
        sys.meta_path.insert(0, _FINDER)  # type: ignore[arg-type]
