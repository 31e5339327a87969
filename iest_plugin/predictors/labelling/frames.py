"""Labels a pandas DataFrame, which may be one partition of a Dask DataFrame."""

from itertools import batched, chain
from typing import TYPE_CHECKING

import numpy as np

from iest_plugin.common.errors import InputError
from iest_plugin.formats.tables.columns import get_text_index
from iest_plugin.predictors.base import BasePredictor
from iest_plugin.predictors.inputs import convert_to_text
from iest_plugin.predictors.labelling.inference import get_model_specs, run_models
from iest_plugin.predictors.labelling.labeller import EMOTIONS, Labeller
from iest_plugin.predictors.labelling.options import check_min_confidence

if TYPE_CHECKING:
    import pandas

# Explicit, so that an empty partition has the dtypes of a full one.
_DTYPES = {str: "string", list: "string", float: "float64", bool: "boolean"}
_CHUNK_ROWS = 16_384


def label_frame(
    frame: "pandas.DataFrame",
    *predictors: BasePredictor,
    text_column: str | None = None,
    min_confidence: float = 0.0,
    language_check: bool = True,
) -> "pandas.DataFrame":
    """Return a copy of `frame` with the columns that `allennlp label` writes to a CSV file."""
    import pandas

    if not predictors:
        raise TypeError("label_frame needs a predictor, such as iest_plugin.load()")
    for predictor in predictors:
        if not isinstance(predictor, BasePredictor):
            raise TypeError(
                "each argument after frame must be a predictor, such as iest_plugin.load(), not a "
                f"{type(predictor).__name__}; text_column is a keyword argument"
            )
    if not isinstance(frame, pandas.DataFrame):
        raise InputError(f"expected a DataFrame, found a {type(frame).__name__}; use .to_frame()")
    check_min_confidence(min_confidence)
    names = [str(name) for name in frame.columns]
    cells = frame.iloc[:, get_text_index("the data frame", names, text_column)]
    texts = [convert_to_text(cell) for cell in cells.tolist()]
    labeller = Labeller(
        get_model_specs(predictors), names, min_confidence, language_check=language_check
    )
    chunks = []
    for chunk_texts in batched(texts, _CHUNK_ROWS) if texts else [()]:
        (results,) = run_models(predictors, [labeller.prepare_inputs(chunk_texts)], explain=False)
        chunks.append(labeller.build_columns(results)[0])
    labelled = frame.copy()
    for (name, column), *parts in zip(labeller.columns.items(), *chunks, strict=True):
        values = np.concatenate(parts) if column.type is float else list(chain(*parts))
        if column == EMOTIONS:
            # Dask cannot infer a Parquet schema for a column of Python lists.
            values = [None if labels is None else ",".join(labels) for labels in values]
        labelled[name] = pandas.array(values, dtype=_DTYPES[column.type])
    return labelled
