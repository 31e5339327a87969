"""While an archive loads, nothing is fetched, installed or imported by a name that it chose."""

import ast
import copy
import http.server
import inspect
import json
import socket
import sys
import tarfile
import textwrap
import threading
from contextlib import suppress
from types import SimpleNamespace

import pytest
import spacy
from allennlp.common import FromParams, Params, file_utils, plugins, util
from allennlp.data import Tokenizer
from allennlp.models.archival import load_archive

import iest_plugin
from iest_plugin.archives import config_guard
from iest_plugin.archives.encoder_guard import check_encoder_config
from iest_plugin.archives.reading import open_archive_directory, read_config
from iest_plugin.common.errors import InputError
from tests.paths import FIXTURES, ROOT

CANARY_MODULE = """
from allennlp.data.tokenizers import WhitespaceTokenizer
class CustomTokenizer(WhitespaceTokenizer): pass
"""


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A local HTTP server that records the paths requested. Other hosts do not resolve."""
    requested_paths = []

    class Handler(http.server.SimpleHTTPRequestHandler):
        def __init__(self, *args):
            super().__init__(*args, directory=tmp_path)

        def log_message(self, *args):
            requested_paths.append(self.path)

    def resolve_loopback_only(host, *args, resolve=socket.getaddrinfo, **kwargs):
        if host != "127.0.0.1":
            pytest.fail(f"unexpected lookup of {host}")
        return resolve(host, *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", resolve_loopback_only)
    monkeypatch.setattr(file_utils, "CACHE_DIRECTORY", str(tmp_path / "download_cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as instance:
        threading.Thread(target=instance.serve_forever, args=(0.01,)).start()
        url = f"http://127.0.0.1:{instance.server_port}"
        yield SimpleNamespace(url=url, requested_paths=requested_paths)
        instance.shutdown()


@pytest.fixture(autouse=True)
def plant_package(tmp_path, monkeypatch):
    """Install the distribution `canary`, and fail if spaCy tries to install another."""
    site = tmp_path / "site"
    (site / "canary-1.0.dist-info").mkdir(parents=True)
    (site / "canary-1.0.dist-info" / "METADATA").write_text("Name: canary\nVersion: 1.0\n")
    (site / "canary.py").write_text(CANARY_MODULE)
    monkeypatch.syspath_prepend(site)
    monkeypatch.setattr(util, "spacy_download", lambda name: pytest.fail(f"installing {name}"))
    yield
    sys.modules.pop("canary", None)


@pytest.fixture
def write_config(write_modified_archive, smoke_config):
    """Write the smoke archive with the given sections merged into its config."""

    def write(**sections):
        merged = {key: {**smoke_config.get(key, {}), **value} for key, value in sections.items()}
        return write_modified_archive({"config.json": {**smoke_config, **merged}})

    return write


def embed_with(embedder):
    return {"text_field_embedder": {"token_embedders": {"tokens": embedder}}}


@pytest.mark.parametrize(
    "tokenizer",
    [
        {"type": "canary.CustomTokenizer"},
        "canary.CustomTokenizer",
        "allennlp.common.file_utils.Path",
        "allennlp_models.rc.CustomTokenizer",
        "allennlp.tools.inspect_cache.main",
    ],
)
def test_class_path_is_not_imported(tokenizer, write_config):
    with pytest.raises(InputError, match="not a Tokenizer of AllenNLP or a loaded plugin"):
        load_archive(write_config(dataset_reader={"tokenizer": tokenizer}))
    assert not {"canary", "allennlp_models.rc", "allennlp.tools.inspect_cache"} & set(sys.modules)


def test_caller_can_name_a_class_that_an_archive_could_not(write_config, smoke_archive):
    archive = write_config(dataset_reader={"tokenizer": "canary.CustomTokenizer"})
    with pytest.raises(InputError):
        load_archive(archive)
    assert (
        type(Tokenizer.from_params(Params({"type": "canary.CustomTokenizer"}))).__module__
        == "canary"
    )
    load_archive(archive)  # The module is now loaded.
    del sys.modules["canary"]
    load_archive(smoke_archive, overrides={"dataset_reader.tokenizer": "canary.CustomTokenizer"})


@pytest.mark.parametrize("key", ["trust_remote_code", "serialization_dir"])
def test_setting_that_runs_code_or_selects_a_directory_is_rejected(key, write_config):
    with pytest.raises(InputError, match=f"may not set {key}"):
        load_archive(write_config(model={"options": [{key: "yes"}]}))


@pytest.mark.parametrize("name", ["canary", "en_core_web_absent"])
def test_spacy_imports_and_installs_nothing(name, write_config):
    archive = write_config(dataset_reader={"tokenizer": {"type": "spacy", "language": name}})
    with pytest.raises(InputError, match=f"'{name}', which is not an installed spaCy pipeline"):
        load_archive(archive)
    assert "canary" not in sys.modules


def test_spacy_pipeline_loads_only_from_outside_the_archive(
    write_config, write_modified_archive, tmp_path
):
    spacy.blank("en").to_disk(tmp_path / "pipeline")
    tokenizer = {"type": "spacy", "language": str(tmp_path / "pipeline")}
    load_archive(write_config(dataset_reader={"tokenizer": tokenizer}))
    with pytest.raises(InputError, match="may not contain a spaCy pipeline"):
        load_archive(write_modified_archive({"assets/pipeline/config.cfg": b""}))


def get_fetching_models(url):
    elmo_files = {"options_file": url, "weight_file": url}
    return {
        "from_archive": {"type": "from_archive", "archive_file": url},
        "_pretrained": {
            "text_field_embedder": {"_pretrained": {"archive_file": url, "module_path": "x"}}
        },
        "fast_elmo": embed_with({"type": "fast_elmo", **elmo_files}),
        "null_directory": embed_with(
            {"type": "fast_elmo", "serialization_dir": None, **elmo_files}
        ),
        "stock_elmo": embed_with({"type": "elmo_token_embedder", **elmo_files}),
        "transformer": embed_with({"type": "transformer_encoder", "model_name": "owner/name"}),
        "stock_transformer": embed_with({"type": "pretrained_transformer", "model_name": "a/b"}),
        "vocabulary_files": {"vocab": {"type": "from_files", "directory": url}},
        "vocabulary_hub": {"vocab": {"type": "from_pretrained_transformer", "model_name": "a/b"}},
    }


@pytest.mark.parametrize("name", get_fetching_models(""))
def test_nothing_is_fetched(name, server, write_modified_archive, smoke_config):
    changes = get_fetching_models(f"{server.url}/file")[name]
    smoke_config["model"] = changes if "type" in changes else {**smoke_config["model"], **changes}
    with pytest.raises(InputError, match="refusing .*altered.tar.gz"):
        load_archive(write_modified_archive({"config.json": smoke_config}))
    assert not server.requested_paths


def test_evaluate_guards_the_sections_that_it_constructs(server, write_config, run_failing_command):
    data = FIXTURES / "iest" / "trial.csv"
    archive = write_config(evaluation={"type": "canary.CustomTokenizer"})
    assert "not a Evaluator" in run_failing_command("evaluate", archive, data)
    pretrained = {"_pretrained": {"archive_file": f"{server.url}/file", "module_path": "x"}}
    archive = write_config(evaluation={"batch_serializer": pretrained})
    assert "may not fetch" in run_failing_command("evaluate", archive, data)
    assert not server.requested_paths and "canary" not in sys.modules


def test_url_loads_if_it_is_overridden_or_cached(
    server, write_modified_archive, smoke_archive, smoke_config, tmp_path
):
    (tmp_path / "base.tar.gz").write_bytes(smoke_archive.read_bytes())
    url = f"{server.url}/base.tar.gz"
    smoke_config["model"] = {"type": "from_archive", "archive_file": url}
    archive = write_modified_archive({"config.json": smoke_config})
    load_archive(archive, overrides={"model.archive_file": url})
    assert server.requested_paths
    server.requested_paths.clear()
    load_archive(archive)
    assert not server.requested_paths


def test_archive_that_loads_itself_is_rejected(write_modified_archive, smoke_config, tmp_path):
    path = tmp_path / "altered.tar.gz"
    smoke_config["model"] = {"type": "from_archive", "archive_file": str(path)}
    with pytest.raises(InputError, match="nested more than 8 deep"):
        load_archive(write_modified_archive({"config.json": smoke_config}))


@pytest.mark.parametrize("model_type", ["timm_backbone", "detr", "mra", "gemma3", "absent", None])
def test_encoder_type_that_can_fetch_is_rejected(model_type):
    with pytest.raises(InputError, match="not a self-contained text model"):
        check_encoder_config({"model_type": model_type}, "owner/name")


def iterate_mutations(value, replacement):
    """Yield a copy of a JSON value for each string in it, with that string replaced."""
    if isinstance(value, str):
        yield replacement
    elif isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(min(len(value), 1)):
            for mutated_item in iterate_mutations(value[key], replacement):
                mutated = copy.copy(value)
                mutated[key] = mutated_item
                yield mutated


@pytest.mark.parametrize("name", ["cloze", "elmo", "iitp", "own_data_classifier"])
def test_no_config_string_causes_a_fetch_or_an_import(name, server):
    with open_archive_directory(ROOT / "tests" / "released" / f"{name}.tar.gz") as directory:
        config = {key: read_config(directory)[key] for key in ("dataset_reader", "model")}
        for replacement in (f"{server.url}/file", "owner/name", "canary", "canary.CustomTokenizer"):
            for mutated in iterate_mutations(config, replacement):
                (directory / "config.json").write_text(json.dumps(mutated))
                with suppress(Exception):
                    load_archive(directory)
                assert not server.requested_paths and "canary" not in sys.modules, mutated


def test_permitted_allennlp_classes_reach_the_network_only_through_guarded_functions():
    def get_referenced_names(cls):
        nodes = list(ast.walk(ast.parse(textwrap.dedent(inspect.getsource(cls)))))
        names = {node.id for node in nodes if isinstance(node, ast.Name)}
        return names | {node.attr for node in nodes if isinstance(node, ast.Attribute)}

    unguarded_names = {
        *("cached_transformers", "from_pretrained", "from_pretrained_module", "torchvision"),
        *("import_module", "__import__", "subprocess", "system", "nltk", "requests", "pickle"),
        *("PretrainedTransformerEmbedder", "PretrainedTransformerTokenizer"),
    }
    plugins.import_plugins()
    __import__(config_guard.BCN_MODULE)
    classes = {
        cls
        for cls in config_guard._iterate_subclasses(FromParams)
        if cls.__module__.startswith("allennlp")
    }
    unsafe_classes = {cls for cls in classes if get_referenced_names(cls) & unguarded_names}
    assert len(unsafe_classes) > 10
    assert not list(filter(config_guard.is_permitted_class, unsafe_classes))


def test_foreign_archive_behaves_as_in_stock_allennlp(train, allennlp, tmp_path, capsys, server):
    (tmp_path / "rows.jsonl").write_text(
        '{"text": "a b", "label": "x"}\n{"text": "c", "label": "y"}'
    )
    (tmp_path / "input.jsonl").write_text('{"sentence": "a"}')
    config = {
        "dataset_reader": {"type": "text_classification_json", "tokenizer": "whitespace"},
        "train_data_path": str(tmp_path / "rows.jsonl"),
        "model": {
            "type": "allennlp.models.basic_classifier.BasicClassifier",
            "text_field_embedder": {"token_embedders": {"tokens": {"embedding_dim": 4}}},
            "seq2vec_encoder": {"type": "boe", "embedding_dim": 4},
        },
        "data_loader": {"batch_size": 2},
        "trainer": {"num_epochs": 1, "optimizer": "adam"},
    }
    (tmp_path / "stock.json").write_text(json.dumps(config))
    archive = train(tmp_path / "stock.json")
    with tarfile.open(archive) as tar:
        assert "iest_format.json" not in tar.getnames()
    capsys.readouterr()
    allennlp("predict", archive, tmp_path / "input.jsonl")
    assert capsys.readouterr().out.startswith('input 0:  {"sentence": "a"}\nprediction: ')

    # AllenNLP's loader lets it fetch a URL; this plugin's API does not.
    (tmp_path / "base.tar.gz").write_bytes(archive.read_bytes())
    config["model"] = {"type": "from_archive", "archive_file": f"{server.url}/base.tar.gz"}
    (archive.parent / "config.json").write_text(json.dumps(config))
    with pytest.raises(InputError, match="may not fetch"):
        iest_plugin.load(archive.parent)
    assert not server.requested_paths
    load_archive(archive.parent)
    assert server.requested_paths
