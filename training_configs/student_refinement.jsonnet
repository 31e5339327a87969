// The default model: a short second stage on the exported student. `make default-model` runs it.
(import 'student.jsonnet')
+ {
  train_data_path: 'runs/default_model/refinement.parquet',
  model+: { model_name: 'runs/default_model/student_checkpoint', weight_storage: 'int8' },
  trainer+: {
    num_epochs: 1,
    optimizer+: { lr: 7e-5, parameter_groups: null },
    learning_rate_scheduler+: { num_epochs:: null },
  },
}
