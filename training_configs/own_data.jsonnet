// A model for your own table. The labels decide its task: one class, several labels, or a number.
local encoder = 'FacebookAI/roberta-base';

local parts = import 'parts.libsonnet';
local last_epoch = { type: 'keep_last_epoch', min_selection_rows: 2000 };
{
  train_data_path: 'fixtures/posts.csv',  // CSV, TSV, JSON Lines, Parquet or xlsx
  validation_data_path: null,
  dataset_reader: {
    type: 'table',
    text_column: null,  // null finds standard names, such as text and label
    label_column: null,
    label_columns: null,  // multi-label: a 0/1 column for each label
    label_separator: null,  // multi-label: splits a cell such as "joy,sad"
    holdout: 0.1,  // used when validation_data_path is null
    token_indexers: {},  // the model tokenizes the raw text
  },
  model: { type: 'sequence_classifier', model_name: encoder },
  trainer: {
    validation_metric: '+macro_f1',
    callbacks: [{ type: 'balance_classes', strength: 1 }, { type: 'calibrate' }, last_epoch],
  },
  if_multi_label: {
    'model.task': 'multi_label',
    'trainer.validation_metric': '+jaccard',
    'trainer.callbacks': [{ type: 'calibrate' }, last_epoch],
  },
  if_numeric: {
    'model.task': 'regression',
    'trainer.validation_metric': '+pearson',
    'trainer.callbacks': [{ type: 'standardize_scores' }, last_epoch],
  },
}
// A null rate depends on the encoder's size: 3e-5 for RoBERTa-base, 1e-4 for MiniLM-L6.
+ parts.fine_tuning(rate=null, batch_size=16, epochs=4)
+ {
  // An epoch on a small file makes several passes, so that the run has enough steps.
  data_loader+: { batch_sampler+: { min_batches: 100, max_passes: 5 } },
  validation_data_loader: super.data_loader { batch_sampler+: { group_by_length: true } },
}
// The head is not pretrained, so it needs a higher rate than the encoder.
+ { trainer+: { optimizer+: { parameter_groups: [[['classifier\\.'], { lr: 1e-3 }]] } } }
