// cloze.jsonnet for a CPU: the lower third of the encoder stays frozen, and the rest has a higher rate.
local parts = import 'parts.libsonnet';
(import 'cloze.jsonnet')
+ parts.encoder_options({ frozen_share: 0.34 })
+ { trainer+: { optimizer+: { lr: 4e-5 } } }
