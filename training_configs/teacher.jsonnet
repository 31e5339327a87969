// The teacher of the default model. `make default-model` writes its tables and runs it.
local parts = import 'parts.libsonnet';
{
  train_data_path: 'runs/default_model/teacher.parquet',
  validation_data_path: null,
  dataset_reader: {
    type: 'table',
    label_columns: ['anger', 'disgust', 'fear', 'joy', 'neutral', 'sad', 'surprise'],
    token_indexers: {},
  },
  model: {
    type: 'sequence_classifier',
    model_name: 'FacebookAI/roberta-base',
    task: 'multi_label',
    dropout: 0,
    frozen_share: 0.25,
    sample_gradients: true,
  },
  trainer: { validation_metric: '-loss', callbacks: [{ type: 'keep_last_epoch' }] },
}
+ parts.fine_tuning(rate=5e-5, batch_size=32, epochs=1)
+ { trainer+: { optimizer+: { parameter_groups: [[['classifier\\.'], { lr: 3e-4 }]] } } }
