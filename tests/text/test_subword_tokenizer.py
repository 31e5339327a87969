import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from iest_plugin.text.subword_tokenizer import SubwordBatch


@given(st.lists(st.lists(st.integers(0, 99), max_size=5), min_size=1, max_size=8), st.data())
def test_select_equals_indexing_the_id_lists(id_lists, data):
    indices = data.draw(st.lists(st.integers(0, len(id_lists) - 1), min_size=1))
    lengths = np.array([len(ids) for ids in id_lists])
    batch = SubwordBatch(np.array(sum(id_lists, []), np.int32), lengths, lengths > 3)
    selected = batch.select(np.array(indices))
    actual = [ids.tolist() for ids in np.split(selected.ids, selected.offsets[1:-1])]
    assert actual == [id_lists[index] for index in indices]
    assert selected.truncated.tolist() == [len(ids) > 3 for ids in actual]
