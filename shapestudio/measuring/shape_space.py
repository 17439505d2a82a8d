"""Generalised Procrustes analysis and the principal components of its result (Dryden and Mardia, chapters 7 and 8)."""

from dataclasses import dataclass

import numpy as np

from shapestudio.geometry.complex_points import as_points

LEAST_OBJECTS, LEAST_POINTS = 3, 3
MOST_COMPONENTS = 40
"""Later ones hold only the noise of outlines. Twenty-two landmarks have no more than this."""
FENCE = 1.5
"""Tukey's: an outlier lies this many interquartile ranges above the upper quartile."""
CLEARLY = 3.0
"""A mirror image is taken for one only if it fits this many times better when it is turned over."""
_NO_DISTANCE = 1e-6
"""What rounding leaves of the distance between equal shapes."""


@dataclass(frozen=True, eq=False)
class ShapeSpace:
    """Shapes without their place, size and angle. As in a picture, y runs downwards."""

    aligned: np.ndarray
    """(n, k, 2): each shape's full Procrustes fit to the consensus, whose centroid size is 1."""
    distances: np.ndarray
    """(n,): the full Procrustes distance of each to the consensus."""
    mean: np.ndarray
    """(k, 2), of `aligned`."""
    components: np.ndarray
    """(c, k, 2), each of length 1."""
    variances: np.ndarray
    """(c,), falling."""
    shares: np.ndarray
    """(c,), of the total variance."""
    scores: np.ndarray
    """(n, c)."""

    @property
    def is_outlier(self) -> np.ndarray:
        low, high = np.quantile(self.distances, (0.25, 0.75))
        return self.distances > high + FENCE * (high - low) + _NO_DISTANCE

    def shape_at(self, scores: np.ndarray) -> np.ndarray:
        """(k, 2), for scores (c,)."""
        return self.mean + np.tensordot(scores, self.components, 1)


def shape_space(shapes: np.ndarray) -> ShapeSpace:
    """Of shapes (n, k, 2) whose points correspond. None is mirrored, and none may have all its points in one place."""
    ours = _normalised(shapes)
    consensus = _consensus(ours)
    # Its long axis is laid level, the way round in which most of the objects lie.
    consensus *= np.exp(-0.5j * np.angle(consensus @ consensus))
    consensus *= 1 if (ours @ consensus.conj()).real.sum() >= 0 else -1
    fitted = ours * (ours.conj() @ consensus)[:, None]
    aligned = as_points(fitted)
    mean = aligned.mean(axis=0)
    residuals = (aligned - mean).reshape(len(shapes), -1)
    spreads, vectors = _principal(residuals)
    variances = spreads**2 / (len(shapes) - 1)
    # Place, size and angle take four dimensions.
    count = min(MOST_COMPONENTS, residuals.shape[1] - 4, np.count_nonzero(variances > _NO_DISTANCE**2))
    kept, vectors = variances[:count], vectors[:count]
    vectors = vectors * np.sign(vectors[np.arange(count), np.abs(vectors).argmax(axis=1)])[:, None]
    return ShapeSpace(
        aligned,
        np.linalg.norm(fitted - consensus, axis=1),
        mean,
        vectors.reshape(count, *mean.shape),
        kept,
        kept / (variances.sum() or 1),
        residuals @ vectors.T,
    )


def mirror_images(shapes: np.ndarray) -> np.ndarray:
    """Which of the shapes (n, k, 2) are plainly mirror images of the majority, as left wings are among right ones."""
    ours = _normalised(shapes)
    consensus = _consensus(ours)
    direct, turned = _distances(ours, consensus), _distances(ours.conj(), consensus)
    # With as many of each hand, the first consensus may lie between them, so one shape sets the hand instead.
    example = ours[np.minimum(direct, turned).argmin()]
    is_other = _distances(ours.conj(), example) < _distances(ours, example)
    consensus = _consensus(np.where((is_other ^ (is_other.mean() > 0.5))[:, None], ours.conj(), ours))
    direct, turned = _distances(ours, consensus), _distances(ours.conj(), consensus)
    # A thin, supple animal that bends the other way also fits better turned over, but is no mirror image.
    handedness = _distances(consensus.conj(), consensus)
    return (direct > CLEARLY * turned) & (handedness > CLEARLY * np.quantile(np.minimum(direct, turned), 0.75))


def centroid_sizes(shapes: np.ndarray) -> np.ndarray:
    """The root of the summed squares of the points' distances from their mean, for shapes (n, k, 2)."""
    return np.linalg.norm(shapes - shapes.mean(axis=1, keepdims=True), axis=(1, 2))


def _normalised(shapes: np.ndarray) -> np.ndarray:
    points = shapes @ [1, 1j]
    return (points - points.mean(axis=1, keepdims=True)) / centroid_sizes(shapes)[:, None]


def _consensus(shapes: np.ndarray) -> np.ndarray:
    """In the plane, the full Procrustes mean needs no iteration: it is the leading complex eigenvector (Kent)."""
    return _principal(shapes)[1][0]


def _principal(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The singular values, falling, and the right singular vectors. The triangle has the same, at far less cost."""
    return np.linalg.svd(np.linalg.qr(rows, mode="r"), full_matrices=False)[1:]


def _distances(shapes: np.ndarray, other: np.ndarray) -> np.ndarray:
    return np.sqrt(np.maximum(1 - np.abs(shapes @ other.conj()) ** 2, _NO_DISTANCE**2))
