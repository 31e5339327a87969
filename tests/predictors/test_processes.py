"""What prediction imports, and how it behaves after a fork. Each test needs a fresh interpreter."""

import os
import subprocess
import sys

import pytest

from tests.paths import ROOT

LOAD_TINY_DEFAULT = """
import os, signal, sys
from pathlib import Path
from iest_plugin.pretrained import sources
sources.DEFAULT_ARCHIVE = Path("tests/released/int8_weights.tar.gz")
import iest_plugin

texts = [f"I waited {count} days for this and I am so glad" for count in range(300)]

def check_in_forked_child(predictor):
    expected = predictor.run(texts).scores
    if os.fork() == 0:
        signal.alarm(60)  # ends a deadlocked child
        sys.exit(int(abs(predictor.run(texts).scores - expected).max() > 1e-5))
    assert os.wait()[1] == 0
"""

needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="requires os.fork")


def run_script(script):
    environment = {**os.environ, "IEST_PRECISION": "auto", "OMP_NUM_THREADS": "2"}
    command = [sys.executable, "-c", LOAD_TINY_DEFAULT + script]
    process = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr


@needs_fork
def test_default_model_imports_no_torch_and_works_after_a_fork():
    run_script("""
predictor = iest_plugin.load(device="cpu")
assert predictor.predict(texts[0], explain=True)[0]["probs"]
assert not {"torch", "transformers", "allennlp"} & sys.modules.keys()
check_in_forked_child(predictor)
""")


@needs_fork
def test_torch_model_keeps_the_thread_count_and_works_after_a_fork():
    run_script("""
import torch
torch.set_num_threads(2)
for precision in ("fp32", "int8"):
    predictor = iest_plugin.load("tests/released/cloze.tar.gz", "cpu", precision=precision)
    check_in_forked_child(predictor)
    assert torch.get_num_threads() == 2
""")
