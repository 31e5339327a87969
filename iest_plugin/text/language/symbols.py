"""Maps characters to symbols that are independent of case and of letter style."""

import re
import sys
import unicodedata
import zlib

import numpy as np

# A Latin letter's symbol is the code point of its plain lower-case form. The symbol of any other
# letter identifies its script, and is FIRST_SCRIPT or above.
IGNORED, SEPARATOR, PUNCTUATION = 1, 2, 3
FIRST_SCRIPT = 0xC000
# Chinese, Japanese and Korean, in which one character is a syllable.
SYLLABIC_SCRIPT = FIRST_SCRIPT

_SYLLABIC_NAME = re.compile("CJK|HIRAGANA|KATAKANA|HANGUL|IDEOGRAPHIC")
# The styles that NFKC does not fold: small capitals, and white letters on black.
_STYLED_NAME = re.compile(
    r"(?:LATIN LETTER SMALL CAPITAL|NEGATIVE \w+ LATIN CAPITAL LETTER) ([A-Z])"
)
# Indexed by code point, and filled on demand. 0 is a character that has not occurred yet.
_symbol_cache = np.zeros(sys.maxunicode + 1, np.uint16)


def convert_to_symbols(text: str) -> np.ndarray:
    """Return one symbol for each character."""
    code_points = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
    symbols = _symbol_cache.take(code_points)
    if symbols.all():
        return symbols
    for code_point in set(code_points[symbols == 0].tolist()):
        _symbol_cache[code_point] = _get_symbol(chr(code_point))
    return _symbol_cache.take(code_points)


def _get_symbol(character: str) -> int:
    if styled := _STYLED_NAME.fullmatch(unicodedata.name(character, "")):
        return ord(styled[1].lower())
    character = unicodedata.normalize("NFKC", character).lower()[0]
    name, category = unicodedata.name(character, ""), unicodedata.category(character)
    if character in "'’ʼ`" or category == "Cf" or name.startswith(("COMBINING", "VARIATION")):
        return IGNORED
    if category[0] not in "LM" or name.startswith("MODIFIER"):
        is_emoji = ord(character) >= 0x1F000 or 0x2600 <= ord(character) < 0x27C0
        return SEPARATOR if category[0] in "ZCN" or is_emoji else PUNCTUATION
    if name.startswith("LATIN"):
        return min(ord(character), FIRST_SCRIPT - 1)
    if _SYLLABIC_NAME.match(name):
        return SYLLABIC_SCRIPT
    return FIRST_SCRIPT + 1 + zlib.crc32(name.partition(" ")[0].encode()) % 0x3FFF
