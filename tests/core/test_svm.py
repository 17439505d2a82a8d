import numpy as np
import pytest
from sklearn.svm import LinearSVC

from shapestudio.learning import svm


@pytest.mark.parametrize(("count", "width", "cost"), [(400, 20, 0.5), (200, 600, 10.0), (300, 50, 10.0)])
def test_the_svm_finds_scikit_learns_optimum(count, width, cost, monkeypatch):
    rng = np.random.default_rng(width)
    positive = rng.random(count) < 0.2
    features = (7 * rng.normal(size=(count, width)) + 3 * positive[:, None] + 1).astype(np.float32)
    costs = cost * rng.choice([0, 1, 2], count)

    # Ours measures costs for features of mean length 1, and regularises the bias as a feature of half that length.
    length = np.sqrt((features**2).sum(axis=1).mean())
    theirs = LinearSVC(C=1, intercept_scaling=0.5, tol=1e-8, dual=False)
    theirs.fit(features / length, positive, sample_weight=costs)

    def objective(weights, bias):
        shortfalls = np.maximum(1 - np.where(positive, 1, -1) * (features @ weights + bias), 0)
        return (length**2 * weights @ weights + (2 * bias) ** 2) / 2 + costs @ shortfalls**2

    best = objective(theirs.coef_[0] / length, theirs.intercept_[0])
    assert best <= objective(*svm.train_svm(features, positive, costs)) < 1.002 * best

    # Classes that overlap use up the passes before every value has settled.
    monkeypatch.setattr(svm, "MOST_PASSES", 3000)
    weights, bias = svm.train_svm(features, positive, costs)
    assert features @ weights + bias == pytest.approx(
        theirs.decision_function(features / length), abs=1.5 * svm.TOLERANCE
    )
