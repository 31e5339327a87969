import torch
from allennlp.models.archival import load_archive
from allennlp.modules import TokenEmbedder
from allennlp.nn.util import masked_mean

from iest_plugin.common.assets import is_restoring
from iest_plugin.common.errors import InputError
from iest_plugin.common.hub import DEFAULT_ENCODER
from iest_plugin.modules.transformer.network import TransformerNetwork


@TokenEmbedder.register("transformer_encoder")
class TransformerEncoder(TokenEmbedder):
    """The last layer of any Hugging Face encoder. Registered as `transformer_encoder`.

    It takes the input of the indexer `transformer_pieces`, and averages the subwords of each slot.

    # Parameters

    model_name : The encoder's name or directory; the same as the indexer's.
    requires_grad : Fine-tune the encoder. Otherwise its features are cached.
    join_trigger : Concatenate the trigger's vector to every word's; the mean vector if the text has
        no trigger. A BiLSTM cannot learn to locate the trigger from a few hundred tweets.
    start_from : An archive of a model with the same encoder, from which to initialise it.
    frozen_share : The fraction of a BERT-style encoder's layers, from the bottom, that stays frozen
        in fine-tuning, together with the embeddings.
    sample_gradients : On a CPU without bf16, estimate each weight's gradient from a sample of the
        subwords, without bias.
    dropout : Replaces the encoder's dropout rates.
    """

    def __init__(
        self,
        model_name: str = DEFAULT_ENCODER,
        requires_grad: bool = False,
        join_trigger: bool = False,
        start_from: str | None = None,
        serialization_dir: str | None = None,
        frozen_share: float = 0.0,
        sample_gradients: bool = False,
        dropout: float | None = None,
    ) -> None:
        super().__init__()
        self.network = TransformerNetwork(
            model_name,
            not requires_grad,
            serialization_dir,
            frozen_share,
            sample_gradients,
            dropout,
        )
        self._join_trigger = join_trigger
        if start_from and not is_restoring():
            self._load_encoder_weights(start_from, model_name)

    def _load_encoder_weights(self, archive: str, model_name: str) -> None:
        modules = load_archive(archive).model.modules()
        networks = [module for module in modules if isinstance(module, TransformerNetwork)]
        try:
            (network,) = networks
            self.network.load_state_dict(network.state_dict())
        except (ValueError, RuntimeError):
            raise InputError(
                f"cannot start from {archive}: expected one encoder with the shape of {model_name}"
            ) from None

    def get_output_dim(self) -> int:
        return self.network.output_dim * (2 if self._join_trigger else 1)

    def forward(
        self,
        subword_ids: torch.Tensor,
        subword_mask: torch.Tensor,
        subword_slots: torch.Tensor,
        mask: torch.Tensor,
        triggers: torch.Tensor,
        **flags: torch.Tensor,
    ) -> torch.Tensor:
        output_mask = subword_slots > 0
        first_slots = torch.arange(len(mask), device=mask.device)[:, None] * mask.size(1)
        slots = (first_slots + subword_slots - 1)[output_mask]
        # Unlike `bincount`, this does not wait for a GPU.
        subword_counts = (
            slots.new_zeros(mask.numel()).index_add_(0, slots, torch.ones_like(slots)).clamp(min=1)
        )
        # Shape: (output subwords, dim)
        states = self.network(subword_ids, subword_mask, output_mask)
        sums = states.new_zeros(mask.numel(), states.size(1)).index_add_(0, slots, states)
        # Shape: (batch, slots, dim)
        vectors = (sums / subword_counts[:, None]).view(*mask.shape, -1)
        if not self._join_trigger:
            return vectors
        trigger_mask = torch.where(triggers.any(1, keepdim=True), triggers, mask)
        trigger = masked_mean(vectors, trigger_mask[..., None], 1, keepdim=True)
        return torch.cat([vectors, trigger.expand_as(vectors)], 2)
