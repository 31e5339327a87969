"""int8 inference for BERT-family encoders on a CPU. No module here imports torch."""
