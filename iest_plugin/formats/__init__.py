"""File formats. This package imports neither torch nor AllenNLP."""
