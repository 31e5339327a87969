"""Adds the configs and fixtures of `allennlp init` to the wheel. See also pyproject.toml."""

from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py


class BuildWithStarterFiles(build_py):
    def run(self) -> None:
        super().run()
        for name in ("training_configs", "fixtures"):
            self.copy_tree(name, str(Path(self.build_lib, "iest_plugin", "starter", name)))


setup(cmdclass={"build_py": BuildWithStarterFiles})
