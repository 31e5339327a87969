"""The job of `allennlp predict`: one line of JSON out for each line of JSON in."""

import json
import os
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import batched
from queue import Queue

from iest_plugin.common.atomic import write_atomically
from iest_plugin.common.errors import InputError
from iest_plugin.formats.lines import read_lines
from iest_plugin.formats.paths import STANDARD_INPUT, get_display_name
from iest_plugin.predictors.base import BasePredictor
from iest_plugin.predictors.inputs import get_record_text

_CPU_GROUP_SIZE, _GPU_GROUP_SIZE = 2048, 16_384

# Tweets contain raw control characters, which strict JSON would escape.
_decode_json = json.JSONDecoder(strict=False).decode


def predict_file(
    predictor: BasePredictor,
    input_file: str,
    output_file: str | None = None,
    use_dataset_reader: bool = False,
    silent: bool = False,
    explain: bool = False,
    language_check: bool = True,
) -> None:
    """From a pipe, each call of the model takes the lines that have arrived, and flushes."""
    if "://" in input_file:
        from allennlp.common.file_utils import cached_path

        input_file = str(cached_path(input_file))
    texts: Iterator[str | None]
    if use_dataset_reader:
        reader = predictor.reader  # type: ignore[attr-defined]
        texts = (row.text for row in reader.read_examples(input_file, require_gold=False))
    else:
        texts = _read_texts(input_file)
    is_file = input_file != STANDARD_INPUT and os.path.isfile(input_file)
    group_size = _CPU_GROUP_SIZE if predictor.device == "cpu" else _GPU_GROUP_SIZE
    with ExitStack() as stack:
        streams = [] if silent else [sys.stdout]
        if output_file:
            temporary_path = stack.enter_context(write_atomically(output_file))
            streams.append(stack.enter_context(temporary_path.open("w", encoding="utf-8")))
        for group in (batched if is_file else batch_queued_items)(texts, group_size):
            results = predictor.predict(group, explain=explain, language_check=language_check)
            lines = "".join(json.dumps(result) + "\n" for result in results)
            for stream in streams:
                stream.write(lines)
                stream.flush()


def batch_queued_items[T](items: Iterator[T], max_size: int) -> Iterator[Sequence[T]]:
    """Yield the items that a reader thread has queued, waiting only while there are none.

    An exception of `items` is raised after the items before it have been yielded.
    """
    queue: Queue[T | BaseException] = Queue(max_size)

    def enqueue_items() -> None:
        try:
            while True:
                queue.put(next(items))
        except BaseException as error:  # StopIteration too
            queue.put(error)

    # A daemon, because a blocked read of an open pipe cannot be cancelled.
    threading.Thread(target=enqueue_items, daemon=True).start()
    while True:
        entries = [queue.get()]
        entries += [queue.get() for _ in range(min(queue.qsize(), max_size - 1))]
        if batch := [entry for entry in entries if not isinstance(entry, BaseException)]:
            yield batch
        if isinstance(entries[-1], StopIteration):
            return
        if isinstance(entries[-1], BaseException):
            raise entries[-1]


def _read_texts(path: str) -> Iterator[str | None]:
    for line_number, line in read_lines(path):
        if not line.strip():
            continue
        try:
            # Concatenated files can have a BOM on any line.
            text = get_record_text(_decode_json(line.lstrip("\ufeff")))
        except InputError as error:
            raise InputError.at(get_display_name(path), line_number, str(error)) from None
        except (ValueError, RecursionError) as error:
            cause = (
                f"the line is not JSON ({getattr(error, 'msg', error)}); expected "
                '{"text": "…"} on each line. Use `allennlp label` for JSON arrays, plain text and '
                "tables, or --use-dataset-reader for the model's own format"
            )
            raise InputError.at(get_display_name(path), line_number, cause) from None
        yield text
