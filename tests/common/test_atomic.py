import os
import stat

import pytest

from iest_plugin.common.atomic import write_atomically


def get_mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize("mode", [0o600, 0o664, 0o444])
def test_replaced_file_keeps_its_mode(mode, tmp_path):
    path = tmp_path / "output.csv"
    path.write_text("old")
    path.chmod(mode)
    with write_atomically(path) as temporary_path:
        temporary_path.write_text("new")
        assert get_mode(temporary_path) == 0o600
    assert (path.read_text(), get_mode(path)) == ("new", mode)


@pytest.mark.parametrize("name", ["output.csv.gz", "x" * 248 + ".csv.gz"], ids=["short", "long"])
def test_new_file_has_the_default_mode(name, tmp_path):
    (tmp_path / "reference").touch()
    with write_atomically(tmp_path / name) as temporary_path:
        assert temporary_path.name.endswith(".csv.gz")
    assert get_mode(tmp_path / name) == get_mode(tmp_path / "reference")


def test_exception_leaves_the_old_file(tmp_path):
    path = tmp_path / "output"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), write_atomically(path) as temporary_path:
        temporary_path.write_text("new")
        raise KeyboardInterrupt
    assert (path.read_text(), os.listdir(tmp_path)) == ("old", ["output"])


def test_overlapping_writers_do_not_share_a_temporary_file(tmp_path):
    path = tmp_path / "output"
    with write_atomically(path) as first_path:
        first_path.write_text("first")
        with write_atomically(path) as second_path:
            second_path.write_text("second")
    assert path.read_text() == "first"


def test_symlink_is_written_through(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "target")
    with write_atomically(tmp_path / "link") as temporary_path:
        temporary_path.write_text("new")
    assert (tmp_path / "link").is_symlink() and (tmp_path / "target").read_text() == "new"
