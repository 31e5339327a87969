// IIIDYT with a frozen transformer instead of ELMo.
local encoder = 'FacebookAI/roberta-base';
local hidden_size = 256;

local parts = import 'parts.libsonnet';
(import 'iiidyt.jsonnet') + parts.transformer(encoder) + parts.hidden_size(hidden_size) + {
  model+: { embedding_dropout: 0.1 },
  trainer+: { num_epochs: 4 },
}
