"""Selection of the text encoding of a file."""

import re

from iest_plugin.formats.decompression import HEAD_BYTES

WINDOWS_1252 = "cp1252"

# The UTF-8 form of a Latin-1 character, and the start of that of punctuation or an emoji, which may
# be truncated. Windows-1252 text contains these only as mojibake.
_UTF8_SEQUENCE = re.compile(
    rb"[\xc2\xc3][\x80-\xbf]|\xe2[\x80-\xbf]{2}|\xe2\x80|\xf0\x9f|\xef[\xb8\xbb\xbf][\x80-\xbf]"
    rb"|\xed[\xa0-\xbf][\x80-\xbf]"
)
# A word in a non-Latin script: three distinct non-ASCII letters in sequence, then a fourth.
_NON_LATIN_WORD = re.compile(rb"([\xc0-\xff])(?!\1)([\xc0-\xff])(?!\1|\2)[\xc0-\xff]{2}")
# Rare in Windows-1252, and typical of Mac Roman, Central European and multi-byte encodings.
_UNUSUAL_SEQUENCE = re.compile(
    rb"[a-z][\xc0-\xde\x8e\x9f]|[A-Za-z][\xa3\xa5\xb1\xb3\xb9\xbf\x86-\x89][a-z\xe0-\xff]"
    rb"|[\x81-\x83\x88\x8d\x8f\x90\x9d]|[\xa1-\xbf][\xc0-\xff]{2}"
)
_MAX_UNUSUAL_FRACTION = 0.1
_ASCII_BYTES = bytes(range(128))


def detect_encoding(head: bytes) -> str:
    """Return the encoding of the file that starts with `head`.

    chardet identifies the Unicode encodings by their structure. Its choice of a single-byte
    encoding is statistical, with the same confidence for Windows-1252 as for UTF-8 with one invalid
    byte. Where the bytes do not support Windows-1252 the result is UTF-8, so that decoding stops at
    the first invalid line and asks for `--encoding`.
    """
    import chardet

    encoding = str(chardet.detect(head, max_bytes=HEAD_BYTES)["encoding"]).lower()
    if encoding.startswith(("utf-8", "utf-16", "utf-32")):
        return encoding
    return WINDOWS_1252 if _supports_windows_1252(head) else "utf-8"


def find_encoding_conflict(content: bytes) -> int | None:
    """Return the offset of the first bytes in `content` that contradict Windows-1252."""
    match = _UTF8_SEQUENCE.search(content) or _NON_LATIN_WORD.search(content)
    return match.start() if match else None


def _supports_windows_1252(head: bytes) -> bool:
    if len(head) == HEAD_BYTES:
        head = head[:-3]  # The end of the head can be a partial UTF-8 sequence.
    non_ascii_count = len(head.translate(None, _ASCII_BYTES))
    if not non_ascii_count or find_encoding_conflict(head) is not None:
        return False
    invalid_count = len(head) - len(head.decode(errors="ignore").encode())
    return (
        2 * invalid_count >= non_ascii_count
        and len(_UNUSUAL_SEQUENCE.findall(head)) <= _MAX_UNUSUAL_FRACTION * non_ascii_count
    )
