"""The plot of each study. An error bar is one standard deviation."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from iest_plugin.analysis.ensembling import Selection
from iest_plugin.analysis.studies.runs import METRICS
from iest_plugin.analysis.studies.tables import Row
from iest_plugin.analysis.studies.variants import BASE
from iest_plugin.common.atomic import write_atomically


def plot_ensemble_sizes(selection: Selection, path: Path) -> None:
    sizes = range(1, len(selection.by_size) + 1)
    with _open_axes(path, "Score against ensemble size") as axes:
        for size, subset in zip(sizes, selection.by_size, strict=True):
            label = "every subset" if size == 1 else None
            axes.plot(
                [size] * len(subset.candidate_scores),
                subset.candidate_scores,
                ".",
                color="0.7",
                label=label,
            )
        axes.plot(sizes, [subset.score for subset in selection.by_size], "o-", label="best")
        axes.set(xlabel="members", ylabel=f"validation {selection.metric}", xticks=sizes)
        axes.legend()


def plot_variants(rows: list[Row], path: Path) -> None:
    """Choose the plot by the columns that identify the variants."""
    if "share" in rows[0]:
        _plot_learning_curve(rows, path)
    elif "pooled_dropout" in rows[0]:
        _plot_dropout_grid(rows, path)
    else:
        _plot_scores(rows, path)


def _plot_scores(rows: list[Row], path: Path) -> None:
    name_column, metric = next(iter(rows[0])), _get_metrics(rows)[0]
    names = [str(row[name_column]) for row in rows]
    scores, deviations = _get_series(rows, metric)
    with _open_axes(path, f"Score by {name_column}", height=1.5 + 0.3 * len(rows)) as axes:
        axes.errorbar(scores, names, xerr=deviations, fmt="o")
        if names[0] == BASE:
            axes.axvline(scores[0], color="0.6", linestyle="--", zorder=0)
        axes.invert_yaxis()
        axes.grid(axis="y", color="0.92")
        axes.set(xlabel=metric)


def _plot_learning_curve(rows: list[Row], path: Path) -> None:
    percentages = [100 * row["share"] for row in rows]
    with _open_axes(path, "Score against training data") as axes:
        for metric in _get_metrics(rows):
            scores, deviations = _get_series(rows, metric)
            axes.errorbar(percentages, scores, yerr=deviations, fmt="o-", label=metric)
        axes.set(xlabel="% of the training data", ylabel="score")
        axes.legend()


def _plot_dropout_grid(rows: list[Row], path: Path) -> None:
    metric = _get_metrics(rows)[0]
    rates = sorted({row["pooled_dropout"] for row in rows})
    cells = {(row["word_and_dense_dropout"], row["pooled_dropout"]): row[metric] for row in rows}
    grid = [[cells[word, pooled] for pooled in rates] for word in rates]
    with _open_axes(path, f"{metric} by dropout") as axes:
        axes.imshow(grid, cmap="Blues", alpha=0.6)
        for y, scores in enumerate(grid):
            for x, score in enumerate(scores):
                axes.text(x, y, f"{score:.4f}", ha="center", va="center")
        axes.set_xticks(range(len(rates)), rates)
        axes.set_yticks(range(len(rates)), rates)
        axes.set(xlabel="after pooling", ylabel="after the embedder and the dense layer")


def _get_metrics(rows: list[Row]) -> list[str]:
    return [name for name in METRICS if name in rows[0]]


def _get_series(rows: list[Row], metric: str) -> tuple[list[float], list[float]]:
    """Return the means and the standard deviations, which are 0 for a single run."""
    return [row[metric] for row in rows], [row.get(f"{metric}_std", 0.0) for row in rows]


@contextmanager
def _open_axes(path: Path, title: str, height: float = 4.2) -> Iterator[Any]:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6.4, height), dpi=130, layout="constrained")
    axes = figure.subplots()
    axes.set_title(title)
    axes.spines[["top", "right"]].set_visible(False)
    yield axes
    with write_atomically(path) as temporary_path:
        figure.savefig(temporary_path)
