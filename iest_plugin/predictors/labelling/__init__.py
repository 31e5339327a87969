"""Adds emotion columns to a table. docs/labelling.md is the manual."""

from iest_plugin.predictors.labelling.frames import label_frame
from iest_plugin.predictors.labelling.job import label_file
from iest_plugin.predictors.labelling.options import ModelOptions
from iest_plugin.predictors.labelling.summary import Summary

__all__ = ["ModelOptions", "Summary", "label_file", "label_frame"]
