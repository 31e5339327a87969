"""The baselines: IIIDYT from AllenNLP's own parts, and `transformers.pipeline`.

The plugin is never loaded here. Only its import shims are, which AllenNLP needs to start.
"""

import json
from collections.abc import Sequence
from functools import partial
from itertools import batched
from pathlib import Path
from typing import Any

from benchmarks.timing import measure_last_epoch_rate, measure_rate, read_texts, run_job

_ROBERTA = "FacebookAI/roberta-base"
_MARKERS = {
    "[#TRIGGERWORD#]": "__TRIGGERWORD__",
    "@USERNAME": "__USERNAME__",
    "[NEWLINE]": "__NEWLINE__",
    "http://url.removed": "__URL__",
}


def start_allennlp() -> None:
    from iest_plugin import registration

    registration.activate_plugin = lambda: None
    import allennlp.commands
    from allennlp.modules import Seq2VecEncoder
    from allennlp.nn.util import masked_max

    allennlp.commands.import_plugins = lambda: None

    @Seq2VecEncoder.register("maximum")
    class Maximum(Seq2VecEncoder):
        def get_output_dim(self) -> int:
            return 4096

        def forward(self, states: Any, mask: Any) -> Any:
            return masked_max(states, mask[..., None], 1)


def tokenize_with_nltk(texts: Sequence[str]) -> list[str]:
    from nltk.tokenize import TweetTokenizer

    tokenize = TweetTokenizer().tokenize
    for marker, token in _MARKERS.items():
        texts = [text.replace(marker, f" {token} ") for text in texts]
    return [" ".join(tokenize(text)) for text in texts]


def build_iiidyt_config(directory: Path, texts: Sequence[str], epochs: int) -> dict[str, Any]:
    import torch

    rows = [{"text": text, "label": str(i % 6)} for i, text in enumerate(tokenize_with_nltk(texts))]
    (directory / "stock.jsonl").write_text("\n".join(map(json.dumps, rows)))
    elmo = {"type": "elmo_token_embedder", **json.loads((directory / "elmo.json").read_text())}
    lstm = {"type": "lstm", "input_size": 1024, "hidden_size": 2048, "bidirectional": True}
    dense = {"input_dim": 4096, "num_layers": 1, "hidden_dims": 512, "activations": "relu"}
    return {
        "train_data_path": str(directory / "stock.jsonl"),
        "dataset_reader": {
            "type": "text_classification_json",
            "tokenizer": "whitespace",
            # basic_classifier fails when ELMo's is the only indexer.
            "token_indexers": {"elmo": "elmo_characters", "tokens": "single_id"},
        },
        "model": {
            "type": "basic_classifier",
            "text_field_embedder": {"token_embedders": {"elmo": elmo, "tokens": "empty"}},
            "seq2seq_encoder": lstm,
            "seq2vec_encoder": "maximum",
            "dropout": 0.1,
            "feedforward": {**dense, "dropout": 0.5},
        },
        "data_loader": {"batch_sampler": {"type": "bucket", "batch_size": 64}},
        "trainer": {
            "num_epochs": epochs,
            "optimizer": "adam",
            "use_amp": torch.cuda.is_available(),
            "checkpointer": None,
            "run_confidence_checks": False,
        },
    }


def measure_training(directory: Path) -> float:
    start_allennlp()
    # Nothing is cached, so the first epoch takes as long as the later ones.
    config = build_iiidyt_config(directory, read_texts(directory, "train"), epochs=1)
    return measure_last_epoch_rate(config, directory / "stock_timed_run")


def write_archive(directory: Path) -> None:
    start_allennlp()
    from allennlp.commands.train import train_model
    from allennlp.common import Params

    train_model(Params(build_iiidyt_config(directory, ["one"] * 6, epochs=1)), directory / "stock")


def measure_prediction(directory: Path) -> float:
    start_allennlp()
    from allennlp.predictors import Predictor

    predictor = Predictor.from_path(directory / "stock", import_plugins=False)

    def predict_in_file_order(texts: Sequence[str], batch_size: int) -> None:
        for batch in batched(tokenize_with_nltk(texts), batch_size):
            results = predictor.predict_batch_json([{"sentence": text} for text in batch])
            "".join(map(predictor.dump_line, results))

    return _measure_best_rate(predict_in_file_order, read_texts(directory, "predict"), (32, 128))


def write_roberta_classifier(directory: Path) -> None:
    """Write RoBERTa-base with a randomly initialized head."""
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    model = AutoModelForSequenceClassification.from_pretrained(_ROBERTA, num_labels=7)
    for component in (model, AutoTokenizer.from_pretrained(_ROBERTA)):
        component.save_pretrained(directory / "roberta")


def measure_pipeline(directory: Path) -> float:
    texts = read_texts(directory, "pipeline")
    return _measure_best_rate(_load_pipeline(directory), texts, (4, 8, 32))


def classify_one_text(directory: Path) -> None:
    print(_load_pipeline(directory)((directory / "one.txt").read_text()))


def _load_pipeline(directory: Path) -> Any:
    from transformers import pipeline

    return pipeline(
        "text-classification", str(directory / "roberta"), device="cpu", dtype="float32"
    )


def _measure_best_rate(predict: Any, texts: list[str], batch_sizes: Sequence[int]) -> float:
    return max(measure_rate(partial(predict, batch_size=size), texts) for size in batch_sizes)


if __name__ == "__main__":
    run_job(
        *(measure_training, write_archive, measure_prediction),
        *(write_roberta_classifier, measure_pipeline, classify_one_text),
    )
