"""Thread and process pools whose tasks take a state object as their first argument.

The processes are plain subprocesses. Unlike those of `multiprocessing`, they do not import the
caller's `__main__`, inherit no threads or CUDA context, and exit when the parent is killed.
"""

import os
import pickle
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from queue import SimpleQueue
from typing import Any

# `submit(function, *args)` schedules `function(state, *args)`.
type Submit = Callable[..., Future[Any]]

# The second request waits in the pipe, so that a worker is never idle between two.
REQUESTS_PER_PROCESS = 2


@contextmanager
def start_threads(count: int = 1) -> Iterator[ThreadPoolExecutor]:
    """Yield an executor whose pending tasks are cancelled on exit."""
    executor = ThreadPoolExecutor(count, thread_name_prefix="label")
    try:
        yield executor
    finally:
        executor.shutdown(cancel_futures=True)


@contextmanager
def start_thread_pool(state: object, count: int) -> Iterator[Submit]:
    with start_threads(count) as executor:
        yield lambda function, *args: executor.submit(function, state, *args)


@contextmanager
def start_process_pool(
    state_factories: Sequence[Callable[[], object]], thread_count: int
) -> Iterator[Submit]:
    """Start one process for each factory. Its libraries use `thread_count` threads."""
    with ExitStack() as stack:
        slot_count = len(state_factories) * REQUESTS_PER_PROCESS
        executor = stack.enter_context(start_threads(slot_count))
        workers = [stack.enter_context(_start_worker(thread_count)) for _ in state_factories]
        for worker, factory in zip(workers, state_factories, strict=True):
            worker.send(pickle.dumps(factory))
        idle_workers: SimpleQueue[_Worker] = SimpleQueue()
        for worker in workers * REQUESTS_PER_PROCESS:
            idle_workers.put(worker)

        def call_idle_worker(function: Callable[..., Any], *args: object) -> Any:
            worker = idle_workers.get()
            try:
                return worker.call(function, args)
            finally:
                idle_workers.put(worker)

        yield lambda function, *args: executor.submit(call_idle_worker, function, *args)


class _Worker:
    def __init__(self, process: Any) -> None:
        self._process = process
        self._send_lock, self._receive_lock = threading.Lock(), threading.Lock()

    def send(self, request: bytes) -> None:
        try:
            self._process.stdin.write(request)
            self._process.stdin.flush()
        except BrokenPipeError:
            raise self._build_exit_error() from None

    def call(self, function: Callable[..., Any], args: tuple[object, ...]) -> Any:
        request = pickle.dumps((function, args), pickle.HIGHEST_PROTOCOL)
        # The locks overlap, so threads receive in the order in which they sent.
        with self._send_lock:
            self.send(request)
            self._receive_lock.acquire()
        try:
            result, error = pickle.load(self._process.stdout)
        except (EOFError, pickle.UnpicklingError):
            raise self._build_exit_error() from None
        finally:
            self._receive_lock.release()
        if error is not None:
            raise error
        return result

    def _build_exit_error(self) -> ChildProcessError:
        self._process.kill()
        return ChildProcessError(f"a worker process exited with status {self._process.wait()}")


@contextmanager
def _start_worker(thread_count: int) -> Iterator[_Worker]:
    environment = {
        **os.environ,
        **dict.fromkeys(["OMP_NUM_THREADS", "RAYON_NUM_THREADS"], str(thread_count)),
        "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)),
    }
    command = [
        sys.executable,
        "-P",
        "-c",
        f"from {__name__} import serve_requests; serve_requests()",
    ]
    # In its own session, the worker receives no SIGINT from the terminal.
    process = subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=environment,
        start_new_session=True,
    )
    try:
        yield _Worker(process)
    finally:
        process.kill()
        # This closes the pipes and waits. An unsent request raises BrokenPipeError.
        with suppress(BrokenPipeError), process:
            pass


def serve_requests() -> None:
    """The main loop of a worker process. It ends when standard input closes."""
    requests, responses = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Output of libraries must not corrupt the responses.

    def send_response(response: bytes) -> None:
        responses.write(response)
        responses.flush()

    with suppress(EOFError, pickle.UnpicklingError):
        state: Future[object] = Future()
        try:
            state.set_result(pickle.load(requests)())
        except Exception as error:
            state.set_exception(error)
        # A second thread sends, so that this one continues while the parent is busy.
        sender = ThreadPoolExecutor(1)
        while True:
            function, args = pickle.load(requests)
            try:
                response = pickle.dumps((function(state.result(), *args), None))
            except Exception as error:
                error.add_note(f"In a worker process:\n{traceback.format_exc()}")
                response = pickle.dumps((None, error))
            sender.submit(send_response, response)
    os._exit(0)
