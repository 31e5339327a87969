from allennlp.common import JsonDict
from allennlp.data import DatasetReader, Instance
from allennlp.models import Model
from allennlp.predictors import Predictor

from iest_plugin.data.batches import make_instances
from iest_plugin.models.foreign import adapt_model
from iest_plugin.predictors.base import BasePredictor
from iest_plugin.predictors.engine import Engine
from iest_plugin.predictors.inputs import get_record_text
from iest_plugin.tasks import TASKS

_TARGET_FIELDS = {name for task in TASKS.values() for name in task.target_fields}


@Predictor.register("emotion")
class EmotionPredictor(BasePredictor, Predictor):
    """The predictor of any AllenNLP model that scores a text. Registered as `emotion`.

    # Parameters

    batch_size : The maximum number of texts in a batch. The default depends on the device.
    explain : Add each token's contribution to every result.
    precision : `auto`, `fp32`, `bf16` or `int8`. None reads IEST_PRECISION at each call.
    """

    _engine: Engine

    def __init__(
        self,
        model: Model,
        dataset_reader: DatasetReader,
        frozen: bool = True,
        batch_size: int | None = None,
        explain: bool = False,
        precision: str | None = None,
    ) -> None:
        Predictor.__init__(self, model, dataset_reader, frozen)
        self.model = adapt_model(model)
        self.reader = dataset_reader
        engine = Engine(self.model, dataset_reader, batch_size, precision)
        BasePredictor.__init__(self, engine, explain)

    def predict_instance(self, instance: Instance) -> JsonDict:
        return self.predict_batch_instance([instance])[0]

    def predict_batch_instance(self, instances: list[Instance]) -> list[JsonDict]:
        unlabelled = []
        for instance in instances:
            self.reader.apply_token_indexers(instance)
            input_names = instance.keys() - _TARGET_FIELDS
            unlabelled.append(Instance({name: instance[name] for name in input_names}))
        return self._decode_outputs(self._engine.run_instances(unlabelled)) if instances else []

    def _json_to_instance(self, json_dict: JsonDict) -> Instance:
        return make_instances(self.reader, [get_record_text(json_dict) or ""])[0]
