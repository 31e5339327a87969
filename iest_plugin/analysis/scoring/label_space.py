"""One set of label names for gold labels and predictions that spell them differently."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from iest_plugin.analysis.scoring.label_lists import create_label_limit_error
from iest_plugin.analysis.scoring.records import Records
from iest_plugin.formats.examples import NEUTRAL, get_label_key, match_labels
from iest_plugin.formats.label_sets import MAX_LABELS
from iest_plugin.formats.tables.columns import format_names


class LabelSpace(NamedTuple):
    # The common names, in order of first occurrence.
    labels: list[str]
    # For each source, its own labels mapped to the common names.
    mappings: list[dict[str, str]]


def list_labels(records: Records) -> list[str]:
    """Return the labels that `records` declares or contains."""
    distinct = [] if records.values is None else records.values.unique()
    if len(distinct) > 10 * MAX_LABELS:
        raise create_label_limit_error(f"{len(distinct):,}")
    values = [value.as_py() for value in distinct]
    # A multi-label model returns `neutral` whether or not it has an output of that name.
    implicit = [NEUTRAL] if records.indicators and records.values is not None else []
    names = [*records.declared_labels, *records.indicators, *values, *implicit]
    return list(filter(None, dict.fromkeys(names)))


def build_label_space(
    sources: Sequence[Sequence[str]],
    label_map: Mapping[str, str],
    reference_index: int,
    notes: list[str],
) -> LabelSpace:
    """Apply `label_map` to each source, then match spellings and synonyms between the sources.

    A common label has the spelling of `sources[reference_index]`, if that source has it.
    """
    new_names = {get_label_key(old): new for old, new in label_map.items()}
    by_key: dict[str, str] = {}
    mappings: list[dict[str, str]] = [{} for _ in sources]
    synonyms = {}
    for index in sorted(range(len(sources)), key=lambda index: index != reference_index):
        renamed = {label: new_names.get(get_label_key(label), label) for label in sources[index]}
        matches = match_labels(renamed.values(), by_key.values())
        for label, name in renamed.items():
            match = matches.get(name, name)
            mappings[index][label] = by_key.setdefault(get_label_key(match), match)
            if get_label_key(match) != get_label_key(name):
                synonyms[name] = match
    if len(by_key) > MAX_LABELS:
        raise create_label_limit_error(f"{len(by_key):,}")
    if synonyms:
        pairs = ", ".join(f"{name!r} = {match!r}" for name, match in synonyms.items())
        notes.append(f"Matched as synonyms: {pairs}.")
    source_keys = {get_label_key(label) for source in sources for label in source}
    if unused := [old for old in label_map if get_label_key(old) not in source_keys]:
        notes.append(f"--label-map names labels that neither side has: {format_names(unused)}.")
    return LabelSpace(list(by_key.values()), mappings)
