"""Scores a file of predictions against a file of gold labels. It does not import AllenNLP."""

from iest_plugin.analysis.scoring.files import score_files

__all__ = ["score_files"]
