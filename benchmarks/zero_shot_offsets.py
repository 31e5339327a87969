"""Fits the zero-shot model's constants on the fixtures, and prints them for emotion_words.py.

An optional argument replaces the prompt.
"""

import sys

import torch

from iest_plugin.common.starter import get_starter_directory
from iest_plugin.data.table_reader import TableReader
from iest_plugin.modules.feature_cache import enable_feature_cache
from iest_plugin.pretrained.zero_shot import build_zero_shot_model, compute_label_logits
from iest_plugin.tasks.single_label import fit_temperature
from iest_plugin.text.emotion_words import AFFIRMING_PROMPT


def main() -> None:
    model, reader = build_zero_shot_model(prompt=sys.argv[1] if sys.argv[1:] else AFFIRMING_PROMPT)
    model.head.offsets.data.zero_()
    fixtures = get_starter_directory("fixtures")
    tweets = list(reader.read_examples(fixtures / "iest" / "train.csv"))
    posts = list(TableReader().read_examples(fixtures / "posts.csv"))
    with enable_feature_cache():
        logits = [
            compute_label_logits(model, reader, [r.text for r in rows]) for rows in (tweets, posts)
        ]
    # The fixtures are balanced, so every label should have the same mean logit.
    offsets = torch.stack([part.mean() - part.mean(0) for part in logits])
    for position, row in zip(("trigger", "prompt"), offsets.tolist(), strict=True):
        print(f"{position}: ({', '.join(f'{offset:.2f}' for offset in row)})")
    shifted = torch.cat([part + offset for part, offset in zip(logits, offsets, strict=True)])
    gold = torch.tensor([model.labels.index(row.label) for row in tweets + posts])
    print(f"TEMPERATURE = {fit_temperature(shifted.numpy(), gold.numpy()):.2f}")


if __name__ == "__main__":
    main()
