"""Close-ups: a placed object cut out, turned upright, and analysed afresh."""

import cv2
import numpy as np

from shapestudio.features.contours import CROP_BUDGET, Contours, analyse_copy
from shapestudio.features.frames import Frame
from shapestudio.geometry.boxes import Box
from shapestudio.geometry.placement import Placement


def upright_contours(
    source: Contours, placement: Placement, size: tuple[int, int], zoom: float, *, keep_boundaries: bool = False
) -> Contours:
    """A picture of this size around the placement, with `zoom` pixels to the model unit, in its own coordinates."""
    corners = (np.array([[0.5, 0.5], [1.5, 0.5], [0.5, 1.5]]) - np.divide(size, 2)) / zoom
    origin, across, down = source.frame.to_working(placement.stretched(corners)) - 0.5
    to_source = np.column_stack([across - origin, down - origin, origin])
    rgb = _warped(source.rgb, to_source, size)
    boundaries = _warped(source.boundaries, to_source, size) if keep_boundaries else None
    return analyse_copy(rgb, Frame(Box(0, 0, *size), 1.0), boundaries, CROP_BUDGET, source.network)


def _warped(image: np.ndarray, to_source: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    while np.sqrt(abs(np.linalg.det(to_source[:, :2]))) > 1.6 and min(image.shape[:2]) > 8:
        image, to_source = cv2.pyrDown(image), to_source / 2
    return cv2.warpAffine(
        image, to_source, size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, borderMode=cv2.BORDER_REPLICATE
    )
