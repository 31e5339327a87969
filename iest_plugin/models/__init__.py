"""The word-level classifier and intensity model, the sequence classifier, and ensembles."""
