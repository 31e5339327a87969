"""One self-contained page of a model's metrics and errors on a labelled file."""

from iest_plugin.analysis.report.writing import report_figures, write_report

__all__ = ["report_figures", "write_report"]
