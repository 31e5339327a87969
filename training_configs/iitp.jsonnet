// IITP (Akhtar et al., EmoInt 2017): a BiLSTM, then for each emotion an SVR on its top layer and on
// the lexicon features that a particle swarm selects. See docs/iitp.md.
local vectors = 'en_core_web_lg';  // a spaCy pipeline, or a GloVe text or zip file as in the paper
local lexicon_directory = 'data/lexicons';
local dropout = 0.4;
local epochs = 10;  // the paper has 50, but the holdout score plateaus at 10

local parts = import 'parts.libsonnet';
{
  // The task allowed training on the dev set. iitp_dev.jsonnet validates on it instead.
  train_data_path: 'data/emoint/*.train.txt,data/emoint/*.dev.gold.txt',
  validation_data_path: null,
  dataset_reader: { type: 'emoint', tokenizer: { type: 'normalized_tweet' }, keep_text: true },
  model: {
    type: 'emotion_intensity',
    per_emotion: false,  // iitp_per_emotion.jsonnet has the paper's four networks
    embedding_dropout: dropout,
    seq2seq_encoder: { type: 'packed_bilstm', hidden_size: 100 },
    seq2vec_encoder: { type: 'max_pool' },
    pooled_dropout: dropout,
    feedforward: { num_layers: 2, hidden_dims: [100, 50], activations: 'tanh', dropout: dropout },
    svr: {
      lexicons: { folder: lexicon_directory, without: [] },
      swarm: { particles: 12, steps: 10, inertia: 1.0, cognitive: 2.0, social: 2.0, seed: 0 },
      folds: 3,
      cost: 1.5,
      epsilon: 0.25,
      gamma: 0.1,
      vector_weight: 0.03,
    },
  },
  data_loader: { batch_sampler: { type: 'tweet_batches', batch_size: 32 }, collate_fn: 'tweet_collator' },
  trainer: {
    num_epochs: epochs,
    optimizer: { type: 'fused_adam', lr: 0.001 },
    validation_metric: '+pearson',
    callbacks: [{ type: 'fit_svr' }],
    checkpointer: { keep_most_recent_by_count: 1 },
    run_confidence_checks: false,
  },
} + parts.word_vectors(vectors)
