"""ELMo files with random weights, of the official size or any other."""

import json
from collections.abc import Sequence
from pathlib import Path

import h5py
import numpy as np

OFFICIAL_FILTERS = ((1, 32), (2, 32), (3, 64), (4, 128), (5, 256), (6, 512), (7, 1024))


def write_random_elmo(
    directory: Path,
    filters: Sequence[tuple[int, int]] = OFFICIAL_FILTERS,
    cells: int = 4096,
    dim: int = 512,
    gain: float = 1.0,
) -> dict[str, str]:
    """Return the `options_file` and `weight_file` settings of an embedder."""
    filter_count = sum(count for _, count in filters)
    matrices = {"CNN_proj/W_proj": (filter_count, dim)}
    biases = {"CNN_proj/b_proj": dim}
    for index, (kernel_width, count) in enumerate(filters):
        matrices[f"CNN/W_cnn_{index}"], biases[f"CNN/b_cnn_{index}"] = (
            (1, kernel_width, 16, count),
            count,
        )
    for layer_index in range(2):
        for gate in ("transform", "carry"):
            matrices[f"CNN_high_{layer_index}/W_{gate}"] = (filter_count, filter_count)
            biases[f"CNN_high_{layer_index}/b_{gate}"] = filter_count
        for direction in range(2):
            cell = f"RNN_{direction}/RNN/MultiRNNCell/Cell{layer_index}/LSTMCell"
            matrices.update({f"{cell}/W_0": (2 * dim, 4 * cells), f"{cell}/W_P_0": (cells, dim)})
            biases[f"{cell}/B"] = 4 * cells

    normal = np.random.default_rng(0).standard_normal
    files = {"options_file": directory / "options.json", "weight_file": directory / "weights.hdf5"}
    with h5py.File(files["weight_file"], "w") as file:
        file["char_embed"] = normal((261, 16), np.float32)
        for name, shape in matrices.items():
            file[name] = normal(shape, np.float32) * np.float32(gain / np.prod(shape[:-1]) ** 0.5)
        for name, size in biases.items():
            file[name] = normal(size, np.float32) / 10
    cnn = {"activation": "relu", "filters": filters, "n_highway": 2, "embedding": {"dim": 16}}
    lstm = {"dim": cells, "projection_dim": dim, "n_layers": 2, "cell_clip": 3, "proj_clip": 3}
    options = {
        "char_cnn": {**cnn, "n_characters": 262, "max_characters_per_token": 50},
        "lstm": {**lstm, "use_skip_connections": True},
    }
    files["options_file"].write_text(json.dumps(options))
    return {key: str(path) for key, path in files.items()}
