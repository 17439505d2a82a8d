"""Running ONNX files."""

import os
import threading
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from shapestudio.errors import InputError
from shapestudio.resources import resource

CPU = "CPUExecutionProvider"

_loading: dict[Path, threading.Lock] = {}


def run_shipped(file: str, **inputs: np.ndarray) -> list[np.ndarray]:
    """The outputs of a network in `resources/`."""
    return session(resource(file)).run(None, inputs)


def session(path: Path, weights: Path | None = None, provider: str = CPU) -> Any:
    """It is loaded once, and threads share it. `weights` is the folder of a graph that holds none itself."""
    with _loading.setdefault(path, threading.Lock()):
        return _load(path, weights, provider)


def offered_providers() -> list[str]:
    """Those that onnxruntime was built with, whether or not their devices are there."""
    return _onnxruntime().get_available_providers()


def planes(rgb: np.ndarray, *masks: np.ndarray, multiple: int = 16) -> np.ndarray:
    """A batch of one with the colours in [0, 1], padded below and on the right to a multiple of the coarsest stride."""
    down, across = (-side % multiple for side in rgb.shape[:2])
    stack = np.empty((1, 3 + len(masks), rgb.shape[0] + down, rgb.shape[1] + across), np.float32)
    for plane, layer in zip(stack[0], (*cv2.split(rgb), *masks), strict=True):
        plane[:] = cv2.copyMakeBorder(layer, 0, down, 0, across, cv2.BORDER_REPLICATE)
    stack[0, :3] *= 1 / 255
    return stack


def _onnxruntime() -> Any:
    # Its official builds report usage to their maker unless told not to before they load.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    return onnxruntime


@cache
def _load(path: Path, weights: Path | None, provider: str) -> Any:
    options = _onnxruntime().SessionOptions()
    # Images run in parallel instead, which also keeps results the same for any number of cores.
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False
    if weights is not None:
        options.add_session_config_entry("session.model_external_initializers_file_folder_path", str(weights))
    loaded = _onnxruntime().InferenceSession(path.read_bytes(), options, providers=[*dict.fromkeys([provider, CPU])])
    # It falls back on the CPU with no more than a line in its log.
    if provider not in loaded.get_providers():
        raise InputError(f"onnxruntime could not start its {provider}; check the GPU's driver, or choose the CPU")
    return loaded
