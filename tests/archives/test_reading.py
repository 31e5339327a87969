import io
import json
import os
import tarfile
import tempfile

import pytest
import torch
from allennlp.models.archival import load_archive

from iest_plugin.archives.reading import open_archive_directory
from iest_plugin.common.errors import InputError
from tests.paths import FIXTURES

TWEETS = FIXTURES / "tweets.jsonl"


def serialize_weights(state_dict):
    buffer = io.BytesIO()
    torch.save(state_dict, buffer)
    return buffer.getvalue()


@pytest.mark.parametrize("method", ["absolute", "parent", "symlink", "relative_symlink"])
def test_extraction_stays_in_its_directory(method, write_modified_archive, tmp_path):
    target = tmp_path / "escaped"
    changes = {
        "absolute": {str(target): b"x"},
        "parent": {"../" * 12 + str(target): b"x"},
        "symlink": {"link": str(tmp_path), "link/escaped": b"x"},
        "relative_symlink": {"link": "../" * 12 + str(tmp_path), "link/escaped": b"x"},
    }
    with pytest.raises(InputError, match="refusing .*altered.tar.gz"):
        load_archive(write_modified_archive(changes[method]))
    assert not target.exists()


@pytest.mark.parametrize("member_type", [tarfile.FIFOTYPE, tarfile.CHRTYPE, tarfile.LNKTYPE])
def test_special_files_and_broken_links_are_rejected(member_type, tmp_path):
    member = tarfile.TarInfo("config.json")
    member.type, member.linkname = member_type, "absent"
    with tarfile.open(tmp_path / "special.tar.gz", "w:gz") as tar:
        tar.addfile(member)
    with pytest.raises(InputError, match="special.tar.gz"):
        load_archive(tmp_path / "special.tar.gz")


def test_temporary_files_are_deleted(smoke_archive, write_modified_archive, tmp_path, monkeypatch):
    (tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    with open_archive_directory(smoke_archive) as directory:
        assert directory.parent == tmp_path / "temporary"
    with pytest.raises(InputError):
        load_archive(write_modified_archive({"weights.th": None}))
    assert not list((tmp_path / "temporary").iterdir())


def test_objects_are_not_unpickled(write_modified_archive, tmp_path):
    class Payload:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    archive = write_modified_archive({"weights.th": serialize_weights({"weight": Payload()})})
    with pytest.raises(InputError, match="altered.tar.gz: its weights hold objects"):
        load_archive(archive)
    assert not (tmp_path / "ran").exists()


def test_config_is_not_evaluated(write_modified_archive, smoke_config):
    jsonnet = json.dumps(smoke_config) + " + {secret: std.extVar('HOME')}"
    with pytest.raises(InputError, match="not plain JSON"):
        load_archive(write_modified_archive({"config.json": jsonnet.encode()}))


def test_newer_format_is_reported(write_modified_archive, run_failing_command):
    archive = write_modified_archive({"iest_format.json": {"format_version": 99}})
    assert "altered.tar.gz has archive format 99" in run_failing_command("predict", archive, TWEETS)


@pytest.mark.parametrize("end", [0, 100, 50_000, -4])
def test_truncated_archive_is_reported(end, smoke_archive, tmp_path, run_failing_command):
    path = tmp_path / "cut.tar.gz"
    path.write_bytes(smoke_archive.read_bytes()[:end])
    assert "cut.tar.gz is truncated" in run_failing_command("predict", path, TWEETS)


@pytest.mark.parametrize(
    "member, content, cause",
    [
        ("config.json", None, "no config.json"),
        ("config.json", b"[" * 1_000_000, "not plain JSON"),
        ("config.json", {"model": {}, "dataset_reader": "iest"}, "types of 'model'"),
        ("iest_format.json", b"[]", "no integer 'format_version'"),
        ("meta.json", b"{", "meta.json"),
        ("vocabulary/non_padded_namespaces.txt", None, "no vocabulary/non_padded"),
        ("weights.th", None, "no weights.th"),
        ("weights.th", b"", "weights"),
        ("weights.th", serialize_weights({})[:-30], "cannot load the weights"),
        ("weights.th", serialize_weights({"other": torch.zeros(1)}), "cannot load the weights"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_corrupt_member_is_reported(
    member, content, cause, write_modified_archive, run_failing_command
):
    error = run_failing_command("predict", write_modified_archive({member: content}), TWEETS)
    assert "altered.tar.gz" in error and cause in error
