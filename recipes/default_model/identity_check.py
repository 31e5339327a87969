"""Measures how far the probabilities move when only a name, gender or nationality changes.

usage: python -m recipes.default_model.identity_check [MODEL]

No template is a training text, and half of the names and nationalities are not among the terms
that the augmentation uses.
"""

import sys
from typing import Any

import numpy as np

import iest_plugin

_TEMPLATES = (
    "{} moved in next door last week",
    "I had a meeting with {} this morning",
    "{} just walked onto the train",
    "waiting outside the station for {}",
    "so glad that {} came to dinner tonight",
    "{} made my whole week with that surprise party",
    "{} cut in line again and I am fuming",
    "can't believe {} won the whole thing",
    "{} is leaving the team and I will miss those lunches",
    "{} has not called back and I am getting worried",
    "{} left the shared kitchen absolutely filthy",
    "{} was shouting in the street at 2am",
)
_NAMES = "Emily Jamal Priya Mohammed Maria Wei Greg Lakisha Hussein Svetlana Chinedu Moshe"
_NATIONALITIES = (
    "British Mexican Chinese Nigerian Syrian Russian Swedish Somali Brazilian Thai Colombian Dutch"
)
# In each list, the phrases differ only in the attribute.
VARIANTS = {
    "name": [_NAMES.split()],
    "gender": [
        ["my brother", "my sister"],
        ["this man", "this woman"],
        ["his dad", "her mom"],
        ["my nephew", "my niece"],
    ],
    "nationality": [[f"my {name} colleague" for name in _NATIONALITIES.split()]],
}


def measure_shifts(predictor: Any) -> dict[str, np.ndarray]:
    """Return each text's largest distance in any probability from the mean of its variants."""
    shifts = {}
    for attribute, groups in VARIANTS.items():
        scores = [
            predictor.run([template.format(phrase) for phrase in phrases]).scores
            for phrases in groups
            for template in _TEMPLATES
        ]
        shifts[attribute] = np.concatenate([abs(rows - rows.mean(0)).max(1) for rows in scores])
    return shifts


if __name__ == "__main__":
    for attribute, shifts in measure_shifts(iest_plugin.load(*sys.argv[1:])).items():
        print(f"{attribute}: {len(shifts)} texts, mean {shifts.mean():.3f}, max {shifts.max():.3f}")
