"""The figure network of format 1. It reads the maps of the first feature network."""

import numpy as np

from shapestudio.networks.runtime import planes, run_shipped
from shapestudio.networks.shipped import ShippedNetwork

FIRST_FIGURE = ShippedNetwork("figure-1", "figure.onnx")


def run_figure_network(
    rgb: np.ndarray,
    boundaries: np.ndarray,
    texture: np.ndarray,
    appearance: np.ndarray,
    box: np.ndarray,
    silhouette: np.ndarray,
) -> np.ndarray:
    """The logit (h, w) that each pixel is of the object, given masks in [0, 1] of its box and rough silhouette."""
    stack = planes(rgb, boundaries, box, silhouette)
    logits = run_shipped(FIRST_FIGURE.file, planes=stack, texture=texture[None], appearance=appearance[None])[0]
    return logits[0, 0, : rgb.shape[0], : rgb.shape[1]]
