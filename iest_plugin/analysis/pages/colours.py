"""A categorical palette that stays distinguishable with protanopia, deuteranopia or tritanopia."""

from collections.abc import Sequence
from itertools import cycle

from iest_plugin.formats.examples import get_canonical_label

NEUTRAL_COLOUR = "#b4b9c2"
# The palette of Okabe and Ito, with grey for `neutral`.
EMOTION_COLOURS = {
    "anger": "#d55e00",
    "disgust": "#009e73",
    "fear": "#cc79a7",
    "joy": "#f0b400",
    "sad": "#0072b2",
    "surprise": "#56b4e9",
    "neutral": NEUTRAL_COLOUR,
}
# From Paul Tol's muted palette.
_EXTRA_COLOURS = ("#882255", "#999933", "#5b4bb7", "#44aa99", "#8c6239", "#aa4499")


def assign_colours(labels: Sequence[str]) -> dict[str, str]:
    """Map each label to a colour. An emotion has a fixed one, and other labels take unused ones."""
    fixed = {label: EMOTION_COLOURS.get(get_canonical_label(label)) for label in labels}
    reserved = {*fixed.values(), NEUTRAL_COLOUR}
    palette = [*EMOTION_COLOURS.values(), *_EXTRA_COLOURS]
    unused = cycle(colour for colour in palette if colour not in reserved)
    return {label: colour or next(unused) for label, colour in fixed.items()}
