import pytest

from iest_plugin.common.errors import InputError
from iest_plugin.formats.emoint import read_emoint
from tests.paths import SHARED, needs_real_data

SEMEVAL = (
    "ID\tTweet\tAffect Dimension\tIntensity Score\r\n"
    "2018-En-1\tfuming\tanger\t0.750\r\n"
    "2018-En-mystery-2\tfiller\tanger\t0.000\r\n"
)


@pytest.fixture
def read_content(tmp_path):
    def read_content(content, require_scores=True):
        (tmp_path / "a.txt").write_bytes(content.encode())
        return [row[1:] for row in read_emoint(tmp_path / "a.txt", require_scores)]

    return read_content


def test_row_fields(read_content):
    assert read_content('\n007\t"one\\ntwo\tJoy\t0,5\n') == [(2, "007", '"one\ntwo', "joy", 0.5)]


def test_filler_rows_are_never_scored(read_content):
    assert read_content(SEMEVAL) == [(2, "2018-En-1", "fuming", "anger", 0.75)]
    assert [row[-1] for row in read_content(SEMEVAL, require_scores=False)] == [0.75, None]


def test_target_file_has_no_scores(read_content):
    assert read_content("1\tx\tfear\tNONE\n", require_scores=False) == [(1, "1", "x", "fear", None)]


@pytest.mark.parametrize(
    "row, cause",
    [
        ("2\tx\tfear\t1.2", "the score '1.2'; expected a number from 0 to 1"),
        ("2\tx\tfear\t-0.1", "the score '-0.1'"),
        ("2\tx\tfear\tnan", "the score 'nan'"),
        ("2\tx\tfear\tNONE", "has no score"),
        ("2\tx\tlove\t0.5", "the emotion 'love'"),
        ("2\tx\ty\tfear\t0.5", "found 5 cells"),
    ],
)
def test_error_names_file_line_and_cause(read_content, row, cause):
    with pytest.raises(InputError, match=f"a.txt, line 2: .*{cause}"):
        read_content(f"1\tx\tfear\t1\n{row}\n")


def test_several_files_are_each_read_once(tmp_path):
    for name in ("b.train.txt", "a.train.txt", "c.dev.txt"):
        (tmp_path / name).write_text(f"{name[0]}\tx\tjoy\t0\n")
    pattern = f"{tmp_path}/*.train.txt, {tmp_path}/c.dev.txt,{tmp_path}/a.*"
    assert [row.id for row in read_emoint(pattern, True)] == ["a", "b", "c"]
    with pytest.raises(InputError, match="no file matches .*test.txt"):
        list(read_emoint(f"{pattern},{tmp_path}/*.test.txt", True))


@needs_real_data
@pytest.mark.parametrize("split, size", [("train", 3613), ("dev.gold", 347), ("test.gold", 3142)])
def test_official_files(split, size):
    assert len(list(read_emoint(SHARED / "data" / "emoint" / f"*.{split}.txt", True))) == size
