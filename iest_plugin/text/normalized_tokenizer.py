"""The `normalized_tweet` tokenizer."""

import json
from itertools import chain
from pathlib import Path
from typing import Any

from allennlp.data.tokenizers import Tokenizer

from iest_plugin.common.assets import get_or_create_asset
from iest_plugin.text.normalizer import Normalizer
from iest_plugin.text.slang import SLANG
from iest_plugin.text.tweet_tokenizer import TweetTokenizer
from iest_plugin.text.wnut import learn_slang, read_wnut
from iest_plugin.text.word_cache import WordCache

_SLANG_FILE = "slang.json"


@Tokenizer.register("normalized_tweet")
class NormalizedTweetTokenizer(TweetTokenizer):
    """
    The `tweet` tokenizer followed by the normalisation of the IITP paper. Emoji, emoticons and
    the trigger stay, and a rewritten word keeps its case.

    Registered as a `Tokenizer` with name "normalized_tweet".

    # Parameters

    strip_noise : `bool`, optional (default = `True`)
        Drop mentions, links, line breaks and punctuation.
    segment_hashtags : `bool`, optional (default = `True`)
        `#SpilledBeer` and `#spilledbeer` become two words. If off, hashtags stay as written.
    shorten_elongation : `bool`, optional (default = `True`)
        `jooooy` becomes `joy`.
    repair_ing : `bool`, optional (default = `True`)
        `goin` and `walkng` become `going` and `walking`.
    replace_slang : `bool`, optional (default = `True`)
        `idk` becomes `i don't know`.
    expand_contractions : `bool`, optional (default = `True`)
        `don't` becomes `do not`.
    wnut_files : `List[str]`, optional
        W-NUT 2015 normalisation files. The dictionary learned from them extends and overrules
        the built-in one of `replace_slang`, and is kept in the archive.
    serialization_dir : `str`, optional
        Filled in by AllenNLP.
    """

    def __init__(
        self,
        strip_noise: bool = True,
        segment_hashtags: bool = True,
        shorten_elongation: bool = True,
        repair_ing: bool = True,
        replace_slang: bool = True,
        expand_contractions: bool = True,
        wnut_files: list[str] | None = None,
        serialization_dir: str | None = None,
    ) -> None:
        super().__init__()
        self._steps = {
            "strip_noise": strip_noise,
            "segment_hashtags": segment_hashtags,
            "shorten_elongation": shorten_elongation,
            "repair_ing": repair_ing,
            "replace_slang": replace_slang,
            "expand_contractions": expand_contractions,
        }
        self._wnut_files = wnut_files
        learned = _get_learned_slang(wnut_files, serialization_dir) if wnut_files else {}
        self._normal_forms = WordCache(Normalizer(slang=SLANG | learned, **self._steps).normalize)

    def split(self, text: str) -> list[str]:
        return list(chain.from_iterable(map(self._normal_forms.__getitem__, super().split(text))))

    def _to_params(self) -> dict[str, Any]:
        return {"type": "normalized_tweet", **self._steps, "wnut_files": self._wnut_files}


def _get_learned_slang(files: list[str], serialization_dir: str | None) -> dict[str, str]:
    def write_slang(directory: Path) -> None:
        slang = learn_slang(chain.from_iterable(map(read_wnut, files)))
        (directory / _SLANG_FILE).write_text(json.dumps(slang, indent=0, sort_keys=True))

    with get_or_create_asset(serialization_dir, "slang", files, write_slang) as directory:
        return json.loads((directory / _SLANG_FILE).read_text())
