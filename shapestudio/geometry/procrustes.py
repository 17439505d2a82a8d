"""Aligning shapes whose points correspond."""

import numpy as np

from shapestudio.geometry.complex_points import as_points


def align(shapes: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Move, turn and scale shapes (..., k, 2) onto the target (k, 2).

    Each is scaled into the target's tangent space, as Cootes does, so that a mean of them does not shrink.
    """
    ours, theirs = shapes @ [1, 1j], target @ [1, 1j]
    ours, centred = ours - ours.mean(axis=-1, keepdims=True), theirs - theirs.mean()
    aligned = ours * (np.vdot(centred, centred) / (ours @ centred.conj()))[..., None] + theirs.mean()
    return as_points(aligned)


def align_together(shapes: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """Generalised Procrustes analysis of shapes (n, k, 2), in the pose of the reference (k, 2)."""
    mean = reference
    for _ in range(3):
        mean = align(align(shapes, mean).mean(axis=0), reference)
    return align(shapes, mean)
