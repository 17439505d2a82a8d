"""A linear support vector machine with the squared hinge loss."""

import numpy as np

from shapestudio.compiled import kernel

TOLERANCE = 0.02
"""In margins: training ends when no example is further than this from where the optimum puts it."""
MOST_PASSES = 60
"""Over the examples. It bounds the time when objects and background cannot be told apart."""


def train_svm(features: np.ndarray, positive: np.ndarray, costs: np.ndarray) -> tuple[np.ndarray, float]:
    """Weights and bias for float32 features (n, d). `costs` (n,) are free of the features' scale; 0 skips a row."""
    norms = np.einsum("ij,ij->i", features, features).astype(float)
    scale = float(norms.mean()) + 1e-9
    order = np.random.default_rng(0).permuted(np.tile(np.flatnonzero(costs), (MOST_PASSES, 1)), axis=1)
    return _descend(
        features, np.where(positive, 1.0, -1.0), norms, scale / (2 * np.maximum(costs, 1e-9)), 0.25 * scale, order
    )


@kernel
def _descend(
    features: np.ndarray, signs: np.ndarray, norms: np.ndarray, softness: np.ndarray, constant: float, order: np.ndarray
) -> tuple[np.ndarray, float]:
    """Coordinate descent on the dual problem. `constant` is the square of the feature that stands for the bias."""
    weights, bias, duals = np.zeros(features.shape[1], np.float32), 0.0, np.zeros(len(features))
    resting = np.zeros(len(features), np.int64)
    for sweep in range(len(order)):
        worst = 0.0
        for i in order[sweep]:
            if resting[i] > sweep:
                continue
            score = np.float32(0)
            for j in range(len(weights)):
                score += weights[j] * features[i, j]
            slope = signs[i] * (score + bias) - 1 + softness[i] * duals[i]
            if duals[i] == 0 and slope >= 0:
                resting[i] = sweep + int(8 * slope)  # Far beyond the margin, it need not be looked at every time.
                continue
            worst = max(worst, abs(slope))
            change = max(-duals[i], -slope / (norms[i] + constant + softness[i]))
            duals[i] += change
            step = np.float32(change * signs[i])
            bias += change * signs[i] * constant
            for j in range(len(weights)):
                weights[j] += step * features[i, j]
        if worst < TOLERANCE:
            break
    return weights, float(bias)
