// The first stage of the default model: MiniLM-L6, distilled from the teacher.
// `make default-model` runs it.
local parts = import 'parts.libsonnet';
(import 'teacher.jsonnet')
+ {
  train_data_path: 'runs/default_model/student.parquet',
  validation_data_path: 'runs/default_model/validation.parquet',
  model+: {
    model_name: 'sentence-transformers/all-MiniLM-L6-v2',
    frozen_share: 0,
    language: 'en',
    intensity_curve: [0.45, -0.5],
  },
  trainer+: { callbacks+: [{ type: 'calibrate' }] },
}
+ parts.fine_tuning(rate=2e-4, batch_size=48, epochs=2)
// The rate decays over three epochs; student_refinement.jsonnet replaces the third.
+ { trainer+: { learning_rate_scheduler+: { num_epochs: 3 } } }
+ { trainer+: { optimizer+: { parameter_groups: [[['classifier\\.', 'pooler\\.'], { lr: 1e-3 }]] } } }
