"""The counts of a `label_file` run, and their text form."""

from collections.abc import Iterator
from dataclasses import dataclass, field


@dataclass
class Summary:
    """Each number is a count of rows, except the two that count cells and characters."""

    rows: int = 0
    # Null or blank texts, and records that are not posts.
    empty_texts: int = 0
    no_words: int = 0
    not_english: int = 0
    below_min_confidence: int = 0
    # Rows for which at least one model gave no label, for any of the four reasons above.
    without_result: int = 0
    truncated: int = 0
    # Rows whose results came from the checkpoint.
    resumed: int = 0
    escaped_formulas: int = 0
    replaced_surrogates: int = 0
    # How the input was read, and which model was selected.
    notes: list[str] = field(default_factory=list)

    def format_lines(self) -> Iterator[str]:
        yield from self.notes
        counts = {
            "resumed from the interrupted run": self.resumed,
            "empty texts": self.empty_texts,
            "skipped, no words": self.no_words,
            "skipped, not English": self.not_english,
            "below --min-confidence": self.below_min_confidence,
            "truncated": self.truncated,
        }
        details = "".join(f"; {name}: {count:,}" for name, count in counts.items() if count)
        yield f"Rows: {self.rows:,}{details}."
        if self.not_english:
            yield (
                "The model is English-only. To label the other texts, translate them or name a "
                "multilingual model with -m. If they are English, add --no-language-check."
            )
        if self.escaped_formulas:
            yield (
                "Cells that a spreadsheet would evaluate as formulas, escaped with ' in front: "
                f"{self.escaped_formulas:,}. --exact disables the escaping."
            )
        if self.replaced_surrogates:
            yield (
                f"Lone surrogates (incomplete characters) written as U+FFFD: "
                f"{self.replaced_surrogates:,}. JSON Lines output preserves them."
            )
