"""The IITP system's last stage: an SVR per emotion on the network's top layer and on lexicons."""

import re
from collections.abc import Sequence

import numpy as np
import torch
from allennlp.common import FromParams

from iest_plugin.common.errors import InputError
from iest_plugin.modules.svr.regressor import TensorSvr
from iest_plugin.modules.svr.swarm import BinarySwarm
from iest_plugin.text.lexicons.features import LexiconFeatures

# The kernel matrix is quadratic in an emotion's rows.
MAX_ROWS_PER_EMOTION = 10_000


class SvrStage(torch.nn.Module, FromParams):
    """Predicts each emotion's intensity from that emotion's sentence vector and the text.

    # Parameters

    labels, vector_dim
        Set by the model, not by the config.
    lexicons : `Optional[LexiconFeatures]`
        If None, the SVR's input is only the sentence vector.
    swarm : `Optional[BinarySwarm]`
        Selects lexicon features for each emotion. If None, all are used.
    folds : `int`
        A subset's fitness is Pearson's r of an SVR on it alone, cross-validated in these folds.
    cost, epsilon : `float`
        The SVR's `C` and `epsilon`, in standard deviations of the scores.
    gamma : `float`
        The RBF kernel's factor on the mean squared difference of standardised columns.
    vector_weight : `float`
        The sentence vector's weight in that distance, relative to the lexicons'. The network has
        overfitted the SVR's rows, so at a weight near 1 the SVR ignores the lexicons.
    """

    fitted: torch.Tensor
    selected: torch.Tensor

    def __init__(
        self,
        labels: list[str],
        vector_dim: int,
        lexicons: LexiconFeatures | None = None,
        swarm: BinarySwarm | None = None,
        folds: int = 3,
        cost: float = 1.5,
        epsilon: float = 0.25,
        gamma: float = 0.1,
        vector_weight: float = 0.03,
    ) -> None:
        super().__init__()
        self._feature_names = lexicons.names if lexicons else []
        if swarm and not self._feature_names:
            raise InputError("the swarm has no lexicon features to select; set it to null")
        if folds < 2 or min(cost, gamma, vector_weight) <= 0 or epsilon < 0:
            raise InputError(
                f"found folds {folds}, cost {cost}, gamma {gamma}, vector_weight {vector_weight} "
                f"and epsilon {epsilon}; expected at least 2 folds and positive values"
            )
        self._labels = labels
        self._vector_dim = vector_dim
        self._lexicons = lexicons
        self._swarm = swarm
        self._fold_count = folds
        self._gamma = gamma
        self._vector_weight = vector_weight if self._feature_names else 1.0
        self.regressors = torch.nn.ModuleList(
            TensorSvr(vector_dim + len(self._feature_names), cost, epsilon) for _ in labels
        )
        self.register_buffer("fitted", torch.tensor(False))
        self.register_buffer(
            "selected", torch.zeros(len(labels), len(self._feature_names), dtype=torch.bool)
        )

    @property
    def selected_features(self) -> dict[str, list[str]]:
        if not (self.fitted and self._feature_names):
            return {}
        return {
            label: [
                name
                for name, is_selected in zip(self._feature_names, mask, strict=True)
                if is_selected
            ]
            for label, mask in zip(self._labels, self.selected.tolist(), strict=True)
        }

    def forward(self, vectors: torch.Tensor, texts: Sequence[str]) -> torch.Tensor:
        """Shape: (batch, labels, vector_dim) -> (batch, labels)"""
        features = torch.from_numpy(self._extract_features(texts)).to(vectors.device)
        scores = [
            regressor(torch.cat([vectors[:, index].float(), features], dim=1))
            for index, regressor in enumerate(self.regressors)
        ]
        return torch.stack(scores, dim=1)

    def check_sizes(self, rows_by_label: dict[str, int]) -> None:
        min_rows = self._fold_count if self._swarm else 1
        for label in self._labels:
            rows = rows_by_label.get(label, 0)
            if not min_rows <= rows <= MAX_ROWS_PER_EMOTION:
                raise InputError(
                    f"{label} has {rows:,} training rows, and its SVR accepts {min_rows} to "
                    f"{MAX_ROWS_PER_EMOTION:,}; change the data or set model.svr to null"
                )

    def fit(
        self, emotions: np.ndarray, vectors: np.ndarray, texts: Sequence[str], scores: np.ndarray
    ) -> None:
        """Fit on rows that each have an emotion's index, its vector, a text and a score."""
        inputs = np.hstack([vectors, self._extract_features(texts)]).astype(np.float64)
        for index in range(len(self._labels)):
            rows = np.flatnonzero(emotions == index).tolist()
            self._fit_emotion(index, inputs[rows], [texts[row] for row in rows], scores[rows])
        self.fitted.fill_(True)

    def _fit_emotion(
        self, index: int, inputs: np.ndarray, texts: Sequence[str], scores: np.ndarray
    ) -> None:
        regressor = self.regressors[index]
        assert isinstance(regressor, TensorSvr)
        deviations = inputs.std(0)
        is_selected = np.ones(len(self._feature_names), dtype=bool)
        if self._swarm:
            folds = assign_folds(texts, self._fold_count)

            def compute_fitness(mask: np.ndarray) -> float:
                # The vectors leak their rows' scores, so fitness uses only the lexicon features.
                scale = self._compute_scale(deviations, mask)[self._vector_dim :]
                return regressor.cross_validate(inputs[:, self._vector_dim :], scale, scores, folds)

            is_selected = self._swarm.search(
                compute_fitness, len(is_selected), f"swarm for {self._labels[index]}"
            )
        self.selected[index] = torch.tensor(is_selected)
        regressor.fit(inputs, self._compute_scale(deviations, is_selected), scores)

    def _compute_scale(self, deviations: np.ndarray, is_selected: np.ndarray) -> np.ndarray:
        """Return the factor that standardises each column and weights it in the distance."""
        vector_weights = np.full(self._vector_dim, self._vector_weight / self._vector_dim)
        weights = np.concatenate([vector_weights, is_selected / max(is_selected.sum(), 1)])
        return np.sqrt(self._gamma * weights) / np.where(deviations > 1e-6, deviations, np.inf)

    def _extract_features(self, texts: Sequence[str]) -> np.ndarray:
        return self._lexicons(texts) if self._lexicons else np.empty((len(texts), 0), np.float32)


def assign_folds(texts: Sequence[str], folds: int) -> np.ndarray:
    """Return each row's fold. Texts that differ only in hashtags or mentions share a fold."""
    normalized_texts = [
        " ".join(re.findall(r"(?<![#@\w])\w+", text.lower())) or text for text in texts
    ]
    ranks = {normalized: index for index, normalized in enumerate(sorted(set(normalized_texts)))}
    if len(ranks) < folds:
        return np.arange(len(texts)) % folds
    return np.array([ranks[normalized] % folds for normalized in normalized_texts])
