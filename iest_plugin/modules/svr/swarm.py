"""Binary particle swarm optimisation (Kennedy and Eberhart 1997)."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
from allennlp.common import FromParams, Tqdm

from iest_plugin.common.errors import InputError


@dataclass(frozen=True)
class BinarySwarm(FromParams):
    """Searches for the subset with the highest fitness. A particle holds one bit per item.

    # Parameters

    particles, steps : `int`
        The swarm's size, and the number of updates after its initial positions are scored.
    inertia, cognitive, social : `float`
        The coefficients, in a velocity update, of the previous velocity, of the offset to the
        particle's best position, and of the offset to the swarm's.
    max_velocity : `float`
        A bit is set with probability sigmoid(velocity), so this limit keeps the swarm exploring.
    seed : `int`
        The same seed and fitness give the same subset.
    """

    particles: int = 12
    steps: int = 10
    inertia: float = 1.0
    cognitive: float = 2.0
    social: float = 2.0
    max_velocity: float = 4.0
    seed: int = 0

    def __post_init__(self) -> None:
        if self.particles < 1 or self.max_velocity <= 0 or min(vars(self).values()) < 0:
            raise InputError(
                f"found {self}; expected at least 1 particle, a positive max_velocity "
                "and no negative value"
            )

    def search(
        self, compute_fitness: Callable[[np.ndarray], float], size: int, title: str
    ) -> np.ndarray:
        """Return the best Boolean mask found, whose fitness is at least the full set's."""

        @cache  # A converging swarm revisits positions.
        def get_cached_fitness(bits: bytes) -> float:
            return compute_fitness(np.frombuffer(bits, dtype=bool))

        rng = np.random.default_rng(self.seed)
        shape = (self.particles, size)
        positions = rng.random(shape) < 0.5
        positions[0] = True
        velocities = np.zeros(shape)
        personal_best = positions.copy()
        personal_best_fitness = np.full(self.particles, -np.inf)
        progress = Tqdm.tqdm(range(self.steps + 1), desc=title)
        for _ in progress:
            scores = np.array([get_cached_fitness(position.tobytes()) for position in positions])
            improved = scores > personal_best_fitness
            personal_best[improved], personal_best_fitness[improved] = (
                positions[improved],
                scores[improved],
            )
            best = personal_best[personal_best_fitness.argmax()].copy()
            progress.set_postfix(
                fitness=f"{personal_best_fitness.max():.4f}", selected=best.sum(), refresh=False
            )

            current = positions.astype(float)
            velocities = (
                self.inertia * velocities
                + self.cognitive * rng.random(shape) * (personal_best - current)
                + self.social * rng.random(shape) * (best - current)
            ).clip(-self.max_velocity, self.max_velocity)
            positions = rng.logistic(size=shape) < velocities
        return best
