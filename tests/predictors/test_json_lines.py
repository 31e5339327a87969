import json
import select
import subprocess
import sys
import threading

import pytest

from iest_plugin.common.errors import InputError
from iest_plugin.predictors.json_lines import batch_queued_items, predict_file
from tests.fake_predictor import FakePredictor
from tests.paths import ROOT


def test_predict_responds_to_each_line_of_an_open_pipe(smoke_archive):
    command = [sys.executable, "-m", "allennlp", "predict", smoke_archive, "-"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, cwd=ROOT, bufsize=0, **pipes) as process:
        try:
            for text in ["é", "so glad 😀"]:
                process.stdin.write(json.dumps({"text": text}, ensure_ascii=False).encode() + b"\n")
                assert select.select([process.stdout], [], [], 120)[0]
                assert json.loads(process.stdout.readline())["label"]
            # The consumer exits while standard input is still open.
            process.stdout.close()
            process.stdin.write(b'{"text": "last"}\n')
            assert process.wait(60) == 0
            assert process.stderr.read() == b""
        finally:
            process.kill()


def test_queued_items_form_one_batch_and_precede_an_error():
    first_consumed, all_queued = threading.Event(), threading.Event()

    def generate_items():
        yield 0
        first_consumed.wait(60)
        yield from [1, None, 3]
        all_queued.set()
        raise InputError("line 5")

    batches = batch_queued_items(generate_items(), 10)
    assert next(batches) == [0]
    first_consumed.set()
    all_queued.wait(60)
    assert next(batches) == [1, None, 3]
    with pytest.raises(InputError, match="line 5"):
        next(batches)


def test_batches_are_bounded_and_ordered():
    batches = list(batch_queued_items(iter(range(1000)), 7))
    assert max(map(len, batches)) <= 7
    assert [item for batch in batches for item in batch] == list(range(1000))


def test_a_record_of_an_export_is_scored_by_its_full_text(tmp_path, capsys):
    record = {"id_str": "1", "text": "so gl…", "extended_tweet": {"full_text": "so glad"}}
    (tmp_path / "in.jsonl").write_text(json.dumps(record))
    predict_file(FakePredictor(), str(tmp_path / "in.jsonl"))
    assert [json.loads(capsys.readouterr().out)] == FakePredictor().predict("so glad")
