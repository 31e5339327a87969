"""Runs a model over the data, with a progress bar."""

from collections.abc import Collection, Sequence
from itertools import batched

import numpy as np
from tqdm import tqdm

from iest_plugin.common.errors import InputError
from iest_plugin.predictors.base import BasePredictor

_CHUNK_SIZE = 1024


def run_model(
    predictor: BasePredictor, texts: Sequence[str], vector_texts: Collection[str] = frozenset()
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Return the scores of every text, and the sentence vectors of `vector_texts` only."""
    distinct = sorted(dict.fromkeys(texts), key=len)
    groups = {
        needs_vectors: [text for text in distinct if (text in vector_texts) == needs_vectors]
        for needs_vectors in (True, False)
    }
    score_chunks = []
    vectors: dict[str, np.ndarray] = {}
    with tqdm(total=len(distinct), unit=" texts", disable=None, leave=False) as progress:
        for needs_vectors, group in groups.items():
            for chunk in batched(group, _CHUNK_SIZE):
                outputs = predictor.run(chunk, vectors=needs_vectors)
                if not np.isfinite(outputs.scores).all():
                    raise InputError("the model's scores are not numbers; did training diverge?")
                score_chunks.append(outputs.scores)
                if needs_vectors and outputs.vectors is not None:
                    vectors.update(zip(chunk, outputs.vectors, strict=True))
                progress.update(len(chunk))
    indices = {text: index for index, text in enumerate(groups[True] + groups[False])}
    return np.concatenate(score_chunks)[[indices[text] for text in texts]], vectors
