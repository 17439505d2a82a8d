"""The paper's four terms of a match, and turning a weighted sum of terms into a score in [0, 1]."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from shapestudio.matching.rpm import Match

SHAPE_WEIGHTS = {"matched points": 1.0, "distance": -0.03, "affine distortion": -0.4, "bending": -0.15}
"""Each penalty in matched points. They are fixed, since positive boxes alone cannot teach them."""
CHANCE_EDGELS = 7
"""A small object has few edgels to share among the model's points, so its matches count for less."""


@dataclass(frozen=True)
class Scorer:
    """score = 1 / (1 + exp(−bias − Σ weight · term))."""

    weights: dict[str, float]
    bias: float

    def contributions(self, terms: Mapping[str, float]) -> dict[str, float]:
        """What each term adds to the score's logit."""
        return {name: weight * terms[name] for name, weight in self.weights.items()}

    def logit(self, terms: Mapping[str, float]) -> float:
        return self.bias + sum(self.contributions(terms).values())

    def __call__(self, terms: Mapping[str, float]) -> float:
        return (1 + math.tanh(self.logit(terms) / 2)) / 2

    def centred(self, threshold: float, gain: float) -> "Scorer":
        """The scorer that ranks alike, gives 0.5 to this logit, and is `gain` times as steep."""
        return Scorer({name: gain * weight for name, weight in self.weights.items()}, gain * (self.bias - threshold))


def shape_terms(match: Match) -> dict[str, float]:
    """Each is independent of the object's size and of the number of model points."""
    masses, scale = match.masses, match.scale
    misses = ((match.targets[-1, :, :2] - match.deformed) ** 2).sum(axis=1)
    start = np.diag([match.placement.stretch, 1 / match.placement.stretch])
    return {
        "matched points": float(masses.mean()) / (1 + CHANCE_EDGELS * match.resolution / scale),
        "distance": float(masses @ misses / (masses.sum() + 1e-9) / (match.schedule.last * scale) ** 2),
        "affine distortion": float(((start - match.affine / scale) ** 2).sum()),
        "bending": match.bending() / scale**2,
    }
