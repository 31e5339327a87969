"""Downloads run against a mock hub on the loopback interface."""

import hashlib
import json
import os
import shutil
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import torch
from huggingface_hub import constants, hf_api
from safetensors.torch import load_file, save_file
from transformers import AutoConfig, AutoModel

from iest_plugin.common.errors import InputError
from iest_plugin.common.hub import from_pretrained, load_fast_tokenizer
from iest_plugin.common.hub_download import get_checkpoint_directory
from tests.paths import ROOT

COMMIT = "a" * 40
ERROR_RESPONSES = {
    "gated": (403, "GatedRepo"),
    "forbidden": (403, None),
    "limited": (429, None),
    "absent": (401, "RepoNotFound"),
}


@pytest.fixture
def hub(tiny_transformer, tmp_path, monkeypatch):
    """Serves the tiny encoder as `owner/tiny`. Yields the requested paths."""
    requested_paths = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requested_paths.append(self.path)
            name = self.path.partition("owner/")[2].split("/")[0].partition("?")[0]
            status, error_code = ERROR_RESPONSES.get(name, (200 if name == "tiny" else 404, None))
            if status != 200:
                body = b"{}"
            elif self.path.startswith("/api/"):
                files = [{"rfilename": file} for file in os.listdir(tiny_transformer)]
                body = json.dumps({"id": "owner/tiny", "sha": COMMIT, "siblings": files}).encode()
            else:
                body = (tiny_transformer / self.path.rpartition("/")[2]).read_bytes()
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.send_header("X-Repo-Commit", COMMIT)
            self.send_header("ETag", hashlib.sha256(body).hexdigest())
            if error_code:
                self.send_header("X-Error-Code", error_code)
            self.end_headers()
            self.wfile.write(body if self.command == "GET" else b"")

        do_HEAD = do_GET

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        set_hub_endpoint(monkeypatch, server.server_port, tmp_path)
        yield requested_paths
        server.shutdown()


def set_hub_endpoint(monkeypatch, port, cache_directory):
    endpoint = f"http://127.0.0.1:{port}"
    template = endpoint + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr(constants, "ENDPOINT", endpoint)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(cache_directory / "hub"))
    monkeypatch.setattr(hf_api.api, "endpoint", endpoint)


def test_a_model_is_downloaded_once_and_then_loads_with_no_request(hub, caplog):
    from_pretrained(AutoConfig, "owner/tiny")
    request_count = len(hub)
    from_pretrained(AutoModel, "owner/tiny")
    assert len(load_fast_tokenizer("owner/tiny")) > 800
    assert len(hub) == request_count and caplog.text.count("Downloading owner/tiny") == 1


def test_a_cached_config_does_not_count_as_the_whole_checkpoint(hub):
    directory = get_checkpoint_directory("owner/tiny")
    (directory / "tokenizer.json").unlink()
    assert len(load_fast_tokenizer("owner/tiny")) > 800


@pytest.mark.parametrize(
    "name, cause",
    [
        ("gated", "is gated"),
        ("forbidden", "refused access"),
        ("limited", "rate limit"),
        ("absent", "no public model of that name"),
    ],
)
def test_each_http_error_has_its_own_message(hub, name, cause):
    with pytest.raises(InputError, match=cause):
        get_checkpoint_directory(f"owner/{name}")


def test_a_failed_connection_is_not_reported_as_an_unknown_name(monkeypatch, tmp_path):
    with socket.socket() as unlistening:
        unlistening.bind(("127.0.0.1", 0))
        set_hub_endpoint(monkeypatch, unlistening.getsockname()[1], tmp_path)
        with pytest.raises(InputError, match="no connection"):
            get_checkpoint_directory("owner/tiny")


@pytest.mark.parametrize(
    "name", ["./tiny", "/no/tiny", "~/tiny", "a/b/c", "runs/tiny", "x/y.tar.gz"]
)
def test_a_mistyped_directory_makes_no_request(hub, name, tmp_path, monkeypatch):
    (tmp_path / "runs").mkdir()
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="there is no directory"):
        get_checkpoint_directory(name)
    assert hub == []


@pytest.mark.parametrize(
    "family", ["albert", "bert", "camembert", "deberta-v2", "distilbert", "roberta", "xlm-roberta"]
)
def test_a_directory_with_no_tokenizer_is_rejected(tmp_path, family):
    AutoConfig.for_model(family).save_pretrained(tmp_path)
    with pytest.raises(InputError, match="tokenizer"):
        load_fast_tokenizer(str(tmp_path))


def test_bertweet_is_rejected_with_the_name_of_an_alternative(tmp_path):
    AutoConfig.for_model("roberta", tokenizer_class="BertweetTokenizer").save_pretrained(tmp_path)
    (tmp_path / "vocab.txt").write_text("so 5\nsad 3\nhappy 2\n")
    (tmp_path / "bpe.codes").write_text("s o</w> 5\n")
    with pytest.raises(InputError, match="cardiffnlp/twitter-roberta-base"):
        load_fast_tokenizer(str(tmp_path))


@pytest.mark.parametrize("file_name", ["model.safetensors", "pytorch_model.bin"])
def test_truncated_weights_are_named_as_the_cause(tiny_transformer, tmp_path, file_name):
    shutil.copy(tiny_transformer / "config.json", tmp_path)
    save = save_file if file_name.endswith("safetensors") else torch.save
    save(load_file(tiny_transformer / "model.safetensors"), path := tmp_path / file_name)
    path.write_bytes(path.read_bytes()[:20_000])
    with pytest.raises(InputError, match="truncated or damaged"):
        from_pretrained(AutoModel, str(tmp_path))


class DirectoryCreator:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


def test_pickled_objects_in_weights_are_not_run(tiny_transformer, tmp_path):
    shutil.copy(tiny_transformer / "config.json", tmp_path)
    torch.save({"weight": DirectoryCreator(tmp_path / "created")}, tmp_path / "pytorch_model.bin")
    with pytest.raises(InputError, match="objects other than tensors"):
        from_pretrained(AutoModel, str(tmp_path))
    assert not (tmp_path / "created").exists()


def test_resolving_the_default_model_imports_no_large_library():
    program = (
        "import sys, iest_plugin.pretrained.sources;"
        "print({'torch', 'allennlp', 'huggingface_hub'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", program], cwd=ROOT) == b"set()\n"
