"""A host program that uses the plugin from four threads, and prints its process-wide state.

usage: python -m tests.threaded_host {cold,warm} OUTPUT_DIRECTORY MODEL...

With `cold`, the threads race to import every library. With `warm`, the host has already imported
and configured torch and the Hugging Face libraries.
"""

import builtins
import gc
import json
import logging
import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

THREAD_COUNT = 4


def get_interpreter_state():
    return {
        "gc": (gc.isenabled(), gc.get_freeze_count(), gc.get_threshold()),
        "streams": (id(sys.stdout), id(sys.stderr), id(sys.excepthook)),
        "__import__": id(builtins.__import__),
        "sys.path": list(sys.path),
        "working directory": os.getcwd(),
        "logging": (logging.root.level, len(logging.root.handlers)),
        "environment": {key: value for key, value in os.environ.items() if key.startswith("HF_")},
    }


def get_library_state():
    import huggingface_hub
    import torch
    import transformers

    initializers = {name: value for name, value in vars(torch.nn.init).items() if callable(value)}
    return {
        "hub offline": huggingface_hub.constants.HF_HUB_OFFLINE,
        "hub progress bars": huggingface_hub.utils.are_progress_bars_disabled(),
        "transformers logging": transformers.logging.get_verbosity(),
        "initializers": {name: value.__module__ for name, value in initializers.items()},
        "torch threads": torch.get_num_threads(),
        "torch defaults": (str(torch.get_default_dtype()), torch.is_grad_enabled()),
    }


def use_plugin(model, output_path, barrier):
    barrier.wait()
    import iest_plugin

    labels = [result["label"] for result in iest_plugin.load(model).predict(["I am so happy"] * 3)]
    from iest_plugin.predictors.labelling import ModelOptions, label_file

    label_file("fixtures/tweets.jsonl", output_path, ModelOptions([model]))
    return labels


def main(mode, output_directory, *models):
    before, after = {}, {}
    if mode == "warm":
        import torch

        torch.set_num_threads(3)
        before.update(get_library_state())
    before.update(get_interpreter_state())
    barrier = threading.Barrier(THREAD_COUNT)
    with ThreadPoolExecutor(THREAD_COUNT) as executor:
        futures = [
            executor.submit(use_plugin, model, Path(output_directory, f"{index}.jsonl"), barrier)
            for index, model in enumerate((models * THREAD_COUNT)[:THREAD_COUNT])
        ]
    after.update(get_interpreter_state())
    if mode == "warm":
        after.update(get_library_state())
    print(json.dumps({"before": before, "after": after, "labels": [f.result() for f in futures]}))


if __name__ == "__main__":
    main(*sys.argv[1:])
