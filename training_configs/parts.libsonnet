// Mixins that configs add to a base, as in `base + parts.word_vectors('glove.txt')`.
{
  embedder(indexer, embedder):: {
    dataset_reader+: { token_indexers: { tokens: indexer } },
    model+: { text_field_embedder: { token_embedders: { tokens: embedder } } },
  },

  // source: a GloVe text file or a spaCy pipeline.
  word_vectors(source):: self.embedder({ type: 'word_ids' }, { type: 'word_vectors', source: source }),

  // read: a vector for each of the 'words', for the 'trigger', or for the whole 'text'.
  transformer(name, read='words', fine_tune=false):: self.embedder(
    { type: 'transformer_pieces', model_name: name, read: read },
    { type: 'transformer_encoder', model_name: name, requires_grad: fine_tune },
  ),

  // options: parameters of `transformer_encoder`.
  encoder_options(options):: {
    model+: { text_field_embedder+: { token_embedders+: { tokens+: options } } },
  },

  // AdamW, with the rate warming up for a tenth of the run and then decaying.
  fine_tuning(rate, batch_size, epochs):: {
    data_loader: {
      // The encoder skips padding, so random batches cost no more than sorted ones.
      batch_sampler: { type: 'tweet_batches', batch_size: batch_size, group_by_length: false },
      collate_fn: 'tweet_collator',
    },
    trainer+: {
      num_epochs: epochs,
      optimizer: { type: 'fused_adam', lr: rate, weight_decay: 0.01 },
      learning_rate_scheduler: { type: 'iest_slanted_triangular', cut_frac: 0.1, ratio: 1000 },
      grad_norm: 1.0,
      checkpointer: { keep_most_recent_by_count: 1, save_every_num_seconds: 600 },
      run_confidence_checks: false,
    },
  },

  hidden_size(size):: { model+: { seq2seq_encoder+: { hidden_size: size } } },

  pos_embeddings(size):: {
    dataset_reader+: { pos_tagger: 'en_core_web_sm' },
    model+: { pos_dim: size },
  },

  sgd(rate):: {
    trainer+: {
      optimizer: { type: 'sgd', lr: rate },
      learning_rate_scheduler: { type: 'infersent', shrink: 5 },
      grad_norm: 5.0,
      callbacks+: [{ type: 'minimum_rate', rate: 1e-5 }],
    },
  },

  // AllenNLP has three seeds, and a new run needs all of them changed.
  seed(number):: { random_seed: number, numpy_seed: number, pytorch_seed: number },
}
