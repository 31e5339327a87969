"""Pretrained word vectors, from GloVe text files and spaCy pipelines."""

import io
import re
import zipfile
import zlib
from collections.abc import Collection, Iterator
from pathlib import Path

import numpy as np
from allennlp.common.file_utils import cached_path

from iest_plugin.common.errors import InputError
from iest_plugin.formats.lines import read_lines
from iest_plugin.text.spacy_pipelines import load_pipeline

_UNUSED_PIPES = ["tok2vec", "tagger", "parser", "senter", "ner", "lemmatizer", "attribute_ruler"]
_PACKAGE_NAME = re.compile(r"\w+")

type _Vectors = Iterator[tuple[str, np.ndarray]]


def read_vectors(
    source: str, word_count: int, extra_words: Collection[str]
) -> dict[str, np.ndarray]:
    """Return the first `word_count` words of `source` in its order, and any of `extra_words`.

    `source` is a text file, a zip file, `ARCHIVE.zip!MEMBER`, a URL of one, or a spaCy pipeline.
    """
    location, separator, member = source.partition(".zip!")
    location += ".zip" if separator else ""
    path = _download_file(location) if "://" in location else Path(location).expanduser()
    if path.is_file():
        lines = (
            _read_zip_member(path, member, source)
            if zipfile.is_zipfile(path)
            else read_lines(path, "utf-8")
        )
        vectors = dict(_parse_vectors(lines, source, word_count, extra_words))
    elif path.is_dir() or _PACKAGE_NAME.fullmatch(source):
        vectors = dict(_read_spacy_vectors(str(path), word_count, extra_words))
    else:
        raise InputError(f"found no file {location}; expected a GloVe text or zip file")
    if not vectors:
        raise InputError(f"{source} holds no word vectors; spaCy's md and lg pipelines do")
    return vectors


def _download_file(url: str) -> Path:
    try:
        return Path(cached_path(url))
    except Exception as error:  # each scheme's client raises its own type
        raise InputError(
            f"cannot download {url} ({type(error).__name__}); download it and give its path"
        ) from error


def _read_zip_member(path: Path, member: str, source: str) -> Iterator[tuple[int, str]]:
    try:
        with zipfile.ZipFile(path) as archive:
            names = [name for name in archive.namelist() if not name.endswith("/")]
            member = names[0] if not member and len(names) == 1 else member
            if member not in names:
                raise InputError(
                    f"{source} holds {', '.join(names) or 'no file'}; name one after an "
                    "exclamation mark, as in glove.6B.zip!glove.6B.300d.txt"
                )
            with io.TextIOWrapper(archive.open(member), "utf-8", newline="\n") as file:
                yield from enumerate((line.rstrip("\r\n") for line in file), start=1)
    except (zipfile.BadZipFile, zlib.error, EOFError, UnicodeDecodeError) as error:
        raise InputError(f"{source} is damaged or does not hold UTF-8 text ({error})") from None


def _read_spacy_vectors(name: str, word_count: int, extra_words: Collection[str]) -> _Vectors:
    vocab = load_pipeline(name, _UNUSED_PIPES).vocab
    # Rows are in order of frequency.
    keys_by_row = sorted(vocab.vectors.key2row.items(), key=lambda item: item[1])
    for rank, (key, row) in enumerate(keys_by_row):
        word = vocab.strings[key]
        if rank < word_count or word in extra_words:
            yield word, vocab.vectors.data[row]


def _parse_vectors(
    lines: Iterator[tuple[int, str]], source: str, word_count: int, extra_words: Collection[str]
) -> _Vectors:
    dim = rank = 0
    for line_number, line in lines:
        if rank >= word_count and line.partition(" ")[0] not in extra_words:
            continue
        cells = line.rstrip(" ").split(" ")
        if not line.strip() or (not dim and len(cells) == 2 and all(map(str.isdigit, cells))):
            continue  # the first line of a word2vec or fastText file is its shape
        dim = dim or len(cells) - 1
        try:
            # A few of GloVe's words contain spaces, so the numbers are counted from the right.
            vector = np.array(cells[-dim:], dtype=np.float32)
        except ValueError:
            vector = np.array([np.nan], np.float32)
        if len(cells) <= dim or not dim or not np.isfinite(vector).all():
            cause = f"expected a word and {dim or 'its'} numbers, with spaces between them"
            raise InputError.at(source, line_number, cause)
        rank += 1
        yield " ".join(cells[:-dim]), vector
