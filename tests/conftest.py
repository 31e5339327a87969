import json
import os
import sys
from contextlib import chdir
from unittest import mock

import pytest
import torch
from hypothesis import settings

from iest_plugin.compat.restore_logging_state import restore_logging_state
from tests.paths import CONFIGS, ROOT
from tests.tiny import write_elmo, write_transformer, write_vectors

settings.register_profile("quick", derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


def run_allennlp(*args):
    """Run a command in this process, with the repository root as the working directory."""
    from allennlp import commands

    argv = ["allennlp", *map(str, args)]
    with chdir(ROOT), restore_logging_state(), mock.patch.object(sys, "argv", argv):
        commands.main("allennlp")


@pytest.fixture(scope="session", autouse=True)
def isolate_environment(tmp_path_factory):
    torch.set_num_threads(1)  # The test models are too small to benefit from more threads.
    environment = {
        "IEST_CACHE_DIR": str(tmp_path_factory.mktemp("cache")),
        "IEST_PRECISION": "fp32",
        "HF_HUB_OFFLINE": "1",
    }
    with mock.patch.dict(os.environ, environment):
        yield


@pytest.fixture(scope="session")
def allennlp():
    return run_allennlp


@pytest.fixture
def run_failing_command(capsys):
    """Run a command that must fail, and return its error line."""

    def run(*args):
        capsys.readouterr()
        with pytest.raises(SystemExit) as exit_info:
            run_allennlp(*args)
        assert exit_info.value.code == 1
        stderr = capsys.readouterr().err
        assert "Traceback" not in stderr
        (line,) = [line for line in stderr.splitlines() if line.startswith("error: ")]
        return line

    return run


@pytest.fixture(scope="session")
def train(tmp_path_factory):
    """`train("smoke", {"trainer.num_epochs": 1})` returns the archive's path."""

    def run(config, overrides=None):
        directory = tmp_path_factory.mktemp("run")
        path = CONFIGS / f"{config}.jsonnet" if isinstance(config, str) else config
        run_allennlp("train", path, "-s", directory, "-o", json.dumps(overrides or {}))
        return directory / "model.tar.gz"

    return run


@pytest.fixture(scope="session")
def smoke_archive(train):
    return train("smoke")


@pytest.fixture(scope="session")
def tiny_transformer(tmp_path_factory):
    return write_transformer(tmp_path_factory.mktemp("roberta"))


@pytest.fixture(scope="session")
def tiny_elmo(tmp_path_factory):
    return write_elmo(tmp_path_factory.mktemp("elmo"))


@pytest.fixture(scope="session")
def tiny_vectors(tmp_path_factory):
    return write_vectors(tmp_path_factory.mktemp("vectors") / "vectors.txt")
