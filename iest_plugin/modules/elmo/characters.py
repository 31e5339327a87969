"""ELMo's character CNN: from a word's bytes to its vector."""

from typing import Any

import torch
from allennlp.data.token_indexers.elmo_indexer import ELMoCharacterMapper
from torch.nn import Parameter, ParameterList

_PADDING_ID = ELMoCharacterMapper.padding_character + 1
# Words in one convolution: on a CPU its windows fit the cache; on a GPU it saves kernel launches.
_CPU_GROUP_SIZE, _GPU_GROUP_SIZE = 512, 4096


def create_parameter(*shape: int) -> Parameter:
    return Parameter(torch.empty(shape))


class ElmoCharacterCnn(torch.nn.Module):
    """Shape: (words, 50) -> (words, projection_dim). Weights have the HDF5 file's layout."""

    def __init__(self, options: dict[str, Any]) -> None:
        super().__init__()
        cnn = options["char_cnn"]
        character_dim = cnn["embedding"]["dim"]
        width = sum(count for _, count in cnn["filters"])
        self._activation = {"relu": torch.relu, "tanh": torch.tanh}[cnn["activation"]]
        self.characters = create_parameter(_PADDING_ID, character_dim)
        self.filters = ParameterList(
            create_parameter(1, w, character_dim, n) for w, n in cnn["filters"]
        )
        self.filter_biases = ParameterList(create_parameter(count) for _, count in cnn["filters"])
        # For each highway layer, the transform and then the carry gate.
        self.highways = ParameterList(
            create_parameter(width, width) for _ in range(2 * cnn["n_highway"])
        )
        self.highway_biases = ParameterList(create_parameter(width) for _ in self.highways)
        self.projection = create_parameter(width, options["lstm"]["projection_dim"])
        self.projection_bias = create_parameter(options["lstm"]["projection_dim"])

    def get_weights_by_hdf5_name(self) -> dict[str, torch.Tensor]:
        weights: dict[str, torch.Tensor] = {
            "char_embed": self.characters,
            "CNN_proj/W_proj": self.projection,
            "CNN_proj/b_proj": self.projection_bias,
        }
        for index in range(len(self.filters)):
            weights[f"CNN/W_cnn_{index}"] = self.filters[index]
            weights[f"CNN/b_cnn_{index}"] = self.filter_biases[index]
        for index in range(len(self.highways)):
            layer, part = f"CNN_high_{index // 2}", ("transform", "carry")[index % 2]
            weights[f"{layer}/W_{part}"] = self.highways[index]
            weights[f"{layer}/b_{part}"] = self.highway_biases[index]
        return weights

    def forward(self, words: torch.Tensor) -> torch.Tensor:
        lengths, order = (words != _PADDING_ID).sum(1).sort()
        group_size = _GPU_GROUP_SIZE if words.is_cuda else _CPU_GROUP_SIZE
        groups = zip(words[order].split(group_size), lengths.cpu().split(group_size), strict=True)
        features = torch.cat(
            [self._apply_convolutions(group, int(sizes[-1])) for group, sizes in groups]
        )
        for index in range(0, len(self.highways), 2):
            transformed = torch.addmm(self.highway_biases[index], features, self.highways[index])
            gate = torch.addmm(self.highway_biases[index + 1], features, self.highways[index + 1])
            features = torch.lerp(features, transformed.relu(), gate.sigmoid())
        return torch.addmm(self.projection_bias, features, self.projection)[order.argsort()]

    def _apply_convolutions(self, words: torch.Tensor, max_length: int) -> torch.Tensor:
        # Shape: (words, 50, character dim)
        characters = torch.nn.functional.embedding(words - 1, self.characters)
        features = []
        for weight, bias in zip(self.filters, self.filter_biases, strict=True):
            width = weight.size(1)
            # All padding-only windows are equal, so the maximum needs only one of them.
            windows = characters[:, : max_length + width].unfold(1, width, 1).mT.flatten(2)
            max_activations = (windows @ weight.flatten(0, 2)).amax(1)
            features.append(self._activation(max_activations + bias.to(max_activations.dtype)))
        return torch.cat(features, 1)
