"""Resolves a Hugging Face model's name to a local directory, downloading it only if necessary."""

import logging
import os
import re
from fnmatch import fnmatch
from pathlib import Path

from iest_plugin.common.errors import InputError

logger = logging.getLogger(__name__)

DEFAULT_ENCODER = "FacebookAI/roberta-base"
# The zero-shot model's offsets and temperature are fitted for exactly these weights.
_PINNED_REVISIONS = {DEFAULT_ENCODER: "e2da8e2f811d1448a5b465c236feacd80ffbac7b"}
_TIMEOUT_SECONDS = 10

_HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*", re.ASCII)
_FILE_SUFFIXES = (".gz", ".tgz", ".tar", ".th", ".zip", ".json", ".bin", ".safetensors", ".csv")
_VOCABULARY_FILES = ("tokenizer.json", "vocab.txt", "vocab.json", "*.model")
_OTHER_FILES = ("config.json", "tokenizer_config.json", "*_tokens*.json", "merges.txt", "bpe.codes")
# In order of preference.
_WEIGHT_FORMATS = ("model*.safetensors*", "pytorch_model*.bin*")


def is_hub_name(name: str) -> bool:
    """Whether `name` can only mean a hub model, and not a local path, even a mistyped one."""
    return (
        bool(_HUB_NAME.fullmatch(name))
        and not name.lower().endswith(_FILE_SUFFIXES)
        and not os.path.lexists(name.partition("/")[0])
    )


def get_checkpoint_directory(name: str) -> Path:
    """Return the directory `name`, or the cached snapshot of the hub model `name`."""
    if (directory := Path(name).expanduser()).is_dir():
        if not (directory / "config.json").is_file():
            raise InputError(f"cannot load the encoder {name}: the directory has no config.json")
        return directory
    if cached := _find_cached_snapshot(name):
        return cached
    if not is_hub_name(name):
        raise InputError(f"there is no directory {name}; expected a Hugging Face checkpoint")
    return _download_snapshot(name)


def _find_cached_snapshot(name: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    if not _HUB_NAME.fullmatch(name) or "--" in name or ".." in name:
        return None
    config = try_to_load_from_cache(name, "config.json", revision=_PINNED_REVISIONS.get(name))
    if not isinstance(config, str):
        return None
    directory = Path(config).parent
    files = os.listdir(directory)
    is_complete = _match_files(files, *_VOCABULARY_FILES) and _match_files(files, *_WEIGHT_FORMATS)
    return directory if is_complete else None


def _download_snapshot(name: str) -> Path:
    import huggingface_hub

    try:
        info = huggingface_hub.model_info(
            name, revision=_PINNED_REVISIONS.get(name), timeout=_TIMEOUT_SECONDS
        )
        files = [file.rfilename for file in info.siblings or [] if "/" not in file.rfilename]
        weights = next(filter(None, (_match_files(files, each) for each in _WEIGHT_FORMATS)), [])
        if not weights or "config.json" not in files:
            raise InputError(f"{name} is not a transformers checkpoint with PyTorch weights")
        size = " (500 MB)" if name == DEFAULT_ENCODER else ""
        logger.warning("Downloading %s%s from huggingface.co; this happens once.", name, size)
        # The weights come last, so a snapshot that has them is complete.
        for file in [*_match_files(files, *_OTHER_FILES, *_VOCABULARY_FILES), *weights]:
            path = huggingface_hub.hf_hub_download(name, file, revision=_PINNED_REVISIONS.get(name))
    except InputError:
        raise
    except Exception as error:  # the HTTP client's errors share no base class with the hub's
        raise InputError(f"cannot download {name}: {_describe_error(name, error)}") from error
    return Path(path).parent


def _describe_error(name: str, error: Exception) -> str:
    from huggingface_hub import errors

    status = getattr(getattr(error, "response", None), "status_code", None)
    if isinstance(error, errors.GatedRepoError):
        return f"it is gated. Accept its terms at huggingface.co/{name}, then run `hf auth login`"
    if isinstance(error, errors.OfflineModeIsEnabled):
        return "it is not in the local cache, and HF_HUB_OFFLINE is set"
    if status in (401, 404):
        return (
            "there is no such directory, and huggingface.co has no public model of that name. "
            "Check the spelling; for a private model, run `hf auth login`"
        )
    if status == 403:
        return "the server refused access (HTTP 403). Check your token's permissions and your proxy"
    if status == 429:
        return "the rate limit was exceeded (HTTP 429). Wait, or run `hf auth login`"
    if status:
        return f"the server returned HTTP {status}; try again later"
    if isinstance(error, OSError) and error.filename:
        return f"cannot write {error.filename}: {error.strerror}"
    return (
        f"there is no connection to huggingface.co ({type(error).__name__}). Connect once, or "
        "give the directory of a copy"
    )


def _match_files(files: list[str], *patterns: str) -> list[str]:
    return [file for file in files if any(fnmatch(file, pattern) for pattern in patterns)]
