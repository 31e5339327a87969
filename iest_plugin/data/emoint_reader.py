from collections.abc import Iterator
from typing import Any

from allennlp.data import DatasetReader

from iest_plugin.data.tweet_reader import TweetReader
from iest_plugin.formats.emoint import read_emoint
from iest_plugin.formats.examples import Example


@DatasetReader.register("emoint")
class EmoIntReader(TweetReader):
    """EmoInt and EI-reg files, by path, glob or comma-separated list. Registered as `emoint`."""

    def get_column_settings(self) -> dict[str, Any]:
        return {}

    def parse_file(self, path: str, require_gold: bool) -> Iterator[Example]:
        for row in read_emoint(path, require_gold):
            yield Example(row.text, row.emotion, row.score, row.path, row.line)
