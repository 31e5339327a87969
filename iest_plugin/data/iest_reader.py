from collections.abc import Iterator
from typing import Any

from allennlp.data import DatasetReader

from iest_plugin.data.tweet_reader import TweetReader
from iest_plugin.formats.examples import Example
from iest_plugin.formats.iest import read_iest


@DatasetReader.register("iest")
class IestReader(TweetReader):
    """The files of WASSA 2018 IEST. Registered as `iest`; `TweetReader` has the parameters."""

    def get_column_settings(self) -> dict[str, Any]:
        return {}

    def parse_file(self, path: str, require_gold: bool) -> Iterator[Example]:
        for row in read_iest(path, require_gold):
            yield Example(row.text, row.label, None, path, row.line)
