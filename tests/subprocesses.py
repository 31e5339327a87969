"""Runs Python code in a fresh interpreter, for tests of process-wide state."""

import json
import subprocess
import sys

from tests.paths import ROOT


def run_python(*args):
    """Run the interpreter in the repository root, and parse its last line of stdout as JSON."""
    result = subprocess.run(
        [sys.executable, *map(str, args)], cwd=ROOT, capture_output=True, text=True, timeout=600
    )
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout.splitlines()[-1])


def get_loaded_modules(code):
    """Return the names in `sys.modules` after a fresh interpreter has executed `code`."""
    return set(run_python("-c", f"{code}\nimport json, sys; print(json.dumps([*sys.modules]))"))
