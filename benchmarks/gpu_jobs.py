"""The timed jobs of `gpu_check`. Each runs in a process of its own.

A job prepares its model and warms it up, then returns a function that measures texts a second.
The process writes `ready`, waits for a line of input, measures, and writes the result.
"""

import json
import os
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import batched, count
from pathlib import Path
from typing import Any

import torch

HAS_GPU = torch.cuda.is_available()
DEVICE = torch.device("cuda" if HAS_GPU else "cpu")
CONFIGS = Path(__file__).resolve().parent.parent / "training_configs"
FINE_TUNING_BATCH_SIZE = 32
# Without a GPU, the BiLSTM is this small and the text counts are divided by 100.
CPU_HIDDEN_SIZE = 8

type Measurement = Callable[[], float]


@dataclass(frozen=True)
class Workload:
    """`directory` has the input files that `gpu_check` wrote. Outputs go to `job_directory`."""

    directory: Path
    job_directory: Path

    def read_texts(self, text_count: int) -> list[str]:
        texts = json.loads((self.directory / "texts.json").read_bytes())
        return texts[: text_count if HAS_GPU else text_count // 100]

    def read_elmo_files(self) -> dict[str, str]:
        return json.loads((self.directory / "elmo.json").read_bytes())

    def write_labelled_texts(self, text_count: int) -> str:
        """Write a file in the IEST layout, with arbitrary labels, and return its path."""
        labels = ("anger", "disgust", "fear", "joy", "sad", "surprise")
        texts = enumerate(self.read_texts(text_count))
        path = self.job_directory / "train.csv"
        path.write_text("".join(f"{labels[i % 6]}\t{text}\n" for i, text in texts), "utf-8")
        return str(path)


def prepare_rate(run: Callable[[], object], text_count: int, repeat_count: int = 2) -> Measurement:
    """Call `run` once to warm up. The measurement is the fastest of `repeat_count` more calls."""

    def time_run() -> float:
        start = time.perf_counter()
        run()
        if HAS_GPU:
            torch.cuda.synchronize()
        return time.perf_counter() - start

    time_run()
    return lambda: text_count / min(time_run() for _ in range(repeat_count))


def build_trainer(config: dict[str, Any], workload: Workload) -> Any:
    from allennlp.commands.train import TrainModel
    from allennlp.common import Params

    directory = workload.job_directory
    return TrainModel.from_params(Params(config), serialization_dir=directory, local_rank=0).trainer


def prepare_training(
    config: dict[str, Any], workload: Workload, repeat_count: int = 2
) -> Measurement:
    trainer, epochs = build_trainer(config, workload), count()
    text_count = sum(1 for _ in trainer.data_loader.iter_instances())
    return prepare_rate(lambda: trainer._train_epoch(next(epochs)), text_count, repeat_count)


def read_config(name: str, train_path: str, overrides: dict[str, Any]) -> dict[str, Any]:
    import iest_plugin  # noqa: F401  activates the plugin
    from allennlp.common import Params  # isort: skip

    common = {
        "train_data_path": train_path,
        "validation_data_path": None,
        "dataset_reader.holdout": 0,
        "trainer.num_epochs": 10,
        "trainer.checkpointer": None,
    }
    config = Params.from_file(CONFIGS / f"{name}.jsonnet", {**common, **overrides}).params
    return {key: value for key, value in config.items() if not key.startswith("if_")}


def read_iiidyt_config(workload: Workload, text_count: int) -> dict[str, Any]:
    config = read_config("iiidyt", workload.write_labelled_texts(text_count), {})
    model = config["model"]
    model["text_field_embedder"]["token_embedders"]["tokens"].update(workload.read_elmo_files())
    if not HAS_GPU:
        model["seq2seq_encoder"]["hidden_size"] = CPU_HIDDEN_SIZE
    return config


def build_stock_config(workload: Workload, text_count: int) -> dict[str, Any]:
    from benchmarks import stock

    stock.start_allennlp()
    (workload.job_directory / "elmo.json").write_text(json.dumps(workload.read_elmo_files()))
    config = stock.build_iiidyt_config(
        workload.job_directory, workload.read_texts(text_count), epochs=10
    )
    if not HAS_GPU:
        options = json.loads(Path(workload.read_elmo_files()["options_file"]).read_bytes())
        input_size = 2 * options["lstm"]["projection_dim"]
        config["model"]["seq2seq_encoder"].update(
            input_size=input_size, hidden_size=CPU_HIDDEN_SIZE
        )
        config["model"]["feedforward"]["input_dim"] = 2 * CPU_HIDDEN_SIZE
    return config


def prepare_iiidyt_training(workload: Workload) -> Measurement:
    return prepare_training(read_iiidyt_config(workload, 12_800), workload)


def prepare_stock_training(workload: Workload) -> Measurement:
    return prepare_training(build_stock_config(workload, 3_200), workload, repeat_count=1)


def prepare_iiidyt_prediction(workload: Workload, member_count: int = 1) -> Measurement:
    config = read_iiidyt_config(workload, 600)
    config["trainer"]["num_epochs"] = 1
    from allennlp.commands.train import train_model
    from allennlp.common import Params

    import iest_plugin
    from iest_plugin.predictors.json_lines import predict_file

    train_model(Params(config), run_directory := workload.job_directory / "run")
    # Equal members cost as much as different ones: only the frozen embedder is shared.
    predictor = iest_plugin.load(
        [run_directory] * member_count if member_count > 1 else run_directory
    )
    texts = workload.read_texts(24_000)
    input_path, output_path = (
        str(workload.job_directory / name) for name in ("in.jsonl", "out.jsonl")
    )
    Path(input_path).write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    return prepare_rate(
        lambda: predict_file(predictor, input_path, output_path, silent=True), len(texts), 1
    )


def prepare_ensemble_prediction(workload: Workload) -> Measurement:
    return prepare_iiidyt_prediction(workload, member_count=6)


def prepare_stock_prediction(workload: Workload) -> Measurement:
    config = build_stock_config(workload, 600)
    from allennlp.common import Params
    from allennlp.data import DatasetReader
    from allennlp.predictors import TextClassifierPredictor

    from benchmarks import stock

    reader = DatasetReader.from_params(Params(config["dataset_reader"]).duplicate())
    predictor = TextClassifierPredictor(build_trainer(config, workload).model, reader)
    texts = workload.read_texts(2_048)

    def predict_texts() -> None:
        for batch in batched(stock.tokenize_with_nltk(texts), 1_024):
            results = predictor.predict_batch_json([{"sentence": text} for text in batch])
            "".join(map(predictor.dump_line, results))

    return prepare_rate(predict_texts, len(texts), repeat_count=1)


def prepare_fine_tuning(workload: Workload) -> Measurement:
    overrides = {
        "model.model_name": str(workload.directory / "roberta"),
        "data_loader.batch_sampler.batch_size": FINE_TUNING_BATCH_SIZE,
    }
    config = read_config("own_data", workload.write_labelled_texts(3_200), overrides)
    config["dataset_reader"] = {"type": "iest", "token_indexers": {}}
    return prepare_training(config, workload)


def prepare_labelling(workload: Workload, source: str | Path, row_count: int) -> Measurement:
    """Time `label_file` from CSV to CSV, with its worker start-up but not the model's loading."""
    import iest_plugin
    from benchmarks.label_inputs import write_posts
    from iest_plugin.predictors.labelling import ModelOptions, label_file

    predictors = [iest_plugin.load(source)]

    class PreloadedOptions(ModelOptions):
        def load_predictors(self, device: object) -> list:
            return predictors

    input_path, output_path = (workload.job_directory / name for name in ("in.csv", "out.csv"))
    texts = workload.read_texts(24_000)

    def label_rows() -> None:
        label_file(input_path, output_path, PreloadedOptions())

    write_posts(input_path, texts, len(texts))
    measure = prepare_rate(label_rows, row_count := row_count if HAS_GPU else 1_000, 1)
    write_posts(input_path, texts, row_count)
    return measure


def prepare_roberta_labelling(workload: Workload) -> Measurement:
    checkpoint = workload.job_directory / "checkpoint"
    for part in load_transformers_model(workload, torch.float32):
        part.save_pretrained(checkpoint)
    return prepare_labelling(workload, checkpoint, 240_000)


def prepare_default_labelling(workload: Workload) -> Measurement:
    return prepare_labelling(workload, "default", 1_000_000)


def load_transformers_model(workload: Workload, dtype: torch.dtype) -> tuple[Any, Any]:
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    # cuDNN's attention would build a plan for each new shape, which slows the baseline.
    torch.backends.cuda.enable_cudnn_sdp(False)
    directory = workload.directory / "roberta"
    model = AutoModelForSequenceClassification.from_pretrained(directory, dtype=dtype, num_labels=6)
    return model.to(DEVICE), AutoTokenizer.from_pretrained(directory)


def tokenize_batch(tokenizer: Any, texts: Sequence[str]) -> dict[str, torch.Tensor]:
    arrays = tokenizer(list(texts), padding=True, truncation=True, return_tensors="np")
    return {name: torch.from_numpy(array).to(DEVICE) for name, array in arrays.items()}


def prepare_transformers_fine_tuning(workload: Workload) -> Measurement:
    model, tokenizer = load_transformers_model(workload, torch.float32)
    optimizer = torch.optim.AdamW(model.train().parameters(), 3e-5, fused=True)
    texts = workload.read_texts(3_200)

    def train_epoch() -> None:
        for batch in batched(texts, FINE_TUNING_BATCH_SIZE):
            labels = torch.arange(len(batch), device=DEVICE) % 6
            with torch.autocast(DEVICE.type, torch.bfloat16):
                loss = model(**tokenize_batch(tokenizer, batch), labels=labels).loss
            loss.backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()
            optimizer.zero_grad()

    return prepare_rate(train_epoch, len(texts), repeat_count=1)


def prepare_transformers_labelling(workload: Workload) -> Measurement:
    from benchmarks.label_inputs import generate_records

    model, tokenizer = load_transformers_model(workload, torch.bfloat16)
    texts = [
        record["text"]
        for record in generate_records(workload.read_texts(24_000), 24_000 if HAS_GPU else 240)
    ]

    @torch.inference_mode()
    def score_texts() -> None:
        batches = batched(sorted(texts, key=len), 1_024)
        torch.cat([model(**tokenize_batch(tokenizer, batch)).logits for batch in batches]).cpu()

    return prepare_rate(score_texts, len(texts))


def main() -> None:
    name, directory = sys.argv[1], Path(sys.argv[2])
    # Libraries print to stdout, so the protocol gets a copy of it and they get stderr.
    protocol = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    (directory / name).mkdir()
    measure = globals()[f"prepare_{name}"](Workload(directory, directory / name))
    print("ready", file=protocol, flush=True)
    input()
    print(measure(), file=protocol, flush=True)


if __name__ == "__main__":
    main()
