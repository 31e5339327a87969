"""Setuptools' build backend, extended to add bundled packages and the start-up hook to the wheel.

The bundled packages cannot be dependencies. AllenNLP's version pins cannot be satisfied on a
supported Python, and those of cached-path exclude the current transformers and huggingface-hub.
"""

import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path
from typing import Any

from setuptools import build_meta
from setuptools.build_meta import *  # noqa: F403  The remaining hooks are unchanged.
from wheel.wheelfile import WheelFile

ROOT = Path(__file__).resolve().parent.parent
REQUIREMENTS_PATH = ROOT / "build_support" / "bundled-wheels.txt"
BUNDLED_DIRECTORY = ROOT / "iest_plugin" / "compat" / "bundled"


def build_wheel(wheel_directory: str, *args: Any, **kwargs: Any) -> str:
    _unpack_bundled_wheels()
    return _add_hook(
        Path(wheel_directory, build_meta.build_wheel(wheel_directory, *args, **kwargs))
    )


def build_editable(wheel_directory: str, *args: Any, **kwargs: Any) -> str:
    _unpack_bundled_wheels()
    name = build_meta.build_editable(wheel_directory, *args, **kwargs)
    return _add_hook(Path(wheel_directory, name))


def _unpack_bundled_wheels() -> None:
    with tempfile.TemporaryDirectory() as download_directory:
        command = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps"]
        subprocess.run(
            [*command, "--require-hashes", "-r", REQUIREMENTS_PATH, "-d", download_directory],
            check=True,
        )
        shutil.rmtree(BUNDLED_DIRECTORY, ignore_errors=True)
        for wheel in Path(download_directory).glob("*.whl"):
            with zipfile.ZipFile(wheel) as files:
                files.extractall(BUNDLED_DIRECTORY / wheel.name.split("-")[0])


def _add_hook(wheel: Path) -> str:
    with WheelFile(wheel) as files:
        members = [(m, files.read(m)) for m in files.infolist() if m.filename != files.record_path]
    with WheelFile(wheel, "w") as files:
        # Python 3.15 runs the `.start` file and then ignores the `.pth` file (PEP 829).
        files.writestr("iest_plugin_hook.start", "_iest_hook:install_hook\n")
        files.writestr("iest_plugin_hook.pth", "import _iest_hook; _iest_hook.install_hook()\n")
        for member, content in members:
            files.writestr(member, content)
    return wheel.name
