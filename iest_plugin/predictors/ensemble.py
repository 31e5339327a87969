from collections.abc import Sequence
from contextlib import ExitStack

from allennlp.common import JsonDict
from allennlp.predictors import Predictor

from iest_plugin.common.errors import InputError, PathLike
from iest_plugin.models.ensemble_archive import open_members
from iest_plugin.predictors.devices import Device, choose_device
from iest_plugin.predictors.emotion import EmotionPredictor
from iest_plugin.predictors.outputs import Outputs
from iest_plugin.pretrained.sources import resolve_model_source


@Predictor.register("emotion_ensemble")
class EnsemblePredictor(EmotionPredictor):
    """Adds each member's `votes` to a result. Registered as `emotion_ensemble`.

    For a classifier, a vote is a label and `agreement` is the fraction of votes for the result's
    label. For a regressor, a vote is the member's intensities.
    """

    @classmethod
    def from_archives(
        cls,
        archives: Sequence[PathLike],
        device: Device = None,
        batch_size: int | None = None,
        precision: str | None = None,
    ) -> "EnsemblePredictor":
        """Build the ensemble of `archives` in memory, without writing an archive."""
        with ExitStack() as stack:
            paths = [stack.enter_context(resolve_model_source(source)) for source in archives]
            members = stack.enter_context(open_members(paths))
            model, reader = members.build_ensemble(), members.build_reader()
        model.to(choose_device(device))
        return cls(model, reader, batch_size=batch_size, precision=precision)

    def _decode_outputs(self, outputs: Outputs, min_confidence: float = 0.0) -> list[JsonDict]:
        results = super()._decode_outputs(outputs, min_confidence)
        if not results:
            return results
        if outputs.by_member is None:
            raise InputError("the model is not an ensemble; use the predictor `emotion`")
        for result, member_scores in zip(results, outputs.by_member, strict=True):
            result.update(self.task.describe_votes(result, member_scores))
        return results
