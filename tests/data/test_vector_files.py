import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from allennlp.common import file_utils

from iest_plugin import InputError
from iest_plugin.data.vector_files import read_vectors

FILES = {"glove.2d.txt": "the 1 2\ncafé 3 4\n", "glove.1d.txt": "the 5\n"}
EXPECTED = {"the": [1, 2], "café": [3, 4]}


def write_zip(path, *names):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in names:
            archive.writestr(name, FILES[name])
    return path


def read_as_lists(source):
    return {word: vector.tolist() for word, vector in read_vectors(str(source), 9, ()).items()}


def test_a_zip_with_one_member_is_read_from_the_home_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    write_zip(tmp_path / "glove.zip", "glove.2d.txt")
    assert read_as_lists("~/glove.zip") == EXPECTED


def test_a_zip_with_several_members_needs_a_name(tmp_path):
    path = write_zip(tmp_path / "glove.zip", *FILES)
    with pytest.raises(InputError, match="holds glove.2d.txt, glove.1d.txt; name one"):
        read_as_lists(path)
    assert read_as_lists(f"{path}!glove.2d.txt") == EXPECTED


def test_a_url_is_downloaded(tmp_path, monkeypatch):
    write_zip(tmp_path / "glove.zip", *FILES)
    monkeypatch.setattr(file_utils, "CACHE_DIRECTORY", str(tmp_path / "cache"))
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        assert read_as_lists(f"{url}/glove.zip!glove.2d.txt") == EXPECTED
        with pytest.raises(InputError, match="cannot download"):
            read_as_lists(f"{url}/absent.zip")
        server.shutdown()


@pytest.mark.parametrize("source", ["glove.txt", "data/glove", "~/absent/glove.zip"])
def test_a_mistyped_path_does_not_advise_spacy(source):
    with pytest.raises(InputError, match="found no file") as error:
        read_as_lists(source)
    assert "spacy" not in str(error.value)
