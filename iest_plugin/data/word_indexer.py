from allennlp.data import TokenIndexer, Vocabulary
from allennlp.data.token_indexers import SingleIdTokenIndexer
from allennlp.data.token_indexers.token_indexer import IndexedTokenList

from iest_plugin.data.words_field import StringIndexer


@TokenIndexer.register("word_ids")
class WordIndexer(StringIndexer, SingleIdTokenIndexer):
    """The input of `word_vectors`. Registered as `word_ids`.

    Like `single_id`, but an out-of-vocabulary word is looked up again in lower case.
    """

    def __init__(self, namespace: str = "tokens") -> None:
        super().__init__(namespace)

    def words_to_indices(self, words: list[str], vocabulary: Vocabulary) -> IndexedTokenList:
        word_ids = vocabulary.get_token_to_index_vocabulary(self.namespace)
        oov_id = word_ids[vocabulary._oov_token]
        return {
            "tokens": [word_ids.get(word) or word_ids.get(word.lower()) or oov_id for word in words]
        }
