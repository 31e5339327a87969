"""Maximum input sizes. docs/limits.md documents them."""

MAX_TEXT_CHARACTERS = 100_000
# An explanation runs the model once per token, so its cost is quadratic.
MAX_EXPLAINED_TOKENS = 512


def get_length_error(text: str) -> str | None:
    if len(text) <= MAX_TEXT_CHARACTERS:
        return None
    return f"the text has {len(text):,} characters; the limit is {MAX_TEXT_CHARACTERS:,}"
