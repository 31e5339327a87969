"""`allennlp study`: cross-validation and the papers' experiments, for any config."""
