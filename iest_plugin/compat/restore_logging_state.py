"""Restores the standard streams and log handlers that AllenNLP's training replaces."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def restore_logging_state() -> Iterator[None]:
    loggers = [logging.getLogger(name) for name in (None, "tqdm")]
    original_states = [(logger.handlers[:], logger.level) for logger in loggers]
    original_attributes = sys.stdout, sys.stderr, sys.excepthook
    try:
        yield
    finally:
        sys.stdout, sys.stderr, sys.excepthook = original_attributes
        for logger, (handlers, level) in zip(loggers, original_states, strict=True):
            for added_handler in set(logger.handlers) - set(handlers):
                added_handler.close()
            logger.handlers[:] = handlers
            logger.setLevel(level)
