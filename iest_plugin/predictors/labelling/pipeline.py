"""Runs the stages of labelling concurrently, in row order, with a bounded number of chunks.

    reader thread   reads a chunk and looks it up in the checkpoint
    host pool       screens, deduplicates and tokenizes it
    calling thread  runs the models on a group of chunks, and saves the results
    host pool       builds the columns and encodes the output
    writer thread   writes it

The models run in the calling thread, so that Ctrl-C interrupts them. With several devices, they
run in one process for each.
"""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import batched, count, takewhile
from typing import Any, NamedTuple

from iest_plugin.common.cores import get_core_count
from iest_plugin.formats.tables.chunks import Chunk
from iest_plugin.formats.tables.encoders.base import EncodedChunk, Encoder, Writer
from iest_plugin.predictors.devices import list_devices
from iest_plugin.predictors.labelling.checkpoint import Checkpoint
from iest_plugin.predictors.labelling.inference import (
    ModelInput,
    ModelResult,
    ModelSpec,
    run_models,
)
from iest_plugin.predictors.labelling.labeller import Labeller
from iest_plugin.predictors.labelling.options import ModelOptions
from iest_plugin.predictors.labelling.workers import (
    REQUESTS_PER_PROCESS,
    Submit,
    start_process_pool,
    start_thread_pool,
    start_threads,
)

# Below this, starting the host processes takes longer than the work that they save.
MIN_ROWS_FOR_PROCESSES = 50_000
# With more, the reader thread is the bottleneck.
_MAX_HOST_PROCESSES = 32
_CHUNKS_PER_GPU_CALL = 16


class Plan(NamedTuple):
    # The number of chunks in one call of a model.
    group_size: int = 1
    # 0 runs the host pool in threads.
    host_process_count: int = 0


def choose_plan(spec: ModelSpec, row_count: int, core_count: int) -> Plan:
    if spec.device != "cpu":
        group_size, process_count = _CHUNKS_PER_GPU_CALL, core_count - 1
    else:
        # For each row, the default model takes at least 6 times the CPU time of the host stages.
        process_count = core_count // 6
        # An int8 batch has texts of one length, so a sequence classifier needs more texts.
        group_size = max(core_count // 4, 1 if spec.tokenizer is None else 2)
    use_processes = process_count > 1 and row_count >= MIN_ROWS_FOR_PROCESSES
    return Plan(group_size, min(process_count, _MAX_HOST_PROCESSES) if use_processes else 0)


class Devices(NamedTuple):
    # Its tasks receive the list of predictors.
    submit: Submit
    max_pending: int


@contextmanager
def load_on_devices(models: ModelOptions) -> Iterator[Devices]:
    names = list_devices(models.device)
    if len(names) > 1:
        factories = [partial(models.load_predictors, name) for name in names]
        with start_process_pool(factories, max(get_core_count() // len(names), 1)) as submit:
            yield Devices(submit, len(names) * REQUESTS_PER_PROCESS)
        return
    predictors = models.load_predictors(names[0])

    def call_now(function: Callable[..., Any], *args: object) -> Future[Any]:
        future: Future[Any] = Future()
        future.set_result(function(predictors, *args))
        return future

    yield Devices(call_now, 1)


class HostStages(NamedTuple):
    """The state of the host pool."""

    labeller: Labeller
    encoder: Encoder

    def prepare_inputs(self, texts: Sequence[str | None]) -> list[ModelInput]:
        return self.labeller.prepare_inputs(texts)

    def encode_results(
        self, chunk: Chunk, results: Sequence[ModelResult]
    ) -> tuple[EncodedChunk, Counter[str]]:
        values, counts = self.labeller.build_columns(results)
        encoded = self.encoder.encode(chunk, values)
        counts.update(
            escaped_formulas=encoded.escaped_formulas,
            replaced_surrogates=encoded.replaced_surrogates,
        )
        return encoded, counts


@dataclass
class _WorkItem:
    chunk: Chunk
    key: bytes = b""
    # None if the checkpoint had the results.
    inputs: Future[list[ModelInput]] | None = None
    results: Sequence[ModelResult] | None = None


def run_pipeline(
    chunks: Iterable[Chunk],
    stages: HostStages,
    devices: Devices,
    plan: Plan,
    checkpoint: Checkpoint | None,
    explain: bool,
    write: Writer,
    report_progress: Callable[[int], object],
) -> Counter[str]:
    """Call `write` with each encoded chunk, and return the counts for the `Summary`."""
    totals: Counter[str] = Counter()
    indexed_chunks = enumerate(chunks)

    def read_item() -> _WorkItem | None:
        for index, chunk in indexed_chunks:
            item = _WorkItem(chunk)
            if checkpoint is not None:
                item.key = checkpoint.compute_key(index, chunk.texts)
                item.results = checkpoint.load_results(item.key)
            if item.results is None:
                item.inputs = submit_to_host(HostStages.prepare_inputs, chunk.texts)
            return item
        return None

    def submit_group(group: Sequence[_WorkItem]) -> Future[Any]:
        inputs = [item.inputs.result() for item in group if item.inputs is not None]
        return devices.submit(run_models, inputs, explain)

    def submit_write(item: _WorkItem) -> Future[None]:
        encoding = submit_to_host(HostStages.encode_results, item.chunk, item.results)
        return writer.submit(write_item, encoding, len(item.chunk), item.inputs is None)

    def write_item(encoding: Future[Any], row_count: int, is_resumed: bool) -> None:
        encoded, counts = encoding.result()
        write(encoded)
        totals.update(counts, resumed=row_count * is_resumed)
        report_progress(row_count)

    def score_items(items: Iterable[_WorkItem]) -> Iterator[_WorkItem]:
        groups = batched(items, plan.group_size)
        for group, results in _map_in_order(submit_group, groups, devices.max_pending):
            scored = [item for item in group if item.inputs is not None]
            for item, item_results in zip(scored, results, strict=True):
                item.results = item_results
            if checkpoint is not None:
                checkpoint.save_results(zip((item.key for item in scored), results, strict=True))
            yield from group

    with ExitStack() as stack:
        if plan.host_process_count:
            factories = [partial(HostStages, *stages)] * plan.host_process_count
            host_pool = start_process_pool(factories, thread_count=1)
        else:
            host_pool = start_thread_pool(stages, 2)
        submit_to_host = stack.enter_context(host_pool)
        reader, writer = stack.enter_context(start_threads()), stack.enter_context(start_threads())
        depth = 1 + plan.group_size + plan.host_process_count * REQUESTS_PER_PROCESS
        reads = _map_in_order(lambda _: reader.submit(read_item), count(), depth)
        items = takewhile(lambda item: item is not None, (item for _, item in reads))
        deque(_map_in_order(submit_write, score_items(items), depth), maxlen=0)
    return totals


def _map_in_order[T](
    submit: Callable[[T], Future[Any]], items: Iterable[T], max_pending: int
) -> Iterator[tuple[T, Any]]:
    """Yield (item, result) in order, with at most `max_pending` unfinished tasks."""
    pending: deque[tuple[T, Future[Any]]] = deque()
    for item in items:
        pending.append((item, submit(item)))
        if len(pending) >= max_pending:
            item, future = pending.popleft()
            yield item, future.result()
    while pending:
        item, future = pending.popleft()
        yield item, future.result()
