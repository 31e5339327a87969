"""Trains a study's variants and summarises their scores."""

import statistics
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from allennlp.common import Params

from iest_plugin.analysis.ensembling import Selection, build_ensemble
from iest_plugin.analysis.studies import folds, plots
from iest_plugin.analysis.studies.runs import compute_data_checksum, read_run_data, train_run
from iest_plugin.analysis.studies.tables import Row, write_tables
from iest_plugin.analysis.studies.variants import Config, Variant, build_variants
from iest_plugin.common.atomic import check_not_input
from iest_plugin.common.errors import InputError, PathLike
from iest_plugin.training.config_checks import uses_our_reader
from iest_plugin.training.run_directory import check_replaceable, find_input_paths

# The IIIDYT paper searched the subsets of nine models.
_ENSEMBLE_SEED_COUNT = 9
# For a config that names no validation data.
_DEFAULT_HOLDOUT = 0.1
_ENSEMBLE_FILE = "ensemble.tar.gz"
_EXTRA_OUTPUTS = {
    "seeds": ("members.csv", "members.md", _ENSEMBLE_FILE),
    "folds": (folds.PREDICTIONS_FILE, folds.SUSPECTS_FILE),
}


def run_study(
    study: str,
    config_file: PathLike,
    directory: PathLike,
    seeds: int | None = None,
    overrides: str | dict[str, Any] = "",
    values: Sequence[float] = (),
    fold_count: int | None = None,
) -> list[Row]:
    """Write `STUDY.csv`, `STUDY.md` and `STUDY.png` in `directory`, and return the table's rows."""
    if seeds is None:
        seeds = _ENSEMBLE_SEED_COUNT if study == "seeds" else 1
    if seeds < 1:
        raise InputError(f"the number of seeds is {seeds}; it must be 1 or more")
    root, base = Path(directory), _read_base_config(study, config_file, overrides)
    variants = build_variants(study, base, Path(config_file).parent, values, fold_count)
    runs = {
        variant.name: [root / variant.name / f"seed_{seed}" for seed in range(1, seeds + 1)]
        for variant in variants
    }
    _check_outputs(study, root, runs, list(find_input_paths([config_file, base])))
    if study == "folds":
        _check_fold_count(variants)

    rows, predictions = [], []
    for variant in variants:
        splits = read_run_data(variant.config)
        checksum = compute_data_checksum(splits)
        scores = [
            train_run(variant.config, seed, run, checksum)
            for seed, run in enumerate(runs[variant.name], 1)
        ]
        rows.append({**variant.columns, "seeds": seeds, **_summarize_scores(scores)})
        if study == "folds":
            predictions += folds.predict_fold(len(rows), splits["test"], runs[variant.name])

    plot_path = root / f"{study}.png"
    if study == "seeds":
        write_tables(rows, root / "members")
        selection = _search_subsets(runs[variants[0].name], root / _ENSEMBLE_FILE)
        rows = _build_size_rows(selection)
        plots.plot_ensemble_sizes(selection, plot_path)
    else:
        if study == "folds":
            fold_scores = [{metric: row[metric] for metric in scores[0]} for row in rows]
            rows.append({"fold": "mean", "seeds": seeds, **_summarize_scores(fold_scores)})
            suspect_count = folds.write_predictions(predictions, root)
            print(
                f"{root / folds.PREDICTIONS_FILE} has the out-of-fold predictions. "
                f"{root / folds.SUSPECTS_FILE} has the {suspect_count:,} rows that are most likely "
                "to be mislabelled.",
                file=sys.stderr,
            )
        plots.plot_variants(rows, plot_path)
    write_tables(rows, root / study)
    return rows


def _read_base_config(study: str, config_file: PathLike, overrides: str | dict[str, Any]) -> Config:
    base = Params.from_file(config_file, overrides).as_dict(quiet=True)
    if not uses_our_reader(base):
        has_scored_data = base.get("validation_data_path") or base.get("test_data_path")
        if study in ("folds", "data-size") or not has_scored_data:
            raise InputError(
                f"the {study} study needs a dataset_reader of type table, iest or emoint"
            )
        return base
    has_test_data = study == "folds" or base.get("test_data_path")
    if not base.get("validation_data_path") and (study == "seeds" or not has_test_data):
        reader = base["dataset_reader"]
        reader["holdout"] = reader.get("holdout") or _DEFAULT_HOLDOUT
    return base


def _check_outputs(
    study: str, root: Path, runs: dict[str, list[Path]], input_paths: list[Path]
) -> None:
    """Raise `InputError` before any training if the study would overwrite an input."""
    names = [f"{study}.{suffix}" for suffix in ("csv", "md", "png")]
    for name in (*names, *_EXTRA_OUTPUTS.get(study, ())):
        check_not_input(root / name, *input_paths)
    for variant_runs in runs.values():
        for run in variant_runs:
            check_replaceable(run, input_paths)


def _check_fold_count(variants: list[Variant]) -> None:
    # Empty folds are filled in order, so the last one is empty if any is.
    if not read_run_data(variants[-1].config)["test"]:
        raise InputError(f"--folds is {len(variants)}, but the data has fewer distinct texts")


def _summarize_scores(scores: list[dict[str, float]]) -> Row:
    """Return each metric's mean, and its standard deviation if there are several scores."""
    row = {}
    for metric in scores[0]:
        values = [score[metric] for score in scores if metric in score]
        row[metric] = statistics.fmean(values)
        if len(values) > 1:
            row[f"{metric}_std"] = float(np.std(values, ddof=1))
    return row


def _search_subsets(runs: list[Path], output_path: Path) -> Selection:
    # The saved config names the holdout, if the runs validated on it.
    validation_path = Params.from_file(runs[0] / "config.json")["validation_data_path"]
    selection = build_ensemble([run / "model.tar.gz" for run in runs], output_path, validation_path)
    assert selection is not None
    return selection


def _build_size_rows(selection: Selection) -> list[Row]:
    return [
        {
            "size": len(subset.members),
            "best_seeds": " ".join(str(index + 1) for index in subset.members),
            f"best_validation_{selection.metric}": subset.score,
            "mean_of_subsets": statistics.mean(subset.candidate_scores),
            "subsets": len(subset.candidate_scores),
        }
        for subset in selection.by_size
    ]
