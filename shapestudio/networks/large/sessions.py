"""Joining a shipped graph with its publisher's weights. Nothing is written, so their folder may be read-only."""

import threading
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from shapestudio.networks.large.weights import Weights, networks_folder
from shapestudio.networks.runtime import session
from shapestudio.resources import resource

_verifying = threading.Lock()


def run_large(graph: str, weights: Weights, **inputs: np.ndarray) -> list[np.ndarray]:
    return _joined(graph, weights, networks_folder()).run(None, inputs)


@cache
def _joined(graph: str, weights: Weights, folder: Path) -> Any:
    with _verifying:
        _verify(weights, folder)
    return session(resource(graph), folder)


@cache
def _verify(weights: Weights, folder: Path) -> None:
    """The graphs point into the file by byte offsets, so any other file would give wrong results without an error."""
    weights.verify()
