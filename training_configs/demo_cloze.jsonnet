// `make demo`: one pass of cloze.jsonnet over the bundled tweets.
local parts = import 'parts.libsonnet';
(import 'cloze.jsonnet')
// Sampling would save only seconds here.
+ parts.encoder_options({ sample_gradients: false })
+ {
  train_data_path: 'fixtures/iest/train.csv',
  validation_data_path: 'fixtures/iest/trial.csv',
  data_loader+: { batch_sampler+: { batch_size: 16 } },
  trainer+: {
    num_epochs: 1,
    // Training only the top four of twelve layers halves the time.
    no_grad: ['\\.embeddings\\.', '\\.layer\\.[0-7]\\.'],
    optimizer+: { lr: 3e-5 },
    checkpointer: null,
  },
}
