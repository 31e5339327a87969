import os
import pickle
import random
import subprocess
import sys
from unittest import mock

import pytest
import torch
from allennlp.modules.elmo import batch_to_ids

from iest_plugin.modules.elmo.embedder import FastElmo
from iest_plugin.modules.elmo.network import ElmoNetwork
from iest_plugin.modules.feature_cache import FeatureStore, get_cache_directory
from tests.gpu import needs_gpu
from tests.tiny import NARROW, ON_FIXTURES, get_elmo_overrides

TEXTS = [["so", "sad"], ["what", "a", "day"]]


@pytest.fixture(autouse=True)
def use_empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("IEST_CACHE_DIR", str(tmp_path))


@pytest.fixture
def count_computed_texts():
    """Return a function that counts the texts that ELMo has computed."""
    with mock.patch.object(
        ElmoNetwork, "compute", autospec=True, side_effect=ElmoNetwork.compute
    ) as spy:
        yield lambda: sum(len(call.args[1]) for call in spy.call_args_list)


def test_each_tweet_is_computed_once_across_epochs_and_seeds(
    train, tiny_elmo, count_computed_texts
):
    for seed in (1, 2):
        settings = {"trainer.num_epochs": 2, "pytorch_seed": seed, "random_seed": seed}
        train("iiidyt", {**ON_FIXTURES, **NARROW, **get_elmo_overrides(tiny_elmo), **settings})
    assert count_computed_texts() == 60 + 120


def test_a_hit_equals_a_miss_in_any_batch(tiny_elmo, count_computed_texts):
    elmo = FastElmo(**tiny_elmo).train()
    first = elmo(batch_to_ids(TEXTS))
    mixed = elmo(batch_to_ids([["one", "new", "and", "longer"], *TEXTS[::-1]]))
    assert torch.equal(mixed[[2, 1], :3], first)
    assert count_computed_texts() == 3


@pytest.mark.parametrize("change", ["warm_up", "mix", "weights", "precision"])
def test_the_key_includes_every_setting_that_affects_a_feature(change, tiny_elmo, monkeypatch):
    elmo = FastElmo(**tiny_elmo).train()
    before = elmo(batch_to_ids(TEXTS))
    if change == "weights":
        elmo.load_state_dict({name: 0.9 * value for name, value in elmo.state_dict().items()})
    elif change == "precision":
        monkeypatch.setenv("IEST_PRECISION", "bf16")
    else:
        option = {"warm_up": False} if change == "warm_up" else {"scalar_mix_parameters": [1, 0, 0]}
        elmo = FastElmo(**tiny_elmo, **option).train()
    after = elmo(batch_to_ids(TEXTS))
    assert not torch.equal(after, before)
    assert torch.equal(after, elmo.eval()(batch_to_ids(TEXTS)))


@needs_gpu
def test_a_cuda_run_reads_its_features_from_the_gpu_and_does_not_pickle_them(tiny_elmo):
    elmo, ids = FastElmo(**tiny_elmo).cuda().train(), batch_to_ids(TEXTS).cuda()
    size = len(pickle.dumps(elmo))
    first = elmo(ids)
    with mock.patch.object(FeatureStore, "get", side_effect=AssertionError):
        assert torch.equal(elmo(ids.flip(0)), first.flip(0))
    elmo(batch_to_ids([[str(number)] * 20 for number in range(50)]).cuda())
    assert len(pickle.dumps(elmo)) < size + 5000


def test_prediction_leaves_nothing_on_disk(tiny_elmo):
    FastElmo(**tiny_elmo).eval()(batch_to_ids(TEXTS))
    assert not get_cache_directory().exists()


def test_the_size_limit_evicts_other_stores_and_then_stops_the_growth(monkeypatch):
    monkeypatch.setenv("IEST_CACHE_GB", "0.002")
    keys = [bytes([number]) for number in range(40)]
    for name in ("old", "new"):
        store = FeatureStore(name)
        for key in keys:
            store.put({key: key * 100_000})
    assert [path.name for path in get_cache_directory().glob("*.sqlite")] == ["new.sqlite"]
    assert (get_cache_directory() / "new.sqlite").stat().st_size <= 2e6
    values = store.get(keys)
    assert values[1] == keys[1] * 100_000 and values[-1] is None


