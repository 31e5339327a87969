"""Conversion of the HTML and escapes in exported texts to plain text."""

import html
import re

from iest_plugin.formats.emoint import restore_line_breaks

# Servers sanitise a status to a small set of tags, and escape `<` and `>` everywhere else.
_TAG = re.compile(r"<[/!a-zA-Z][^<>]*>")
_LINE_BREAK_TAG = re.compile(r"<br\b[^<>]*>|</li>", re.IGNORECASE)
_BLOCK_END_TAG = re.compile(r"</(?:p|blockquote|pre|div|h[1-6])>\s*", re.IGNORECASE)


def convert_html(text: str) -> str:
    text = _BLOCK_END_TAG.sub("\n\n", _LINE_BREAK_TAG.sub("\n", text))
    return html.unescape(_TAG.sub("", text)).strip()


def decode_entities(text: str) -> str:
    """Decode the three characters that X and Reddit escape. `html.unescape` would alter URLs."""
    if "&" not in text:
        return text
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def decode_twarc_csv(text: str) -> str:
    return decode_entities(restore_line_breaks(text))
