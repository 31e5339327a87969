import io
import json
import tarfile

import pytest


@pytest.fixture
def write_modified_archive(smoke_archive, tmp_path):
    """Write the smoke archive with changed members.

    A change is bytes for a file, a dict for a JSON file, a str for a symlink, or None to delete.
    """

    def write(changes):
        with tarfile.open(smoke_archive) as tar:
            files = {
                member.name: tar.extractfile(member).read() for member in tar if member.isfile()
            }
        with tarfile.open(tmp_path / "altered.tar.gz", "w:gz", compresslevel=0) as tar:
            for name, content in {**files, **changes}.items():
                member = tarfile.TarInfo(name)
                if isinstance(content, dict):
                    content = json.dumps(content).encode()
                if isinstance(content, str):
                    member.type, member.linkname = tarfile.SYMTYPE, content
                    tar.addfile(member)
                elif content is not None:
                    member.size = len(content)
                    tar.addfile(member, io.BytesIO(content))
        return tmp_path / "altered.tar.gz"

    return write


@pytest.fixture
def smoke_config(smoke_archive):
    return json.loads((smoke_archive.parent / "config.json").read_text())
