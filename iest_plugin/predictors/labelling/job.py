"""`label_file`: validates a whole table, then labels it chunk by chunk."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from iest_plugin.common.atomic import check_not_input
from iest_plugin.common.cores import get_core_count
from iest_plugin.common.errors import InputError, PathLike
from iest_plugin.common.limits import MAX_TEXT_CHARACTERS, get_length_error
from iest_plugin.formats.iest import get_labels_path
from iest_plugin.formats.paths import STANDARD_INPUT, find_input_files
from iest_plugin.formats.tables import ReadOptions, Table, open_table
from iest_plugin.predictors.explanation import get_explanation_error
from iest_plugin.predictors.labelling import outputs, pipeline
from iest_plugin.predictors.labelling.destination import open_destination
from iest_plugin.predictors.labelling.inference import get_model_specs
from iest_plugin.predictors.labelling.labeller import Labeller
from iest_plugin.predictors.labelling.options import ModelOptions, resolve_model_options
from iest_plugin.predictors.labelling.summary import Summary

# The unit of checkpoints. Its boundaries depend on the input alone, so a run can be resumed on
# any device. A model receives as many chunks in one call as suit its device.
CHUNK_ROWS = 1024
# On a terminal the rows show the progress, so the first ones should appear soon.
_TERMINAL_CHUNK_ROWS = 64


def label_file(
    source: PathLike,
    output: PathLike | IO[bytes] | None = None,
    models: ModelOptions | None = None,
    reading: ReadOptions | None = None,
    format: str | None = None,
    exact: bool = False,
) -> Summary:
    """Write the table in `source` with emotion columns added.

    A call with the same arguments resumes an interrupted call that wrote to a file.

    # Parameters

    output : A path or a binary stream. None and `-` are standard output.
    format : One of `OUTPUT_FORMATS`. The default depends on the suffix of `output`.
    exact : Do not escape formulas in CSV and TSV.
    """
    if not isinstance(source, (str, os.PathLike)):
        raise TypeError(
            f"source has the type {type(source).__name__}; expected a path. label_frame accepts a "
            "DataFrame"
        )
    models = resolve_model_options(models)
    if output is None or output == "-":
        path, on_terminal, output = None, sys.stdout.isatty(), sys.stdout.buffer
    elif isinstance(output, (str, os.PathLike)):
        path, on_terminal = output, False
    else:
        path, on_terminal = None, output.isatty()
    format = outputs.choose_format(path, format, on_terminal)
    is_submission = format in outputs.SUBMISSION_FORMATS
    _check_request(source, path, models, is_submission)
    with ExitStack() as stack:
        table = stack.enter_context(open_table(source, reading))
        row_count = _validate_rows(table, models.explain, is_submission)
        notes = []
        if not models.archives and not models.labels and table.format == "iest":
            notes.append("The model is zero-shot, the default for the IEST layout; -m selects one.")
        models = models.select_built_in_model(is_iest="iest" in (table.format, format))
        stream, checkpoint = stack.enter_context(
            open_destination(output, models.compute_fingerprint())
        )
        devices = stack.enter_context(pipeline.load_on_devices(models))
        specs = devices.submit(get_model_specs).result()
        labeller = Labeller(
            specs,
            table.columns,
            models.min_confidence,
            models.explain,
            models.language_check,
            screen=not is_submission,
        )
        table.prefers_bom &= path is not None  # A BOM is for Excel; it breaks the tools of a pipe.
        encoder = outputs.create_output_encoder(format, table, labeller, exact)
        plan = pipeline.choose_plan(specs[0], row_count, get_core_count())
        counts = pipeline.run_pipeline(
            table.iter_chunks(_TERMINAL_CHUNK_ROWS if on_terminal else CHUNK_ROWS),
            pipeline.HostStages(labeller, encoder),
            devices,
            pipeline.Plan() if on_terminal or models.explain else plan,
            checkpoint,
            models.explain,
            write=stack.enter_context(encoder.open_writer(stream)),
            report_progress=stack.enter_context(_show_progress(0 if on_terminal else row_count)),
        )
    return Summary(row_count, notes=table.notes + notes, **counts)


def _check_request(
    source: PathLike, output: PathLike | None, models: ModelOptions, is_submission: bool
) -> None:
    inputs = ["/dev/stdin" if path == STANDARD_INPUT else path for path in find_input_files(source)]
    check_not_input(output or "/dev/stdout", *inputs, *models.archives)
    if output and Path(output).resolve() == get_labels_path(inputs[0]).resolve():
        raise InputError(
            f"{output} is where the gold labels of {source} are expected; choose another name"
        )
    if output and os.path.isdir(output):
        raise InputError(f"the output path {output} is a directory; expected a file")
    if is_submission and (models.min_confidence or models.explain or len(models.archives) > 1):
        raise InputError(
            "a submission has one model's result for every row; leave out --min-confidence, "
            "--explain and any second -m"
        )


def _validate_rows(table: Table, explain: bool, is_submission: bool) -> int:
    """Return the row count. An invalid last row is reported before the model loads."""
    row_count = 0
    for chunk in table.iter_chunks(CHUNK_ROWS):
        row_count += len(chunk)
        max_length = max(map(len, filter(None, chunk.texts)), default=0)
        if max_length <= MAX_TEXT_CHARACTERS and not explain and not is_submission:
            continue
        for line, text in zip(chunk.lines, chunk.texts, strict=True):
            if cause := _get_text_error(text or "", explain, is_submission):
                raise InputError.at(chunk.source_name, line, cause)
    return row_count


def _get_text_error(text: str, explain: bool, is_submission: bool) -> str | None:
    if is_submission and not text.strip():
        return "the text is empty, but a submission needs a result for every row"
    return get_length_error(text) or (get_explanation_error(text) if explain else None)


@contextmanager
def _show_progress(row_count: int) -> Iterator[Callable[[int], object]]:
    """Yield a function that adds to the number of finished rows."""
    if row_count <= CHUNK_ROWS or not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    with Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=Console(stderr=True),
        refresh_per_second=2,
        speed_estimate_period=600,  # A slow model reports a chunk less often than every 30 s.
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    ) as progress:
        task_id = progress.add_task("Labelling", total=row_count)
        yield lambda count: progress.advance(task_id, count)
