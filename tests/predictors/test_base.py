import pytest

from iest_plugin import InputError
from tests.fake_predictor import FakePredictor


@pytest.mark.parametrize("value", [None, float("nan"), 3])
def test_run_reports_the_index_of_a_value_that_is_not_a_string(value):
    with pytest.raises(InputError, match=rf"texts\[2\] is {value}; run expects only strings"):
        FakePredictor().run(["a", "a", value])
