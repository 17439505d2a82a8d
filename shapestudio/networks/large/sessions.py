"""Joining a shipped graph with its publisher's weights. Nothing is written, so their folder may be read-only."""

import threading
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from shapestudio.networks.large.device import gpu_provider
from shapestudio.networks.large.weights import Weights, networks_folder
from shapestudio.networks.runtime import CPU, session
from shapestudio.resources import resource

GPU_GRAPHS = {"dino.onnx": "dino_float.onnx", "sam_encoder.onnx": "sam_encoder_float.onnx"}
"""The 8-bit products of the usual graphs exist only for CPUs. SAM's decoder is small, and stays on the CPU."""

_verifying = threading.Lock()
_on_the_gpu = threading.Lock()
"""DirectML cannot run a session on two threads at once."""


def run_large(graph: str, weights: Weights, **inputs: np.ndarray) -> list[np.ndarray]:
    if graph in GPU_GRAPHS and (provider := gpu_provider()):
        with _on_the_gpu:
            return _joined(GPU_GRAPHS[graph], weights, networks_folder(), provider).run(None, inputs)
    return _joined(graph, weights, networks_folder(), CPU).run(None, inputs)


@cache
def _joined(graph: str, weights: Weights, folder: Path, provider: str) -> Any:
    """The file is checked while it loads, and before anything runs."""
    with _verifying, ThreadPoolExecutor(1, "shapestudio") as executor:
        weights.require()
        verified = executor.submit(_verify, weights, folder)
        try:
            return session(resource(graph), folder, provider)
        finally:
            verified.result()


@cache
def _verify(weights: Weights, folder: Path) -> None:
    """The graphs point into the file by byte offsets, so any other file would give wrong results without an error."""
    weights.verify()
