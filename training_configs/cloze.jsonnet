// Fine-tunes the zero-shot model: a masked language model prompted for the missing emotion word.
local encoder = 'FacebookAI/roberta-base';
local prompt = 'Yes, I feel';  // added to a text that has no trigger

local parts = import 'parts.libsonnet';
(import 'iiidyt.jsonnet')
+ { model: { type: 'emotion_classifier', head: { type: 'cloze', model_name: encoder, prompt: prompt } } }
+ parts.transformer(encoder, read='trigger', fine_tune=true)
+ { dataset_reader+: { token_indexers+: { tokens+: { prompt: prompt } } } }
+ parts.encoder_options({ sample_gradients: true })
+ parts.fine_tuning(rate=2e-5, batch_size=32, epochs=3)
+ { trainer+: { callbacks+: [{ type: 'keep_last_epoch' }] } }
