// cloze.jsonnet on RoBERTa-large, for a GPU.
local encoder = 'FacebookAI/roberta-large';

local parts = import 'parts.libsonnet';
(import 'cloze.jsonnet')
+ parts.encoder_options({ model_name: encoder })
+ {
  dataset_reader+: { token_indexers+: { tokens+: { model_name: encoder } } },
  model+: { head+: { model_name: encoder } },
  trainer+: { num_epochs: 2, optimizer+: { lr: 1e-5 } },
}
