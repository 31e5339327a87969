"""The reader for users' own tables."""

import logging
from collections.abc import Iterator
from typing import Any

from allennlp.common.checks import ConfigurationError
from allennlp.common.params import with_overrides
from allennlp.data import DatasetReader

from iest_plugin.common.errors import InputError
from iest_plugin.data.label_checks import check_label_spellings, get_distinct_labels
from iest_plugin.data.splits import parse_slice_path
from iest_plugin.data.target_detection import detect_target_settings
from iest_plugin.data.tweet_reader import TweetReader
from iest_plugin.formats.examples import Example, normalize_label
from iest_plugin.formats.iest import read_iest
from iest_plugin.formats.label_sets import (
    find_gold_column,
    get_cell_text,
    get_gold_column,
    get_most_common_spellings,
    read_label_sets,
)
from iest_plugin.formats.numbers import parse_number
from iest_plugin.formats.tables import ReadOptions, Table, open_table

logger = logging.getLogger(__name__)


@DatasetReader.register("table")
class TableReader(TweetReader):
    """A table of texts with any labels. Registered as `table`.

    # Parameters

    text_column, label_column : Detected by default from names such as `text` and `label`.
    label_columns : One column for each label, with a target from 0 to 1. An empty cell is a missing
        target. By default these are the table's 0/1 columns, if it has no label column.
    label_separator : Splits a cell of `label_column` into several labels.
    multi_label : Whether a row has any number of labels. By default it is detected.
    numeric : Whether the label is a number to regress on. By default it is detected.
    accept_labels : Labels to train on although they look misspelled or only validation has them.
    label_spellings : The training file's spellings. A run records them if its other files differ.
    encoding : By default it is detected.
    """

    def __init__(
        self,
        text_column: str | None = None,
        label_column: str | None = None,
        numeric: bool | None = None,
        encoding: str | None = None,
        label_columns: list[str] | None = None,
        label_separator: str | None = None,
        multi_label: bool | None = None,
        accept_labels: list[str] | None = None,
        label_spellings: list[str] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self._text_column = text_column
        self._label_column = label_column
        self._label_columns = label_columns
        self._label_separator = label_separator
        self._multi_label = bool(multi_label or label_columns or label_separator)
        self._numeric = numeric
        self._encoding = encoding
        self._spellings = get_most_common_spellings(label_spellings or [])
        self._logged_notes: set[str] = set()

    @classmethod
    def prepare_training(cls, config: dict[str, Any]) -> None:
        """Detect the kind of target, and apply the config's `if_numeric` or `if_multi_label`."""
        settings = config["dataset_reader"]
        regression_overrides = config.pop("if_numeric", {})
        multi_label_overrides = config.pop("if_multi_label", {})
        if not isinstance(config.get("train_data_path"), str):
            raise ConfigurationError("train_data_path must name the table to train on")
        path = parse_slice_path(config["train_data_path"])[1]
        settings.update(detect_target_settings(path, settings))
        if settings.get("multi_label"):
            config.update(with_overrides(config, multi_label_overrides))
            if config.get("model", {}).get("type") in ("emotion_classifier", "emotion_intensity"):
                raise InputError(
                    f"{path} has several labels for each row, which needs the model "
                    "sequence_classifier; `allennlp init` in a new directory writes the current "
                    "own_data.jsonnet"
                )
        elif settings["numeric"]:
            logger.warning("The target is numeric; set dataset_reader.numeric false for classes.")
            config.update(with_overrides(config, regression_overrides))
        super().prepare_training(config)

    @classmethod
    def check_labels(cls, settings: dict[str, Any], splits: dict[str, list[Example]]) -> None:
        check_label_spellings(splits, settings.get("accept_labels") or ())
        # `Joy` in one file and `joy` in another would otherwise be two entries of the vocabulary.
        labels = get_distinct_labels(row for rows in splits.values() for row in rows)
        spellings = get_most_common_spellings(labels)
        if len(spellings) < len(labels):
            settings["label_spellings"] = sorted(spellings.values())

    def get_column_settings(self) -> dict[str, Any]:
        names = ("text_column", "label_column", "label_columns", "label_separator", "encoding")
        return {name: value for name in names if (value := getattr(self, f"_{name}")) is not None}

    def parse_file(self, path: str, require_gold: bool) -> Iterator[Example]:
        with open_table(path, ReadOptions(self._text_column, self._encoding)) as table:
            examples = self._read_examples(table, require_gold)
        for note in set(table.notes) - self._logged_notes:
            logger.warning("%s: %s", table.source.name, note)
            self._logged_notes.add(note)
        if not examples:
            raise InputError(f"{path} has no rows")
        for example in examples:
            if require_gold and not example.text.strip():
                cause = "the text is empty; fill it or drop the row"
                raise InputError.at(example.path, example.line, cause)
            yield self._apply_spellings(example) if self._spellings else example

    def _read_examples(self, table: Table, require_gold: bool) -> list[Example]:
        path = table.source.name
        if not require_gold:
            return [
                Example(row.text or "", None, None, path, row.line) for row in table.iter_rows()
            ]
        if self._multi_label and table.format != "iest":
            names = self._label_columns or []
            # A model that was trained on 0/1 columns can be scored on a file with one label column.
            has_columns = any(find_gold_column(table, name) is not None for name in names)
            if not has_columns and find_gold_column(table, None) is not None:
                names = []
            return read_label_sets(table, self._label_column, names, self._label_separator)
        rows: list[tuple[int, str | None, str | None]]
        if table.format == "iest":  # the gold labels may be in a separate file
            rows = list(read_iest(table.source.path, True, self._encoding))
        else:
            index = get_gold_column(table, self._label_column)
            rows = [(r.line, r.text, get_cell_text(r.cells[index])) for r in table.iter_rows()]
        spellings = get_most_common_spellings([cell or "" for _, _, cell in rows])
        return [
            self._make_example(text or "", spellings[normalize_label(cell or "")], path, line)
            for line, text, cell in rows
        ]

    def _make_example(self, text: str, label: str, path: str, line: int) -> Example:
        if not label:
            raise InputError.at(path, line, "the label is empty; fill it or drop the row")
        if self._multi_label:
            return Example(text, None, None, path, line, {label: 1.0})
        if not self._numeric:
            return Example(text, label, None, path, line)
        if (score := parse_number(label)) is None:
            cause = f"found the target {label!r}; expected a number, such as 0.75"
            raise InputError.at(path, line, cause)
        return Example(text, self._label_column or "label", score, path, line)

    def _apply_spellings(self, example: Example) -> Example:
        def get_spelling(label: str) -> str:
            return self._spellings.get(normalize_label(label), label)

        if example.targets is not None:
            targets = {get_spelling(label): value for label, value in example.targets.items()}
            return example._replace(targets=targets)
        return example._replace(label=example.label and get_spelling(example.label))
