"""A Hugging Face encoder that does no work on padding."""

from contextlib import nullcontext
from typing import Any

import torch
from allennlp.common.checks import ConfigurationError

from iest_plugin.modules.int8.encoder import supports_int8
from iest_plugin.modules.precision import get_compute_dtype, is_int8_enabled
from iest_plugin.modules.pretrained_network import PretrainedNetwork
from iest_plugin.modules.transformer.bert_layers import (
    BertLayer,
    apply_linear,
    build_bert_layers,
    has_bert_layers,
    run_layers,
)
from iest_plugin.modules.transformer.int8_layers import Int8Layers
from iest_plugin.modules.transformer.loading import load_transformer
from iest_plugin.modules.transformer.sampled_gradient import apply_sampled_linear


class TransformerNetwork(PretrainedNetwork):
    """The parameters are described in `TransformerEncoder`."""

    auto_class = "AutoModel"

    def __init__(
        self,
        model_name: str,
        frozen: bool,
        serialization_dir: str | None,
        frozen_share: float = 0.0,
        sample_gradients: bool = False,
        dropout: float | None = None,
        config_overrides: dict[str, Any] | None = None,
    ) -> None:
        model, settings = load_transformer(
            self.auto_class, model_name, serialization_dir, dropout, config_overrides or {}
        )
        super().__init__(frozen, settings)
        self.model = model.requires_grad_(not frozen)
        self.output_dim: int = self.model.config.hidden_size
        self._sample_gradients = sample_gradients
        # Any other architecture runs through its own forward pass.
        self.is_packed = has_bert_layers(self.model.config)
        if not 0 <= frozen_share < 1:
            raise ConfigurationError(
                f"frozen_share is {frozen_share}; expected 0 <= frozen_share < 1"
            )
        # Not registered as children, because their weights are the model's.
        self._layers = build_bert_layers(self.model) if self.is_packed else []
        self.supports_int8 = self.is_packed and supports_int8(self.model.config.to_dict())
        self._int8_layers = Int8Layers()
        self._frozen_layers: _FrozenLayers | None = None
        frozen_layer_count = int(frozen_share * self.model.config.num_hidden_layers)
        if frozen_layer_count and self.is_packed and not frozen:
            embeddings = self.model.base_model.embeddings
            vars(self)["_frozen_layers"] = _FrozenLayers(
                embeddings, self._layers[:frozen_layer_count], settings
            )
        self.train()

    def train(self, mode: bool = True) -> "TransformerNetwork":
        super().train(mode)
        if not self.frozen:
            self._int8_layers.clear_cache()
        if self._frozen_layers:
            self._frozen_layers.train(mode)
        return self

    def _load_from_state_dict(self, *args: Any, **kwargs: Any) -> None:
        self._int8_layers.clear_cache()
        if self._frozen_layers:
            self._frozen_layers._fingerprint = None
        super()._load_from_state_dict(*args, **kwargs)

    def compute(
        self, ids: torch.Tensor, mask: torch.Tensor, output_mask: torch.Tensor
    ) -> torch.Tensor:
        is_inference = not (torch.is_grad_enabled() or self.model.training)
        if self.supports_int8 and is_inference and is_int8_enabled(ids.device):
            states = self._int8_layers.encode(self.model.base_model, ids, mask)
            return run_layers(self._layers[-1:], states, mask, output_mask)
        return self._encode(ids, mask, output_mask)

    def _fill_padding(self, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        return ids.masked_fill(~mask, getattr(self.model.config, "pad_token_id", None) or 0)

    def _run_model(self, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        """Return the first output of the model's own forward pass."""
        # DeBERTa v1 fills its attention scores with the fp32 minimum, which overflows bf16.
        needs_fp32 = self.model.config.model_type == "deberta"
        with torch.autocast(ids.device.type, enabled=False) if needs_fp32 else nullcontext():
            return self.model(input_ids=self._fill_padding(ids, mask), attention_mask=mask.long())[
                0
            ]

    def _encode(
        self, ids: torch.Tensor, mask: torch.Tensor, output_mask: torch.Tensor
    ) -> torch.Tensor:
        if not self.is_packed:
            return self._run_model(ids, mask)[output_mask]
        ids = self._fill_padding(ids, mask)
        layers = self._layers
        # With bf16 or on a GPU, a matmul costs less than a cache read or gradient sampling.
        is_compute_bound = self.training and not self.frozen and _is_cpu_in_fp32(ids.device)
        if is_compute_bound and self._frozen_layers:
            states, layers = (
                self._frozen_layers(ids, mask, mask),
                layers[len(self._frozen_layers.layers) :],
            )
        else:
            states = self.model.base_model.embeddings(input_ids=ids)[mask]
        linear = (
            apply_sampled_linear if is_compute_bound and self._sample_gradients else apply_linear
        )
        return run_layers(layers, states, mask, output_mask, linear)


class _FrozenLayers(PretrainedNetwork):
    """The embeddings and first layers of an encoder whose upper layers are being fine-tuned."""

    def __init__(self, embeddings: Any, layers: list[BertLayer], settings: dict[str, Any]) -> None:
        super().__init__(True, settings)
        self.embeddings = embeddings
        self.layers: Any = torch.nn.ModuleList(layers)
        self.requires_grad_(False)

    def compute(
        self, ids: torch.Tensor, mask: torch.Tensor, output_mask: torch.Tensor
    ) -> torch.Tensor:
        return run_layers(
            list(self.layers), self.embeddings(input_ids=ids)[mask], mask, output_mask
        )


def _is_cpu_in_fp32(device: torch.device) -> bool:
    return device.type == "cpu" and get_compute_dtype(device) == torch.float32
