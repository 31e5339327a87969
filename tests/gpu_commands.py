"""Each family's commands on the default device, compared with the CPU in fp32.

`python -m benchmarks.gpu_check` runs this file. The ordinary test run does not collect it, because
without a GPU it repeats what other tests cover.
"""

import copy
import json

import numpy as np
import pytest
import torch
from allennlp.common import Params
from allennlp.models import load_archive
from allennlp.nn.util import move_to_device
from allennlp.training import TrainerCallback

import iest_plugin
from iest_plugin.data.collator import TweetCollator
from tests.paths import CONFIGS, FIXTURES
from tests.tiny import read_fixture_tweets
from tests.tiny_configs import Sources, get_tiny_overrides
from tests.tiny_iitp import TINY_LEXICONS

FAMILIES = [
    "iiidyt",
    "iiidyt_roberta",
    "iiidyt_vectors",
    "bcn",
    "iitp",
    "cloze",
    "intensity",
    "own_data",
]
HAS_GPU = torch.cuda.is_available()
TEXTS = [*read_fixture_tweets("trial.csv")[:20], "@only_a_mention", "😭", "unheard-of words " * 40]
# The largest difference of a score, and the largest relative error of the gradient.
TOLERANCES = {"fp32": (1e-3, 0.01), "bf16": (0.05, 0.2)}


class SimulatedCrashError(Exception):
    pass


@TrainerCallback.register("crash_once")
class CrashOnce(TrainerCallback):
    """Stops a run in its second epoch, unless the run was recovered."""

    def on_start(self, trainer, **kwargs):
        self.is_recovered = trainer._start_after_epochs_completed > 0

    def on_batch(self, trainer, inputs, outputs, metrics, epoch, *args, **kwargs):
        assert next(trainer.model.parameters()).is_cuda == HAS_GPU
        if epoch == 1 and not self.is_recovered:
            raise SimulatedCrashError


def read_scores(path, predictor):
    results = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    scores = [result[predictor.task.score_key] for result in results]
    return np.array([[row[label] for label in predictor.labels] for row in scores])


def compute_gradient(model, batch, device):
    model = copy.deepcopy(model).to(device).train()
    for module in model.modules():
        if isinstance(module, torch.nn.Dropout):
            module.p = 0.0
    model(**move_to_device(batch, torch.device(device)))["loss"].backward()
    return torch.cat([p.grad.flatten().cpu() for p in model.parameters() if p.grad is not None])


@pytest.mark.parametrize("precision", list(TOLERANCES) if HAS_GPU else ["fp32"])
@pytest.mark.parametrize("family", FAMILIES)
def test_commands_and_gradients_agree_with_the_cpu(
    family, precision, tiny_elmo, tiny_transformer, tiny_vectors, allennlp, tmp_path, monkeypatch
):
    sources = Sources(tmp_path, tiny_elmo, tiny_transformer, str(tiny_vectors), TINY_LEXICONS)
    config_path = CONFIGS / f"{family}.jsonnet"
    callbacks = Params.from_file(config_path).as_dict(quiet=True)["trainer"].get("callbacks", [])
    overrides = {
        **get_tiny_overrides(family, sources),
        "trainer.num_epochs": 2,
        "trainer.callbacks": [*callbacks, {"type": "crash_once"}],
    }
    if "cloze" in family:
        overrides["model.text_field_embedder.token_embedders.tokens.sample_gradients"] = False
    data_path = (
        overrides["validation_data_path"] if family != "own_data" else FIXTURES / "posts.csv"
    )
    archive, ensemble = tmp_path / "run" / "model.tar.gz", tmp_path / "ensemble.tar.gz"
    input_path = tmp_path / "texts.jsonl"
    input_path.write_text("".join(json.dumps({"text": text}) + "\n" for text in TEXTS))

    monkeypatch.setenv("IEST_PRECISION", precision)
    train = ("train", config_path, "-s", archive.parent, "-o", json.dumps(overrides))
    with pytest.raises(SimulatedCrashError):
        allennlp(*train)
    allennlp(*train, "--recover")
    allennlp("evaluate", archive, data_path, "--output-file", tmp_path / "metrics.json")
    allennlp("ensemble", archive, archive, "-o", ensemble)
    for model in (archive, ensemble):
        allennlp("predict", model, input_path, "--output-file", tmp_path / f"{model.stem}.jsonl")
    allennlp("label", input_path, "-m", archive, "-o", tmp_path / "labelled.jsonl")
    reference = iest_plugin.load(archive, "cpu")
    trained = load_archive(archive)
    instances = list(trained.dataset_reader.read(str(data_path)))[:32]
    for instance in instances:
        instance.index_fields(trained.model.vocab)
    batch = TweetCollator()(instances)
    gradient = compute_gradient(trained.model, batch, "cuda" if HAS_GPU else "cpu")

    monkeypatch.setenv("IEST_PRECISION", "fp32")
    score_tolerance, gradient_tolerance = TOLERANCES[precision]
    expected = pytest.approx(reference.run(TEXTS).scores, abs=score_tolerance)
    for model in (archive, ensemble):
        assert read_scores(tmp_path / f"{model.stem}.jsonl", reference) == expected
    rows = map(json.loads, (tmp_path / "labelled.jsonl").read_text(encoding="utf-8").splitlines())
    names = [column.name for column in reference.task.get_columns() if column.label]
    assert np.array([[row[name] for name in names] for row in rows]) == expected
    cpu_metrics = tmp_path / "cpu_metrics.json"
    allennlp("evaluate", archive, data_path, "--cuda-device", -1, "--output-file", cpu_metrics)
    losses = [json.loads(path.read_text())["loss"] for path in tmp_path.glob("*metrics.json")]
    assert losses[0] == pytest.approx(losses[1], rel=score_tolerance)
    expected_gradient = compute_gradient(trained.model, batch, "cpu")
    assert (gradient - expected_gradient).norm() < gradient_tolerance * expected_gradient.norm()
