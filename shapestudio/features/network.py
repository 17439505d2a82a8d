"""One pass of the shipped network: a boundary map and appearance channels."""

import os
import threading
from functools import cache
from typing import Any

import cv2
import numpy as np

from shapestudio.resources import resource

APPEARANCE_STRIDE = 16
APPEARANCE_CHANNELS = 64
_loading = threading.Lock()


def run_network(rgb: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For uint8 (h, w, 3): boundaries (h, w) in [0, 1], then texture and appearance as (channels, rows, columns).

    Over ordinary photographs the appearance channels are uncorrelated, with zero mean and unit variance.
    """
    boundaries, texture, appearance = _run("network.onnx", rgb=_planes(rgb))
    return boundaries[0, 0, : rgb.shape[0], : rgb.shape[1]].copy(), texture[0], appearance[0]


def run_figure_network(
    rgb: np.ndarray,
    boundaries: np.ndarray,
    texture: np.ndarray,
    appearance: np.ndarray,
    box: np.ndarray,
    silhouette: np.ndarray,
) -> np.ndarray:
    """The logit (h, w) that each pixel is of the object, given masks in [0, 1] of its box and rough silhouette."""
    planes = _planes(rgb, boundaries, box, silhouette)
    logits = _run("figure.onnx", planes=planes, texture=texture[None], appearance=appearance[None])[0]
    return logits[0, 0, : rgb.shape[0], : rgb.shape[1]]


def _planes(rgb: np.ndarray, *masks: np.ndarray) -> np.ndarray:
    """A batch of one, padded to whole appearance cells."""
    down, across = (-side % APPEARANCE_STRIDE for side in rgb.shape[:2])
    planes = np.empty((1, 3 + len(masks), rgb.shape[0] + down, rgb.shape[1] + across), np.float32)
    for plane, layer in zip(planes[0], (*cv2.split(rgb), *masks), strict=True):
        plane[:] = cv2.copyMakeBorder(layer, 0, down, 0, across, cv2.BORDER_REPLICATE)
    planes[0, :3] *= 1 / 255
    return planes


def _run(name: str, **inputs: np.ndarray) -> list[np.ndarray]:
    with _loading:
        session = _session(name)
    return session.run(None, inputs)


@cache
def _session(name: str) -> Any:
    # Its official builds report usage to their maker unless told not to before they load.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    options = onnxruntime.SessionOptions()
    # Images run in parallel instead, which also keeps results the same for any number of cores.
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False
    return onnxruntime.InferenceSession(resource(name), options, providers=["CPUExecutionProvider"])
