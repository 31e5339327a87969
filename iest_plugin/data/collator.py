"""Pads a batch's texts in one step, without constructing a tensor for each text."""

from allennlp.data import Batch, Instance, TensorDict
from allennlp.data.data_loaders.data_collator import DataCollator

from iest_plugin.data.words_field import StringIndexer


@DataCollator.register("tweet_collator")
class TweetCollator(DataCollator):
    """Returns the same batches as AllenNLP's collator. Registered as `tweet_collator`."""

    def __call__(self, instances: list[Instance]) -> TensorDict:
        indexers = getattr(instances[0].get("tokens"), "token_indexers", None)
        if not indexers or not all(
            isinstance(indexer, StringIndexer) for indexer in indexers.values()
        ):
            return Batch(instances).as_tensor_dict()
        tokens = {}
        for name, indexer in indexers.items():
            texts = [instance["tokens"]._indexed_tokens[name] for instance in instances]
            tokens[name] = {
                key: indexer.pad_lists(key, [text[key] for text in texts]) for key in texts[0]
            }
        if all(len(instance.fields) == 1 for instance in instances):
            return {"tokens": tokens}
        other_fields = Batch([Instance(dict(instance.fields)) for instance in instances])
        for instance in other_fields:
            del instance.fields["tokens"]
        return {"tokens": tokens, **other_fields.as_tensor_dict()}