def test_a_writer_killed_in_mid_write_leaves_the_earlier_rows():
    store = FeatureStore("store")
    store.put({b"whole": b"1"})
    # The value exceeds SQLite's page cache, so uncommitted pages reach the file.
    writer = (
        "import os, sqlite3, sys; connection = sqlite3.connect(sys.argv[1])\n"
        "connection.execute('INSERT INTO features VALUES (?, 0, ?)', (b'half', bytes(9_000_000)))\n"
        "os.kill(os.getpid(), 9)"
    )
    subprocess.run([sys.executable, "-c", writer, get_cache_directory() / "store.sqlite"])
    assert (get_cache_directory() / "store.sqlite").stat().st_size > 1_000_000
    store.put({b"later": b"3"})
    assert store.get([b"whole", b"half", b"later"]) == [b"1", None, b"3"]


def fill_store():
    rng = random.Random(0)
    values = {rng.randbytes(32): rng.randbytes(rng.choice([50, 40_000])) for _ in range(20)}
    store = FeatureStore("store")
    store.put(values)
    return store, values, get_cache_directory() / "store.sqlite"


@pytest.mark.parametrize("damage", ["truncate", "zero_page", "zero_bytes", "random_bytes"])
def test_a_damaged_store_returns_no_wrong_value_and_is_refilled(damage):
    store, values, path = fill_store()
    intact, rng = path.read_bytes(), random.Random(1)
    miss_count = 0
    for offset in [0, 16, 100, 16_200, *range(16_384, len(intact), 16_384), len(intact) - 30]:
        patch = rng.randbytes(64) if damage == "random_bytes" else bytes(64)
        patch = bytes(16_384) if damage == "zero_page" else patch
        rest = b"" if damage == "truncate" else patch + intact[offset + len(patch) :]
        path.write_bytes(intact[:offset] + rest)
        found = dict(zip(values, store.get(list(values)), strict=True))
        assert all(found[key] in (None, values[key]) for key in values)
        miss_count += None in found.values()
        for _ in range(2):  # the first write may be what detects the damage
            misses = [key for key in values if store.get([key]) == [None]]
            store.put({key: values[key] for key in misses})
        assert store.get(list(values)) == list(values.values())
    assert miss_count > 10


def test_zeroed_features_are_recomputed(tiny_elmo, count_computed_texts):
    elmo = FastElmo(**tiny_elmo).train()
    expected = elmo(batch_to_ids(TEXTS))
    (path,) = get_cache_directory().iterdir()
    stored = expected[1].detach().numpy().tobytes()
    path.write_bytes(path.read_bytes().replace(stored, bytes(len(stored))))
    for _ in range(2):
        torch.testing.assert_close(elmo(batch_to_ids(TEXTS)), expected, atol=1e-4, rtol=1e-4)
    assert count_computed_texts() == 3


def test_the_file_is_about_as_large_as_its_values():
    _, values, path = fill_store()
    assert path.stat().st_size < 1.5 * sum(map(len, values.values()))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_reads_and_writes_the_store():
    store, values, _ = fill_store()
    if not (process_id := os.fork()):
        try:
            store.put({b"child": b"".join(store.get(list(values)))})
        finally:
            os._exit(0)
    os.waitpid(process_id, 0)
    assert store.get([b"child"]) == [b"".join(values.values())]


@pytest.mark.parametrize("setting", [("IEST_CACHE_GB", "0"), ("IEST_CACHE_DIR", "/dev/null")])
def test_training_continues_without_a_cache(setting, tiny_elmo, monkeypatch, count_computed_texts):
    monkeypatch.setenv(*setting)
    elmo = FastElmo(**tiny_elmo).train()
    assert torch.equal(elmo(batch_to_ids(TEXTS)), elmo(batch_to_ids(TEXTS)))
    assert count_computed_texts() == 4
