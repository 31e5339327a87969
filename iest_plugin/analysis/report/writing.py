"""The implementation of `allennlp report`."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from iest_plugin.analysis.model_evaluation import read_model_gold
from iest_plugin.analysis.pages import check_page_outputs, get_json_path
from iest_plugin.analysis.report import classifier, intensity
from iest_plugin.analysis.report.evaluation import NamedModel, evaluate_models
from iest_plugin.analysis.report.page import render_report
from iest_plugin.analysis.report.slices import select_disagreements
from iest_plugin.analysis.scoring.gold import Gold, GoldOptions, MissingGoldError
from iest_plugin.common.atomic import write_atomically
from iest_plugin.common.errors import InputError, PathLike
from iest_plugin.formats.tables import ReadOptions
from iest_plugin.modules.feature_cache import enable_feature_cache
from iest_plugin.predictors.base import BasePredictor
from iest_plugin.predictors.loading import load
from iest_plugin.pretrained.sources import DEFAULT, ZERO_SHOT

type ModelSource = PathLike | Sequence[PathLike]

# Every report's JSON starts with this, which distinguishes it from other JSON files.
_JSON_PREFIX = b'{"task": '
_ID_NAMES = ("id", "id_str", "tweet_id", "post_id", "status_id", "comment_id")
_SECTION_BUILDERS = {
    "classification": classifier.build_single_label_sections,
    "multi_label": classifier.build_multi_label_sections,
    "intensity": intensity.build_intensity_sections,
}


@dataclass(frozen=True)
class ReportOptions:
    """The keyword arguments of `write_report` and `report_figures`; see `allennlp report -h`."""

    gold_column: str | None = None
    label_map: Mapping[str, str] | None = None
    label_separator: str | None = None
    by: str | Sequence[str] = ()
    language_check: bool = True
    read_options: ReadOptions = field(default_factory=ReadOptions)


def write_report(
    archive: ModelSource | None,
    data: PathLike,
    output: PathLike = "report.html",
    device: str | None = None,
    batch_size: int | None = None,
    *,
    precision: str | None = None,
    against: ModelSource | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Write the page to `output` and its data beside it as JSON, and return that data.

    `archive` and `against` are anything that `load` takes. An `archive` of None is `zero-shot` for
    a file in the IEST layout, and `default` otherwise. `options` are those of `ReportOptions`.
    """
    if os.fspath(data).endswith(".tar.gz") or Path(data, "config.json").is_file():
        raise InputError(f"{data} is not a labelled file; give the model and then the data")
    report_options = ReportOptions(**options)
    check_page_outputs(output, _JSON_PREFIX, data, *_list_sources(archive), *_list_sources(against))

    def load_model(source: ModelSource) -> NamedModel:
        return NamedModel(
            _format_name(source), load(source, device, batch_size, precision=precision)
        )

    with ExitStack() as stack:
        page_path = stack.enter_context(write_atomically(output))
        json_path = stack.enter_context(write_atomically(get_json_path(output)))
        # An unwritable directory must fail before the model runs.
        page_path.touch()
        stack.enter_context(_suggest_trends())
        model = load_model(archive) if archive else None
        gold = _read_data(data, model and model.predictor, report_options, stack)
        models = [model or load_model(ZERO_SHOT if gold.format == "iest" else DEFAULT)]
        if against:
            name, predictor = load_model(against)
            models.append(NamedModel(name + " (second)" * (name == models[0].name), predictor))
        report = _build_report(models, gold, report_options)
        report["data"] = ", ".join(Path(part).name for part in os.fspath(data).split(","))
        json_path.write_text(json.dumps(report, allow_nan=False) + "\n", "ascii")
        page_path.write_text(render_report(report), "utf-8", errors="replace")
    return report


def report_figures(
    predictor: BasePredictor,
    data: PathLike,
    *,
    against: BasePredictor | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Return the data of a report on `predictor`. `options` are those of `ReportOptions`."""
    report_options = ReportOptions(**options)
    models = [NamedModel("the model", predictor)]
    if against is not None:
        models.append(NamedModel("the second model", against))
    with ExitStack() as stack, _suggest_trends():
        gold = _read_data(data, predictor, report_options, stack)
        return _build_report(models, gold, report_options)


@contextmanager
def _suggest_trends() -> Iterator[None]:
    try:
        yield
    except MissingGoldError as error:
        raise MissingGoldError(
            f"{error}. A report compares a model with gold labels; to summarise the emotions in a "
            "file that has none, use `allennlp trends`"
        ) from None


def _read_data(
    data: PathLike, predictor: BasePredictor | None, options: ReportOptions, stack: ExitStack
) -> Gold:
    gold_options = GoldOptions(
        options.gold_column,
        options.label_map or {},
        options.label_separator,
        options.read_options,
        [options.by] if isinstance(options.by, str) else options.by,
        _ID_NAMES,
    )
    # `getattr` would make the int8 predictor load its torch model. Other plugins' readers have no
    # column settings.
    reader = vars(predictor).get("reader") if predictor else None
    reader = reader if hasattr(reader, "get_column_settings") else None
    return read_model_gold(data, reader, gold_options, stack)


def _build_report(models: list[NamedModel], gold: Gold, options: ReportOptions) -> dict[str, Any]:
    names = [model.name for model in models]
    with enable_feature_cache():
        evaluation = evaluate_models(models, gold, options.language_check)
        comparison = evaluation.comparison
        build_sections = _SECTION_BUILDERS[comparison.scorer.task]
        sections = build_sections(evaluation, select_disagreements(evaluation, names))
    return {
        "task": comparison.scorer.task,
        "model": names[0],
        "against_model": names[1] if len(names) > 1 else None,
        "metric_titles": comparison.scorer.metric_titles,
        "scores": comparison.score(),
        "skipped": evaluation.skip_counts,
        "notes": comparison.notes,
        **sections,
    }


def _list_sources(source: ModelSource | None) -> list[PathLike]:
    if source is None:
        return []
    return [source] if isinstance(source, str | os.PathLike) else list(source)


def _format_name(source: ModelSource) -> str:
    """A page is shared with others, so it shows only the last two components of a path."""
    return " + ".join("/".join(Path(item).parts[-2:]).lstrip("/") for item in _list_sources(source))
