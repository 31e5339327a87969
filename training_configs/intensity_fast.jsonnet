// intensity.jsonnet for a CPU: the lower third of the encoder stays frozen, for three epochs.
local parts = import 'parts.libsonnet';
(import 'intensity.jsonnet')
+ parts.encoder_options({ frozen_share: 0.34, sample_gradients: true, dropout: 0 })
+ parts.fine_tuning(rate=4e-5, batch_size=16, epochs=3)
// The output layer is not pretrained, so it needs a higher rate than the encoder.
+ { trainer+: { optimizer+: { parameter_groups: [[['^output\\.'], { lr: 3e-4 }]] } } }
