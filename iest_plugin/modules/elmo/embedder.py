import json
import logging
import shutil

import torch
from allennlp.common.checks import ConfigurationError
from allennlp.common.file_utils import cached_path
from allennlp.modules import TokenEmbedder
from allennlp.modules.scalar_mix import ScalarMix

from iest_plugin.common.assets import get_or_create_asset, is_restoring
from iest_plugin.common.errors import InputError
from iest_plugin.modules.elmo.network import ElmoNetwork

logger = logging.getLogger(__name__)

_MODEL_NAME = "2x4096_512_2048cnn_2xhighway"
_OFFICIAL_URL_PREFIX = (
    f"https://allennlp.s3.amazonaws.com/models/elmo/{_MODEL_NAME}/elmo_{_MODEL_NAME}"
)


@TokenEmbedder.register("fast_elmo")
class FastElmo(TokenEmbedder):
    """ELMo, with no result depending on earlier batches. Registered as `fast_elmo`.

    It takes the input of `fast_elmo_characters` or `elmo_characters`, and applies no dropout.
    Shape: (batch, tokens, 50) -> (batch, tokens, 2 * projection_dim)

    # Parameters

    options_file, weight_file : Paths or URLs of the official JSON and HDF5 files.
    requires_grad : Fine-tune the language model. Otherwise its features are cached.
    scalar_mix_parameters : One logit for each layer; by default they are equal.
    learn_mix : Learn the mix, initialised with those logits. The cache then holds every layer.
    warm_up : Start every text from the final state of one fixed sentence, not from zero.
    """

    def __init__(
        self,
        options_file: str = f"{_OFFICIAL_URL_PREFIX}_options.json",
        weight_file: str = f"{_OFFICIAL_URL_PREFIX}_weights.hdf5",
        requires_grad: bool = False,
        scalar_mix_parameters: list[float] | None = None,
        learn_mix: bool = False,
        warm_up: bool = True,
        serialization_dir: str | None = None,
    ) -> None:
        super().__init__()
        with get_or_create_asset(
            serialization_dir,
            "elmo",
            options_file,
            lambda directory: shutil.copyfile(
                _fetch_file(options_file), directory / "options.json"
            ),
        ) as directory:
            try:
                options = json.loads((directory / "options.json").read_bytes())
                self._layer_count: int = options["lstm"]["n_layers"] + 1
                self._output_dim: int = 2 * options["lstm"]["projection_dim"]
            except (ValueError, KeyError, TypeError) as error:
                raise InputError(f"{options_file} is not an ELMo options file: {error}") from error
        logits = scalar_mix_parameters or [0.0] * self._layer_count
        if len(logits) != self._layer_count:
            raise ConfigurationError(
                f"scalar_mix_parameters has {len(logits)} numbers; expected {self._layer_count}"
            )
        self.mix = ScalarMix(len(logits), initial_scalar_parameters=logits) if learn_mix else None
        weights = None if learn_mix else torch.tensor(logits).float().softmax(0).tolist()
        self.network = ElmoNetwork(options, not requires_grad, weights)
        if not is_restoring():
            self.network.read_weights(_fetch_file(weight_file))
            if warm_up:
                self.network.warm_up()

    def get_output_dim(self) -> int:
        return self._output_dim

    def forward(self, elmo_tokens: torch.Tensor) -> torch.Tensor:
        outputs = torch.zeros(*elmo_tokens.shape[:2], self._output_dim, device=elmo_tokens.device)
        if elmo_tokens.numel() == 0 or not (mask := elmo_tokens[..., 0] > 0).any():
            return outputs
        token_indices = mask.nonzero(as_tuple=True)
        # Shape: (tokens, output dim), or every layer's concatenated
        features = self.network(elmo_tokens, mask, mask)
        if self.mix is not None:
            features = self.mix(features.chunk(self._layer_count, 1))
        return outputs.index_put_(token_indices, features)


def _fetch_file(source: str) -> str:
    if "://" in source:
        logger.warning("Fetching %s, unless it is cached; the official weights are 375 MB.", source)
    try:
        return str(cached_path(source))
    except Exception as error:  # each scheme's client raises its own exception type
        raise InputError(
            f"cannot get {source} ({type(error).__name__}); download ELMo's two files and set "
            "options_file and weight_file to their paths"
        ) from error
