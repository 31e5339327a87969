"""`allennlp ensemble`: average archives, or the subset that scores best on development data."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import NamedTuple

from iest_plugin.analysis.model_evaluation import decode_scores, prepare_model_gold, read_model_gold
from iest_plugin.analysis.scoring.comparison import Comparison, compare_records
from iest_plugin.analysis.scoring.gold import GoldOptions
from iest_plugin.analysis.subsets import Subset, find_best_subsets
from iest_plugin.common.atomic import check_not_input
from iest_plugin.common.errors import PathLike
from iest_plugin.models.ensemble_archive import Members, open_members
from iest_plugin.modules.feature_cache import enable_feature_cache
from iest_plugin.predictors.devices import Device, choose_device
from iest_plugin.predictors.engine import Engine
from iest_plugin.pretrained.sources import resolve_model_source

_MODEL_NAME = "the ensemble"


class Selection(NamedTuple):
    metric: str
    by_size: list[Subset]
    # How the gold labels were read and matched.
    notes: Sequence[str] = ()

    @property
    def best(self) -> Subset:
        """A tie goes to the smallest subset, which runs fastest."""
        return max(self.by_size, key=lambda subset: subset.score)


def build_ensemble(
    archives: Sequence[PathLike],
    output: PathLike,
    select: PathLike | None = None,
    device: Device = None,
    gold_options: GoldOptions | None = None,
) -> Selection | None:
    """`select` is a labelled file in any form that `report` reads, with `gold_options`."""
    check_not_input(output, *archives, *([select] if select else []))
    with ExitStack() as stack:
        paths = [stack.enter_context(resolve_model_source(source)) for source in archives]
        members = stack.enter_context(open_members(paths))
        if select is None:
            members.save(output)
            return None
        selection = _select_members(members, select, device, gold_options or GoldOptions(), stack)
        Members(members[index] for index in selection.best.members).save(output)
        return selection


def _select_members(
    members: Members, data: PathLike, device: Device, options: GoldOptions, stack: ExitStack
) -> Selection:
    reader = members.build_reader()
    engine = Engine(members.build_ensemble().to(choose_device(device)), reader)
    gold, texts = prepare_model_gold(
        read_model_gold(data, reader, options, stack), {_MODEL_NAME: engine.task}
    )
    with enable_feature_cache():
        by_member = engine.run(texts).by_member
    assert by_member is not None
    # Shape: (members, rows, labels)
    member_scores = by_member.swapaxes(0, 1).copy()
    member_tasks = [opened.member.model.task for opened in members]

    def compare_subset(indices: Sequence[int]) -> Comparison:
        # A subset's thresholds are the mean of its own members' thresholds.
        tasks = [member_tasks[index] for index in indices]
        scores = member_scores[list(indices)].mean(0)
        predictions = decode_scores(_MODEL_NAME, tasks[0].merge(tasks), scores)
        return compare_records(gold, [predictions.records], use_system_names=True)

    def score_subset(indices: Sequence[int]) -> float:
        comparison = compare_subset(indices)
        scorer = comparison.scorer
        return scorer.compute_metrics(comparison.predictions[0])[scorer.main_metric]

    comparison = compare_subset(range(len(members)))
    by_size = find_best_subsets(len(members), score_subset)
    return Selection(comparison.scorer.main_metric, by_size, comparison.notes)
