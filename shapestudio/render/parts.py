"""A model's parts as line segments."""

import numpy as np

from shapestudio.detection.shape.hough import Parts
from shapestudio.features.kas import descriptor_segments


def part_segments(parts: Parts) -> np.ndarray:
    """(n, 2, 2, 2): the end points of each part's two segments, where they lie in the model."""
    return descriptor_segments(parts.descriptors) * parts.scales[:, None, None, None] + parts.locations[:, None, None]
