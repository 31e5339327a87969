"""A classifier of English against all other languages, for short posts."""

from iest_plugin.text.language.detection import detect_non_english

__all__ = ["detect_non_english"]
