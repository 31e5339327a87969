"""Plain-language sentences about the results in a document."""

from typing import Any

from iest_plugin.analysis.trends.intervals import MIN_RELIABLE_POST_COUNT
from iest_plugin.formats.examples import get_canonical_label
from iest_plugin.tasks import NEUTRAL

_SUMMARIZED_EVENT_COUNT = 4
_QUOTED_KEYWORD_COUNT = 4
# A text with this many copies, and this fraction of all rows, gets its own sentence.
_MIN_VIRAL_COPIES = 10
_MIN_VIRAL_FRACTION = 0.01
_MIN_NOTED_SKIPPED_FRACTION = 0.1
_SKIP_REASONS = {
    "no_text": "with no text",
    "no_words": "with no words",
    "not_english": "not in English",
    "low_confidence": "under the minimum confidence",
    "no_result": "with no result",
}


def get_display_name(label: str) -> str:
    """Return `label` as a noun."""
    return "sadness" if label == "sad" else label


def format_value(value: float, measure: str) -> str:
    if measure == "intensity":
        return f"{value:.2f}"
    return f"{value:.1%}" if 0 < value < 0.0095 or 0.995 <= value < 1 else f"{value:.0%}"


def is_neutral(label: str) -> bool:
    return get_canonical_label(label) == NEUTRAL


def format_spike_title(spike: dict[str, Any]) -> str:
    """For example, `Anger rose` or `Joy is higher`."""
    subject = get_display_name(spike["emotion"])
    if spike["measure"] == "intensity":
        subject = f"{subject} intensity"
    elif is_neutral(subject):
        subject = f"the {subject} share"
    verbs = ("rose", "fell") if spike["period"] else ("is higher", "is lower")
    return f"{capitalize(subject)} {verbs[spike['direction'] == 'fall']}"


def describe_spike(spike: dict[str, Any]) -> str:
    value, baseline = (
        format_value(spike[name], spike["measure"]) for name in ("value", "baseline")
    )
    if spike["measure"] == "share":
        value += (
            " of distinct posts" if spike["distinct_count"] < spike["post_count"] else " of posts"
        )
    title = format_spike_title(spike)
    group = f" for {spike['by']} “{spike['group']}”" if spike["by"] else ""
    if spike["period"]:
        return f"{title} to {value}{group} ({spike['period']}), from a baseline of {baseline}."
    return f"{title}{group}: {value}, against {baseline} in the other groups."


def describe_skipped_rows(counts: dict[str, Any]) -> str:
    reasons = counts["skipped_by_reason"].items()
    return _join_items([f"{count:,} {_SKIP_REASONS.get(name, name)}" for name, count in reasons])


def rank_emotions(document: dict[str, Any]) -> list[dict[str, Any]]:
    """Return the overall rows but `neutral`, from the highest value to the lowest."""
    measure = document["measure"]
    rows = [row for row in document["overall"] if row[measure] and not is_neutral(row["emotion"])]
    return sorted(rows, key=lambda row: -row[measure])


def sort_overall_rows(document: dict[str, Any]) -> list[dict[str, Any]]:
    ranked = rank_emotions(document)
    return ranked + [row for row in document["overall"] if row not in ranked]


def list_findings(document: dict[str, Any]) -> list[dict[str, Any]]:
    """Return each finding's `text`, and the `event` that it describes or None."""
    findings = [{"text": _describe_overall(document), "event": None}]
    first_spikes = {spike["event"]: spike for spike in reversed(document["spikes"])}
    for event in sorted(first_spikes)[:_SUMMARIZED_EVENT_COUNT]:
        spike = first_spikes[event]
        terms = [
            f"“{keyword['term']}”" if keyword["kind"] == "word" else keyword["spelling"]
            for keyword in spike["keywords"][:_QUOTED_KEYWORD_COUNT]
        ]
        keywords = f" These posts mention {_join_items(terms)}." if terms else ""
        findings.append({"text": spike["description"] + keywords, "event": event})
    if not first_spikes and document["comparison_count"]:
        findings.append({"text": _describe_absence_of_spikes(document), "event": None})
    if viral_text := _describe_viral_post(document):
        findings.append({"text": viral_text, "event": None})
    counts = document["counts"]
    if (fraction := counts["skipped_count"] / counts["row_count"]) >= _MIN_NOTED_SKIPPED_FRACTION:
        text = (
            f"{fraction:.0%} of the rows have no label, and these results do not describe them: "
            f"{describe_skipped_rows(counts)}."
        )
        findings.append({"text": text, "event": None})
    return findings


def _describe_absence_of_spikes(document: dict[str, Any]) -> str:
    cells = " or ".join(["period"] * bool(document["time"]) + ["group"] * bool(document["by"]))
    text = f"No {cells} differs from its baseline by more than ordinary variation explains."
    rows = [*document["over_time"], *document["by_group"]]
    if all(row["distinct_count"] < MIN_RELIABLE_POST_COUNT for row in rows):
        text += (
            f" Each has under {MIN_RELIABLE_POST_COUNT} distinct posts, so even a large difference "
            "can go undetected."
        )
    return text


def _describe_overall(document: dict[str, Any]) -> str:
    measure, ranked = document["measure"], rank_emotions(document)
    names = [get_display_name(row["emotion"]) for row in ranked]
    values = [format_value(row[measure], measure) for row in ranked]
    sentences = []
    if ranked:
        # Where the intervals overlap, the sample does not establish the order.
        first_low, second_high = (
            ranked[0][f"{measure}_low"],
            ranked[1:] and ranked[1][f"{measure}_high"],
        )
        is_tied = len(ranked) > 1 and (
            first_low is None or second_high is None or first_low <= second_high
        )
        adjective = "most common" if measure == "share" else "most intense"
        unit = f"{values[0]} of posts" if measure == "share" else f"mean {values[0]}"
        items = [f"{name} ({value})" for name, value in zip(names, values, strict=True)]
        if is_tied:
            # Includes every emotion whose displayed value equals that of the second.
            tied_items = items[1 : 1 + values[1:].count(values[1])]
            subject = _join_items([f"{capitalize(names[0])} ({unit})", *tied_items])
            sentences.append(f"{subject} are the {adjective} emotions.")
        else:
            following = items[1:3]
            sentences.append(
                f"{capitalize(names[0])} is the {adjective} emotion ({unit})"
                + (f", ahead of {_join_items(following)}." if following else ".")
            )
    for row in document["overall"]:
        if is_neutral(row["emotion"]) and row["share"] is not None:
            sentences.append(f"{format_value(row['share'], 'share')} of posts are neutral.")
    return " ".join(sentences) or "No post carries an emotion."


def _describe_viral_post(document: dict[str, Any]) -> str | None:
    copy_count = max((post["copy_count"] for post in document["most_repeated"]), default=0)
    if copy_count < max(_MIN_VIRAL_COPIES, _MIN_VIRAL_FRACTION * document["counts"]["row_count"]):
        return None
    if document["unique"]:
        return f"One post appears {copy_count:,} times. It counts once."
    return (
        f"One post appears {copy_count:,} times. Its copies count in the charts, but cannot make "
        "a spike."
    )


def capitalize(text: str) -> str:
    return text[:1].upper() + text[1:]


def _join_items(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
