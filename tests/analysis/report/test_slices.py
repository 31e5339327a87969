import pytest

from iest_plugin.analysis.report.slices import group_cells
from iest_plugin.analysis.scoring.records import create_string_array


@pytest.mark.parametrize(
    "cells, expected",
    [
        (["b", "a", "", "a"], {"a": 2, "b": 1, "(empty)": 1}),
        (range(40), {"0 to 9": 10, "10 to 19": 10, "20 to 29": 10, "30 to 39": 10}),
        ([0] * 90 + [*range(1, 26), ""], {"0 to 0": 90, "1 to 25": 25, "(empty)": 1}),
        (
            [f"2026-{month}-{day:02}T08:00" for month in (11, 10) for day in range(1, 16)],
            {"2026-10": 15, "2026-11": 15},
        ),
        (
            [f"user{number}" for number in range(23)],
            {**{f"user{number}": 1 for number in range(20)}, "(other values)": 3},
        ),
    ],
)
def test_a_column_of_any_type_gives_at_most_a_few_groups(cells, expected):
    groups = group_cells(create_string_array(cells))
    assert [(name, mask.sum()) for name, mask in groups.items()] == list(expected.items())
