"""Keeps torch usable in a process that was forked after the parent ran a model."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import wraps

_IMPORTING_PROCESS_ID = os.getpid()


def make_fork_safe[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """In a forked child, run `function` on a new thread.

    OpenMP keeps a pool of workers for each calling thread. A child inherits the forking thread's
    pool without its workers, so that thread's next parallel operation deadlocks. A new thread
    starts a new pool.
    """

    @wraps(function)
    def call_function(*args: P.args, **kwargs: P.kwargs) -> R:
        if os.getpid() == _IMPORTING_PROCESS_ID:
            return function(*args, **kwargs)
        context = copy_context()
        with ThreadPoolExecutor(1) as executor:
            return executor.submit(lambda: context.run(function, *args, **kwargs)).result()

    return call_function
