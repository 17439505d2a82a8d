"""A codebook of kAS types."""

from dataclasses import dataclass

import numpy as np

from shapestudio.features.kas import dissimilarities

MOST_SAMPLES = 2000
"""Clustering compares all pairs, so it runs on an even sample, and its cost stops growing with the boxes."""


@dataclass(frozen=True, eq=False)
class Codebook:
    types: np.ndarray
    """(t, 4k − 2) descriptors, the commonest first."""
    frequencies: np.ndarray
    """(t,) the share of the clustered groups that each type stands for."""
    threshold: float
    """γ: a group belongs to every type within this dissimilarity."""

    def __len__(self) -> int:
        return len(self.types)

    @property
    def k(self) -> int:
        return (self.types.shape[1] + 2) // 4

    def similarities(self, descriptors: np.ndarray) -> np.ndarray:
        """(n, t): 1 − D/γ, and 0 beyond γ."""
        return _closeness(dissimilarities(descriptors, self.types), self.threshold)


def build_codebook(descriptors: np.ndarray, *, threshold: float, most_types: int) -> Codebook:
    """Greedy clique partitioning: all members of a cluster lie within `threshold` of each other."""
    sample = descriptors[np.linspace(0, len(descriptors) - 1, min(len(descriptors), MOST_SAMPLES)).astype(int)]
    distances = dissimilarities(sample, sample)
    density = _closeness(distances, threshold).sum(axis=0)
    free = np.ones(len(sample), bool)
    medoids: list[int] = []
    sizes = []
    while free.any() and len(medoids) < most_types:
        seed = int(np.where(free, density, -np.inf).argmax())
        clique, eligible = [seed], free & (distances[seed] < threshold)
        eligible[seed] = False
        for other in np.flatnonzero(eligible)[np.argsort(distances[seed, eligible], kind="stable")]:
            if eligible[other]:
                clique.append(other)
                eligible &= distances[other] < threshold
        free[clique] = False
        density -= _closeness(distances[clique], threshold).sum(axis=0)
        medoids.append(clique[distances[np.ix_(clique, clique)].sum(axis=0).argmin()])
        sizes.append(len(clique))
    order = np.argsort(-np.array(sizes), kind="stable")
    return Codebook(sample[medoids][order], np.array(sizes)[order] / len(sample), threshold)


def _closeness(distances: np.ndarray, threshold: float) -> np.ndarray:
    closeness = distances / np.float32(-threshold)
    closeness += 1
    return np.maximum(closeness, 0, out=closeness)
