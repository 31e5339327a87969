"""Loads Hugging Face configs, tokenizers and weights from local files, and never their code."""

import errno
import pickle
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from iest_plugin.common.errors import InputError
from iest_plugin.common.hub_download import DEFAULT_ENCODER, get_checkpoint_directory

__all__ = ["DEFAULT_ENCODER", "from_pretrained", "load_fast_tokenizer", "lock_transformers"]

_lock = threading.RLock()


def from_pretrained(loader: Any, name: str, **options: Any) -> Any:
    """Call `loader.from_pretrained` on the local copy of `name`."""
    from safetensors import SafetensorError

    directory = get_checkpoint_directory(name)
    try:
        with lock_transformers():
            return loader.from_pretrained(
                directory, local_files_only=True, trust_remote_code=False, **options
            )
    except pickle.UnpicklingError:
        raise InputError(f"refusing {name}: its weights hold objects other than tensors") from None
    except (SafetensorError, EOFError, RuntimeError, OSError, ValueError, ImportError) as error:
        is_damaged = isinstance(error, SafetensorError | EOFError | RuntimeError)
        # torch seeks to a negative offset in a zip file that lacks its index.
        if is_damaged or getattr(error, "errno", None) == errno.EINVAL:
            raise InputError(
                f"the weights of {name} are truncated or damaged ({_get_first_line(error)}); "
                f"delete them from {directory} and download or copy them again"
            ) from error
        raise InputError(f"cannot load {name}: {_get_first_line(error)}") from error


def load_fast_tokenizer(name: str) -> Any:
    """Return the transformers tokenizer of `name`, which is backed by the `tokenizers` library."""
    from transformers import AutoTokenizer

    tokenizer = from_pretrained(AutoTokenizer, name)
    # From a config alone, AutoTokenizer builds a tokenizer with at most the space marker.
    if len(set(tokenizer.get_vocab()) - set(tokenizer.get_added_vocab())) <= 1:
        raise InputError(f"cannot load {name}: its tokenizer files are missing")
    if not hasattr(tokenizer, "backend_tokenizer"):
        raise InputError(
            f"{name} has no tokenizer.json, which is required. For an encoder pretrained on "
            "tweets, use cardiffnlp/twitter-roberta-base"
        )
    return tokenizer


@contextmanager
def lock_transformers() -> Iterator[None]:
    """Let one thread at a time build a model, with no log output or progress bar.

    While transformers builds a model it replaces torch's initialisers and default dtype, and two
    threads would restore each other's replacements.
    """
    from transformers.utils import logging

    with _lock:
        verbosity = logging.get_verbosity()
        logging.set_verbosity_error()  # it would list the unused head of every checkpoint
        previous_hook = logging.set_tqdm_hook(_create_disabled_progress_bar)
        try:
            yield
        finally:
            logging.set_verbosity(verbosity)
            logging.set_tqdm_hook(previous_hook)


def _create_disabled_progress_bar(factory: Any, args: Any, kwargs: dict[str, Any]) -> Any:
    return factory(*args, **{**kwargs, "disable": True})


def _get_first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__
