// One fine-tuned encoder for all four intensities of EmoInt.
local encoder = 'FacebookAI/roberta-base';
local start_from = null;  // a classifier's archive, such as 'runs/cloze/model.tar.gz'

local parts = import 'parts.libsonnet';
{
  // The task allowed training on the dev set, and a fixed number of epochs needs no validation.
  train_data_path: 'data/emoint/*.train.txt,data/emoint/*.dev.gold.txt',
  validation_data_path: null,
  dataset_reader: { type: 'emoint' },
  model: { type: 'emotion_intensity' },
  trainer: { validation_metric: '+pearson' },
}
+ parts.transformer(encoder, read='text', fine_tune=true)
+ parts.fine_tuning(rate=3e-5, batch_size=16, epochs=4)
+ parts.encoder_options({ start_from: start_from })
