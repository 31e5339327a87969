"""Emotion shares over time and by group, with their spikes. docs/trends.md is the manual."""

from iest_plugin.analysis.trends.api import compute_trends, write_trends

__all__ = ["compute_trends", "write_trends"]
