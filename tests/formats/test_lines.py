import gzip
import io
import sys

import pytest

from iest_plugin.common.errors import InputError
from iest_plugin.formats.lines import MAX_LINE_CHARACTERS, read_lines

LINES = ["café “so” naïve", "", "£5 and it’s gone"]
TEXT = "\n".join(LINES) + "\n"


@pytest.fixture
def read_content(tmp_path):
    def read_content(content, encoding=None):
        (tmp_path / "file").write_bytes(content)
        return [line for _, line in read_lines(tmp_path / "file", encoding)]

    return read_content


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("compress", [bytes, gzip.compress])
def test_encodings_line_ends_and_compression_give_the_same_lines(
    read_content, encoding, line_end, compress
):
    assert read_content(compress(TEXT.replace("\n", line_end).encode(encoding))) == LINES


def test_only_a_line_feed_ends_a_line(read_content):
    line = "a\x85b\u2028c\rd\x0ce\0f \ud83d é"
    assert read_content(f"{line}\nlast".encode(errors="surrogatepass")) == [line, "last"]


def test_standard_input_is_read_and_left_open(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(TEXT.encode()))))
    assert list(read_lines("-")) == list(enumerate(LINES, start=1))
    assert not sys.stdin.closed


def test_explicit_encoding_overrides_detection(read_content):
    assert read_content("привет\n".encode("cp1251"), "cp1251") == ["привет"]
    with pytest.raises(InputError, match="unknown encoding 'latin-99'"):
        read_content(b"a", "latin-99")


def test_emoji_after_a_megabyte_of_ascii(read_content):
    assert read_content((b"plain words " * 4 + b"\n") * 30_000 + "😀".encode())[-1] == "😀"


def test_invalid_byte_after_the_head_is_reported_with_its_line(read_content):
    with pytest.raises(InputError, match="line 30001: this is not utf-8 text.*--encoding"):
        read_content((b"plain words " * 4 + b"\n") * 30_000 + b"caf\xe9\n")


def test_line_length_limit(read_content):
    with pytest.raises(InputError, match="line 2: .*limit of 2,000,000"):
        read_content(b"a\n" + b"b" * (MAX_LINE_CHARACTERS + 1))


def test_unreadable_file_error_names_the_cause(read_content, tmp_path):
    with pytest.raises(InputError, match="incomplete gzip"):
        read_content(gzip.compress(TEXT.encode())[:-10])
    with pytest.raises(InputError, match="cannot read .*absent: No such file"):
        list(read_lines(tmp_path / "absent"))


ASCII_LINES = b"I am so happy about the new job today\n" * 300


@pytest.mark.parametrize(
    "last_lines, line",
    [
        (b"so sad \xf0\x9f\x98\n", 301),
        ("it’s fine\n".encode() + b"caf\xe9 na\xefve \xa35 \x93so\x94\n", 302),
        (b"caf\xe9\n" + "so 😀\n".encode(), 301),
        ("Иван Ольга\n".encode("cp1251"), 301),
        ("Łukasz Wałęsa\n".encode("cp1250"), 301),
        ("it’s a café\n".encode("mac-roman"), 301),
        ("とても嬉しいです\n".encode("cp932"), 301),
        ("我很高兴\n".encode("gbk"), 301),
    ],
)
def test_uncertain_encoding_names_the_first_invalid_line(read_content, last_lines, line):
    with pytest.raises(InputError, match=f"line {line}: this is not utf-8 text.*--encoding"):
        read_content(ASCII_LINES + last_lines)


@pytest.mark.parametrize(
    "line",
    [
        "café",
        "it’s fine…",
        "£5 – “so” good",
        "José Müller, ações, ¿qué?",
        "“OLÉ” he said, for £5",
        "¡Él!",
    ],
)
def test_windows_1252_is_read(read_content, line):
    assert read_content(ASCII_LINES + line.encode("cp1252"))[-1] == line


def test_utf8_after_a_windows_1252_head_is_reported(read_content):
    with pytest.raises(InputError, match="line 30002: this is not cp1252 text.*--encoding"):
        read_content(b"caf\xe9\n" + ASCII_LINES * 100 + "😀".encode())


def test_character_split_by_the_end_of_the_head_is_not_an_error(read_content):
    for padding in range(1, 4):
        content = (b"a" * 1023 + b"\n") * 1023 + b"a" * (1024 - padding) + "😀".encode()
        assert read_content(content)[-1].endswith("a😀")
