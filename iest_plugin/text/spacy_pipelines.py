"""spaCy pipelines, for word vectors and part-of-speech tags."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from iest_plugin.common.errors import InputError


def load_pipeline(name: str, exclude: Sequence[str]) -> Any:
    import spacy

    # spacy.load would import any installed package of that name.
    if name not in spacy.util.get_installed_models() and not Path(name, "config.cfg").is_file():
        raise InputError(
            f"found no file and no spaCy pipeline named {name!r}; "
            f"if it is a pipeline, install it with `python -m spacy download {name}`"
        )
    return spacy.load(name, exclude=list(exclude))


def predict_pos_tags(pipeline: str, texts: Sequence[Sequence[str]]) -> list[list[str]]:
    """Return one tag for each token of each text."""
    from spacy.tokens import Doc

    tagger = _load_tagger(pipeline)
    documents = tagger.pipe(Doc(tagger.vocab, words=list(words)) for words in texts)
    return [[token.tag_ for token in document] for document in documents]


@cache
def _load_tagger(pipeline: str) -> Any:
    return load_pipeline(pipeline, ["parser", "senter", "ner", "lemmatizer", "attribute_ruler"])
