// IIIDYT with static word vectors instead of ELMo: small, and fast to train on a CPU.
local vectors = 'en_core_web_lg';  // a spaCy pipeline, or a GloVe text file
local hidden_size = 256;

local parts = import 'parts.libsonnet';
(import 'iiidyt.jsonnet') + parts.word_vectors(vectors) + parts.hidden_size(hidden_size) + {
  model+: { embedding_dropout: 0.3 },
}
