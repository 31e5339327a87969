import subprocess
import sys

import pytest

from iest_plugin.common.error_reporting import report_errors
from iest_plugin.common.errors import InputError
from tests.paths import ROOT


@pytest.mark.parametrize("line_count", [1, 1_000_000])
def test_closed_pipe_exits_silently(line_count):
    code = (
        "from iest_plugin.common.error_reporting import report_errors\n"
        f"with report_errors(): input(); print('row\\n' * {line_count})"
    )
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", code], cwd=ROOT, **pipes) as process:
        process.stdout.close()
        process.stdin.write(b"\n")
        process.stdin.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.mark.parametrize(
    "error, status, message",
    [(InputError("two\n  lines"), 1, "error: two lines\n"), (KeyboardInterrupt(), 130, "")],
)
def test_expected_exception_sets_the_exit_status(error, status, message, capsys):
    with pytest.raises(SystemExit) as exit_info, report_errors():
        raise error
    assert (exit_info.value.code, capsys.readouterr().err) == (status, message)


def test_debug_mode_keeps_the_traceback(monkeypatch):
    monkeypatch.setenv("ALLENNLP_DEBUG", "1")
    with pytest.raises(InputError), report_errors():
        raise InputError("cause")
