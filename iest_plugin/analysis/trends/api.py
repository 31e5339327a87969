"""The public functions. They import DuckDB, pandas and SciPy only when called."""

import os
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from iest_plugin.analysis.pages import check_page_outputs, get_json_path
from iest_plugin.analysis.trends.options import DEFAULT_MAX_GROUPS, TrendOptions
from iest_plugin.common.atomic import write_atomically
from iest_plugin.common.errors import InputError, PathLike
from iest_plugin.formats.tables import ReadOptions
from iest_plugin.predictors.labelling import ModelOptions

if TYPE_CHECKING:
    import pandas as pd


def compute_trends(
    source: "PathLike | pd.DataFrame",
    by: str | Sequence[str] = (),
    *,
    time: str | Literal[False] | None = None,
    interval: str | None = None,
    timezone: str = "UTC",
    date_order: str | None = None,
    unique: bool = False,
    max_groups: int = DEFAULT_MAX_GROUPS,
    models: ModelOptions | None = None,
    reading: ReadOptions | None = None,
) -> "pd.DataFrame":
    """Return a row for each emotion overall, by period, by group, and by group and period.

    The result's `attrs` has `counts`, `findings`, `spikes` and `notes`, as in `trends.json`.

    source : A file that `allennlp label` reads, or a DataFrame. An unlabelled one is labelled
        with `models` on every call; `write_trends` and `label_file` keep the labels.
    by : The columns whose values are the groups.
    time : The time column. None finds it by layout or name, and False uses none.
    interval : The length of a period, such as "day" or "6h". None chooses it from the time span.
    timezone : The IANA zone of the periods, and of times that have no UTC offset.
    date_order : "dmy" or "mdy", for dates such as 03/04/2026. None infers it from the column.
    unique : Whether to count only the earliest copy of a repeated text.
    max_groups : The number of largest groups of a column to report. The others are combined.
    """
    from iest_plugin.analysis.trends.aggregation import PUBLIC_COLUMNS
    from iest_plugin.analysis.trends.analysis import run_analysis
    from iest_plugin.analysis.trends.document import build_document

    options = TrendOptions(by, time, interval, timezone, date_order, unique, max_groups)
    with tempfile.TemporaryDirectory() as directory:
        path = _get_source_path(source, directory)
        analysis = run_analysis(path, options, models, reading, Path(directory, "posts"))
    document = build_document(analysis)
    frame = analysis.cells[PUBLIC_COLUMNS]
    frame.attrs = {name: document[name] for name in ("counts", "findings", "spikes", "notes")}
    return frame


def write_trends(
    source: "PathLike | pd.DataFrame",
    output: PathLike = "trends.html",
    *,
    title: str | None = None,
    models: ModelOptions | None = None,
    reading: ReadOptions | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Write the page to `output` and its numbers to a JSON file beside it, and return those.

    `options` are the other parameters of `compute_trends`. The labels of an unlabelled source
    are written beside `output`, and reused while the texts and `models` are unchanged.
    """
    from iest_plugin.analysis.trends.analysis import run_analysis
    from iest_plugin.analysis.trends.document import JSON_PREFIX, build_document, format_document
    from iest_plugin.analysis.trends.page import render_trends_page

    trend_options = TrendOptions(**options)
    with tempfile.TemporaryDirectory() as directory:
        path = _get_source_path(source, directory)
        check_page_outputs(output, JSON_PREFIX, path)
        # Entered first, so that an unusable output fails before the analysis runs.
        with (
            write_atomically(output) as page_path,
            write_atomically(get_json_path(output)) as json_path,
        ):
            try:
                page_path.touch()
            except OSError as error:
                raise InputError(f"cannot write {output}: {error.strerror}") from None
            analysis = run_analysis(
                path, trend_options, models, reading, Path(output).with_suffix("")
            )
            document = build_document(analysis)
            # A file name or a title can hold surrogate escapes.
            page_path.write_text(
                render_trends_page(document, analysis, title), "utf-8", "replace", "\n"
            )
            json_path.write_text(format_document(document), "utf-8", "replace", "\n")
    return document


def _get_source_path(source: "PathLike | pd.DataFrame", directory: str) -> PathLike:
    """Return `source`, or the Parquet file in `directory` to which a DataFrame is written."""
    if isinstance(source, (str, os.PathLike)):
        return source
    import pandas as pd

    if not isinstance(source, pd.DataFrame):
        raise InputError(
            f"source is a {type(source).__name__}; expected a path or a DataFrame, such as "
            'pd.DataFrame({"text": texts})'
        )
    frame = source.rename(columns=str)
    for name, column in frame.items():
        if pd.api.types.infer_dtype(column) in ("mixed", "mixed-integer"):
            frame[name] = column.map(str, na_action="ignore")
    path = Path(directory, "DataFrame")
    frame.to_parquet(path)
    return path
