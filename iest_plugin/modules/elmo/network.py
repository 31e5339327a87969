"""ELMo's language model, on packed tokens and from one fixed state."""

from functools import partial
from typing import Any

import torch
from allennlp.data.token_indexers.elmo_indexer import ELMoCharacterMapper

from iest_plugin.common.errors import InputError
from iest_plugin.compat.optional import import_h5py
from iest_plugin.modules.elmo.characters import ElmoCharacterCnn, create_parameter
from iest_plugin.modules.lstm.recurrence import Packing, State, run_lstm
from iest_plugin.modules.precision import get_compute_dtype
from iest_plugin.modules.pretrained_network import PretrainedNetwork

# ELMo was trained on consecutive news sentences, so it expects the final state of a sentence.
WARM_UP_SENTENCE = (
    "The council said on Tuesday that the new bridge would open in the spring , "
    "about a year later than it had planned ."
)


class _Layer(torch.nn.Module):
    """Both directions of one LSTM layer, stacked on the first axis."""

    def __init__(self, dim: int, cells: int) -> None:
        super().__init__()
        self.input = create_parameter(2, dim, 4 * cells)
        self.recurrent = create_parameter(2, dim, 4 * cells)
        self.bias = create_parameter(2, 1, 4 * cells)
        self.projection = create_parameter(2, cells, dim)
        self.register_buffer("first_hidden", torch.zeros(2, 1, dim))
        self.register_buffer("first_cell", torch.zeros(2, 1, cells))


