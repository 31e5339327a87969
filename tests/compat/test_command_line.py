import subprocess
import sys

from tests.paths import ROOT


def test_successful_command_writes_nothing_to_stderr(tmp_path):
    command = [sys.executable, "-m", "iest_plugin.commands.main", "init", tmp_path]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
