"""Builds an ensemble from its members' archives, and writes its archive."""

import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from allennlp.common import Params
from allennlp.data import DatasetReader, Vocabulary
from allennlp.models import archival

from iest_plugin.archives.reading import open_archive_directory
from iest_plugin.archives.restoring import load_archive
from iest_plugin.common.assets import ASSETS_DIRECTORY
from iest_plugin.common.errors import InputError, PathLike
from iest_plugin.data.tweet_reader import TweetReader
from iest_plugin.models.archive_directory import save_archive_directory
from iest_plugin.models.ensemble import (
    EmotionEnsemble,
    Member,
    find_frozen_modules,
    get_member_directory,
    share_frozen_weights,
)
from iest_plugin.models.foreign import adapt_model
from iest_plugin.modules.pretrained_weights import PretrainedWeights

# Each member tokenizes for itself. A reader's other settings describe the file format.
_TOKENIZATION_SETTINGS = ("tokenizer", "token_indexers", "pos_tagger", "max_instances")


class _OpenedMember(NamedTuple):
    member: Member
    model_config: dict[str, Any]
    directory: Path


class Members(list[_OpenedMember]):
    def build_ensemble(self) -> EmotionEnsemble:
        vocab = Vocabulary()
        vocab.add_tokens_to_namespace(sorted(self[0].member.model.labels), "labels")
        return EmotionEnsemble(vocab, [opened.member for opened in self]).eval()

    def build_reader(self) -> TweetReader:
        """Return a reader of the first member's file format that gives raw text."""
        return DatasetReader.from_params(Params(self._get_reader_config()))

    def save(self, path: PathLike) -> None:
        ensemble = self.build_ensemble()
        paths = defaultdict(list)
        for module_path, module in find_frozen_modules(ensemble).items():
            paths[id(module)].append(module_path)
        members = [
            {"name": Path(m.name).name, "dataset_reader": m.reader_config, "model": model_config}
            for m, model_config, _ in self
        ]
        shared = [group for group in paths.values() if len(group) > 1]
        model_config = {"type": "emotion_ensemble", "members": members, "shared": shared}
        with tempfile.TemporaryDirectory() as run:
            for index, opened in enumerate(self):
                for name in ("vocabulary", ASSETS_DIRECTORY):
                    if (opened.directory / name).is_dir():
                        shutil.copytree(
                            opened.directory / name, get_member_directory(run, index) / name
                        )
            save_archive_directory(ensemble, self._get_reader_config(), model_config, Path(run))
            archival.archive_model(run, archive_path=path)

    def _get_reader_config(self) -> dict[str, Any]:
        configs = [m.reader_config for m, _, _ in self if isinstance(m.reader, TweetReader)]
        settings = configs[0] if configs else {"type": "iest"}
        kept = {key: value for key, value in settings.items() if key not in _TOKENIZATION_SETTINGS}
        return {**kept, "token_indexers": {}, "keep_text": True}


@contextmanager
def open_members(archives: Sequence[PathLike]) -> Iterator[Members]:
    """Load archives one by one, keeping a single copy of the frozen weights that they share."""
    if not archives:
        raise InputError("an ensemble needs at least one archive")
    members = Members()
    frozen: dict[str, PretrainedWeights] = {}
    with ExitStack() as stack:
        for path in archives:
            directory = stack.enter_context(open_archive_directory(path))
            archive = load_archive(directory)
            if not Path(path).is_dir():  # nine members' weights would fill a small /tmp
                Path(archival.get_weights_path(directory)).unlink()
            model = adapt_model(archive.model)
            share_frozen_weights(model, frozen)
            config = archive.config.as_dict(quiet=True)
            reader_config = config.get("validation_dataset_reader") or config["dataset_reader"]
            member = Member(str(path), model, archive.validation_dataset_reader, reader_config)
            members.append(_OpenedMember(member, config["model"], directory))
        yield members