class ElmoNetwork(PretrainedNetwork):
    """Returns each token's layers concatenated or, given `mix`, their sum with those weights."""

    def __init__(self, options: dict[str, Any], frozen: bool, mix: list[float] | None) -> None:
        super().__init__(frozen, {"options": options, "mix": mix})
        lstm = options["lstm"]
        self.cnn = ElmoCharacterCnn(options)
        self.layers: Any = torch.nn.ModuleList(
            _Layer(lstm["projection_dim"], lstm["dim"]) for _ in range(lstm["n_layers"])
        )
        self._clips = lstm["cell_clip"], lstm["proj_clip"]
        self._has_skip_connections = lstm.get("use_skip_connections", False)
        self._mix = mix
        self.requires_grad_(not frozen)

    def compute(
        self, ids: torch.Tensor, mask: torch.Tensor, output_mask: torch.Tensor
    ) -> torch.Tensor:
        boundaries = _encode_characters(["<S>", "</S>"]).to(ids.device)
        words, word_indices = torch.cat([boundaries, ids[mask]]).unique(dim=0, return_inverse=True)
        # Every host synchronization precedes the layers, so the caller continues while they run.
        packing, output_indices = Packing(mask, ids.device), output_mask[mask].nonzero().squeeze(1)
        vectors = self.cnn(words)
        dtype = get_compute_dtype(ids.device)
        # In each direction every text starts with the same boundary token, so that step runs once.
        # The final boundary token is skipped: no token's vector depends on it.
        start_vectors, start_indices = (
            vectors[word_indices[:2]],
            torch.arange(2, device=ids.device)[:, None],
        )
        _, states = self._run_layers(
            start_vectors, start_indices, [1], self._get_initial_states(dtype), dtype
        )
        word_indices = word_indices[2:]
        outputs, _ = self._run_layers(
            vectors, word_indices[packing.order], packing.step_sizes, states, dtype
        )
        # Shapes: (tokens, 2 * dim)
        layers = [vectors[word_indices].repeat(1, 2), *map(packing.unpack, outputs)]
        if self._mix is None:
            return torch.cat(layers, 1)[output_indices]
        weighted = [weight * layer.float() for weight, layer in zip(self._mix, layers, strict=True)]
        return sum(weighted[1:], weighted[0])[output_indices]

    @torch.no_grad()
    def warm_up(self) -> None:
        vectors = self.cnn(_encode_characters(["<S>", *WARM_UP_SENTENCE.split(), "</S>"]))
        packing = Packing(torch.ones(1, len(vectors), dtype=torch.bool), vectors.device)
        zeros = self._get_initial_states(torch.float32)
        _, states = self._run_layers(
            vectors, packing.order, packing.step_sizes, zeros, torch.float32
        )
        for layer, (hidden, cell) in zip(self.layers, states, strict=True):
            layer.first_hidden, layer.first_cell = hidden, cell

    @torch.no_grad()
    def read_weights(self, path: str) -> None:
        h5py = import_h5py()
        try:
            with h5py.File(path, "r") as file:
                for name, weight in self.cnn.get_weights_by_hdf5_name().items():
                    weight.copy_(torch.from_numpy(file[name][...]).view_as(weight))
                for depth, layer in enumerate(self.layers):
                    for direction in range(2):
                        cell = file[f"RNN_{direction}/RNN/MultiRNNCell/Cell{depth}/LSTMCell"]
                        _read_direction(cell, layer, direction)
        except (OSError, KeyError, RuntimeError) as error:
            raise InputError(
                f"{path} is not the ELMo weight file that matches options_file: {error}"
            ) from error

    def _get_initial_states(self, dtype: torch.dtype) -> list[State]:
        return [(layer.first_hidden.to(dtype), layer.first_cell) for layer in self.layers]

    def _run_layers(
        self,
        vectors: torch.Tensor,
        word_indices: torch.Tensor,
        step_sizes: list[int],
        states: list[State],
        dtype: torch.dtype,
    ) -> tuple[list[torch.Tensor], list[State]]:
        """`word_indices`, (2, packed tokens), selects rows of `vectors`."""
        outputs: list[torch.Tensor] = []
        final_states = []
        for layer, state in zip(self.layers, states, strict=True):
            weight, bias = layer.input.to(dtype), layer.bias.to(dtype)
            if outputs:
                compute_input_terms = partial(_compute_input_terms, outputs[-1], weight, bias)
            else:  # the first layer's input has no context, so each distinct word is projected once
                table = torch.baddbmm(bias, vectors.to(dtype).expand(2, -1, -1), weight)
                compute_input_terms = partial(_look_up_input_terms, table, word_indices)
            weights = layer.recurrent.to(dtype), state, layer.projection.to(dtype)
            # A lookup is no faster for many steps, and one step's rows fit the cache.
            stepwise = not outputs and not torch.is_grad_enabled()
            output, state = run_lstm(
                compute_input_terms, step_sizes, *weights, *self._clips, stepwise=stepwise
            )
            outputs.append(
                output + outputs[-1] if outputs and self._has_skip_connections else output
            )
            final_states.append(state)
        return outputs, final_states


def _compute_input_terms(
    states: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor, span: slice
) -> torch.Tensor:
    return torch.baddbmm(bias, states[:, span], weight)


def _look_up_input_terms(
    table: torch.Tensor, word_indices: torch.Tensor, span: slice
) -> torch.Tensor:
    rows = torch.cat([word_indices[0, span], word_indices[1, span] + table.size(1)])
    return table.flatten(0, 1).index_select(0, rows).view(2, -1, table.size(2))


def _encode_characters(words: list[str]) -> torch.Tensor:
    return torch.tensor(list(map(ELMoCharacterMapper().convert_word_to_char_ids, words)))


def _read_direction(cell: Any, layer: Any, direction: int) -> None:
    def reorder_gates(gates: torch.Tensor, forget_bias: float) -> torch.Tensor:
        input_gate, candidate, forget_gate, output_gate = gates.chunk(4, -1)
        return torch.cat([input_gate, forget_gate + forget_bias, candidate, output_gate], -1)

    weights = reorder_gates(torch.from_numpy(cell["W_0"][...]), 0.0)
    layer.input[direction], layer.recurrent[direction] = weights.chunk(2)
    # TensorFlow adds 1 to the forget gate at every step instead of storing it.
    layer.bias[direction, 0] = reorder_gates(torch.from_numpy(cell["B"][...]), 1.0)
    layer.projection[direction] = torch.from_numpy(cell["W_P_0"][...])
