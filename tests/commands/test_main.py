"""The console script, which runs the standalone commands without AllenNLP."""

import os
import subprocess
import sys
from unittest import mock

import pytest

from iest_plugin.commands import main
from tests.paths import ROOT

SCRIPT = """
import sys
from pathlib import Path
from iest_plugin.pretrained import sources
sources.DEFAULT_ARCHIVE = Path("tests/released/int8_weights.tar.gz")
from iest_plugin.commands.main import main
try:
    main()
finally:
    assert not {"torch", "transformers", "allennlp"} & sys.modules.keys()
"""


def run_console_script(*args):
    command = [sys.executable, "-c", SCRIPT, *args]
    environment = {**os.environ, "IEST_PRECISION": "auto"}
    return subprocess.run(
        command, cwd=ROOT, env=environment, input="so glad\n", capture_output=True, text=True
    )


def test_label_runs_the_default_model_without_torch():
    process = run_console_script("label", "-", "-m", "default", "--device=cpu", "--format=csv")
    assert process.returncode == 0, process.stderr
    header, row = process.stdout.splitlines()
    assert "emotion" in header.split(",") and row.startswith("so glad,")


@pytest.mark.parametrize("name", main.STANDALONE_COMMANDS)
def test_help_of_a_standalone_command_imports_no_allennlp(name):
    process = run_console_script(name, "--help")
    assert process.returncode == 0, process.stderr
    assert f"usage: allennlp {name}" in process.stdout


def test_input_error_is_one_line():
    process = run_console_script("label", "missing.csv")
    (line,) = process.stderr.splitlines()
    assert process.returncode == 1 and line.startswith("error: ") and "missing.csv" in line


@pytest.mark.parametrize(
    ("args", "plugins"),
    [
        ([], ""),
        (["train"], ""),
        (["label", "posts.csv", "--include-package", "my_models"], ""),
        (["label", "posts.csv"], "iest_plugin\nmy_models\n"),
    ],
)
def test_other_commands_and_plugins_go_to_allennlp(args, plugins, tmp_path, monkeypatch):
    (tmp_path / ".allennlp_plugins").write_text(plugins)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["allennlp", *args])
    with mock.patch.object(main, "run_allennlp") as run_allennlp:
        main.main()
    run_allennlp.assert_called_once()
