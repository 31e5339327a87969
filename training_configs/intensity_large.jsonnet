// intensity.jsonnet on RoBERTa-large. Its `start_from` takes an archive of cloze_large.
local encoder = 'FacebookAI/roberta-large';

local parts = import 'parts.libsonnet';
(import 'intensity.jsonnet')
+ parts.encoder_options({ model_name: encoder, dropout: 0 })
+ {
  dataset_reader+: { token_indexers+: { tokens+: { model_name: encoder } } },
  trainer+: { optimizer+: { lr: 1.5e-5, parameter_groups: [[['^output\\.'], { lr: 3e-4 }]] } },
}
