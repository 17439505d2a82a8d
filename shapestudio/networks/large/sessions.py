"""Joining a shipped graph with its publisher's weights. Nothing is written, so their folder may be read-only."""

import threading
from functools import cache
from pathlib import Path

import numpy as np

from shapestudio.networks.large.weights import Weights
from shapestudio.networks.runtime import session
from shapestudio.resources import resource

_verifying = threading.Lock()


def run_large(graph: str, weights: Weights, **inputs: np.ndarray) -> list[np.ndarray]:
    with _verifying:
        _verify(weights, weights.path)
    return session(resource(graph), weights.path.parent).run(None, inputs)


@cache
def _verify(weights: Weights, path: Path) -> None:
    """The graphs point into the file by byte offsets, so any other file would give wrong results without an error."""
    weights.verify()
