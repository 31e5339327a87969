// IIIDYT (Balazs, Marrese-Taylor and Matsuo, IEST 2018), with the paper's settings.
// `iest_slanted_triangular` spreads over the whole run: 23,970 steps on the official file.
local hidden_size = 2048;
local word_and_dense_dropout = 0.5;
local pooled_dropout = 0.1;

{
  train_data_path: 'data/iest/train-v3.csv',
  validation_data_path: 'data/iest/trial-v3.csv',
  dataset_reader: {
    type: 'iest',
    tokenizer: { type: 'tweet' },
    token_indexers: { tokens: { type: 'fast_elmo_characters' } },
    // Held out of the training file only when validation_data_path is null.
    holdout: 0.035,
  },
  model: {
    type: 'emotion_classifier',
    // Add options_file and weight_file to use ELMo files of your own.
    text_field_embedder: { token_embedders: { tokens: { type: 'fast_elmo' } } },
    embedding_dropout: word_and_dense_dropout,
    seq2seq_encoder: { type: 'packed_bilstm', hidden_size: hidden_size },
    seq2vec_encoder: { type: 'max_pool' },
    pooled_dropout: pooled_dropout,
    feedforward: { num_layers: 1, hidden_dims: 512, activations: 'relu', dropout: word_and_dense_dropout },
  },
  data_loader: {
    // With group_by_length false, batches are sampled randomly, as in the paper.
    batch_sampler: { type: 'tweet_batches', batch_size: 64, group_by_length: true },
    collate_fn: 'tweet_collator',
  },
  trainer: {
    num_epochs: 10,
    optimizer: { type: 'fused_adam', lr: 0.001 },
    learning_rate_scheduler: { type: 'iest_slanted_triangular', cut_frac: 0.1, ratio: 32 },
    validation_metric: '+accuracy',
    callbacks: [{ type: 'calibrate' }],
    checkpointer: { keep_most_recent_by_count: 1 },
    run_confidence_checks: false,
  },
}
