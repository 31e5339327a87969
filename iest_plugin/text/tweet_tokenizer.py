"""The `tweet` tokenizer."""

from typing import Any

from allennlp.data.tokenizers import Token, Tokenizer

from iest_plugin.text.splitter import TweetSplitter


@Tokenizer.register("tweet")
class TweetTokenizer(Tokenizer):
    """
    Splits a tweet into words, hashtags, emoji, emoticons and punctuation, keeping their case.
    Mentions, links, line breaks and IEST's placeholders become the tokens of `markers`.

    Registered as a `Tokenizer` with name "tweet".

    # Parameters

    keep_originals : `bool`, optional (default = `False`)
        Leave mentions, links and placeholders as written. Line breaks are then white space.
    drop_emoji : `bool`, optional (default = `False`)
        Remove emoji. Emoticons such as `:-)` are kept.
    """

    def __init__(self, keep_originals: bool = False, drop_emoji: bool = False) -> None:
        self._options = {"keep_originals": keep_originals, "drop_emoji": drop_emoji}
        self._splitter = TweetSplitter(keep_originals, drop_emoji)

    def split(self, text: str) -> list[str]:
        """The tokens as plain strings, which is faster than `tokenize`."""
        return self._splitter.split(text)

    def tokenize(self, text: str) -> list[Token]:
        return [Token(token) for token in self.split(text)]

    def _to_params(self) -> dict[str, Any]:
        return {"type": "tweet", **self._options}
