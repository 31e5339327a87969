import sys

import pytest
import spacy
import torch
from allennlp.common.util import sanitize
from allennlp.data.fields import TextField
from allennlp.data.tokenizers import SpacyTokenizer
from allennlp.modules.token_embedders import ElmoTokenEmbedder
from allennlp.modules.transformer import ActivationLayer
from allennlp.training.metrics import Auc, SpearmanCorrelation
from cached_path.schemes import get_supported_schemes

from iest_plugin.common.errors import InputError
from tests.subprocesses import get_loaded_modules


def test_deferred_libraries_are_not_imported_at_start_up():
    modules = get_loaded_modules(
        "import iest_plugin, allennlp; allennlp.common.plugins.import_plugins()\n"
        "allennlp.models.Model.list_available(); allennlp.commands.Subcommand.list_available()"
    )
    assert {"allennlp.training.metrics.auc", "allennlp.fairness.bias_mitigators"} < modules
    deferred = {"h5py", "nltk", "scipy.stats", "sklearn", "spacy", "torchvision"}
    assert not modules & {*deferred, "transformers.modeling_utils"}
    # The command line calls `gc.freeze` here. A frozen triton reports reference leaks at exit.
    assert "triton" not in modules


def test_components_with_deferred_imports_work():
    scores, gold = torch.tensor([0.1, 0.4, 0.35, 0.8]), torch.tensor([0, 0, 1, 1])
    auc, spearman = Auc(), SpearmanCorrelation()
    auc(scores, gold)
    spearman(scores, scores.exp())
    assert (auc.get_metric(), spearman.get_metric()) == pytest.approx((0.75, 1.0))
    assert ActivationLayer(4, 4, "relu").act_fn(torch.tensor([-1.0, 2.0])).tolist() == [0, 2]
    assert {"gs", "hf", "https", "r2", "s3"} < get_supported_schemes()


@pytest.mark.parametrize(
    "split_on_spaces, expected", [(False, ["so", "sad", "!"]), (True, ["so", "sad!"])]
)
def test_spacy_components_work(split_on_spaces, expected, tmp_path):
    spacy.blank("en").to_disk(tmp_path)
    tokenizer = SpacyTokenizer(
        str(tmp_path), keep_spacy_tokens=True, split_on_spaces=split_on_spaces
    )
    assert sanitize(TextField(tokenizer.tokenize("so sad!")).tokens) == expected


def test_missing_h5py_names_the_python_version(tiny_elmo, monkeypatch):
    monkeypatch.setitem(sys.modules, "h5py", None)
    with pytest.raises(InputError, match="use Python 3.14"):
        ElmoTokenEmbedder(**tiny_elmo)
