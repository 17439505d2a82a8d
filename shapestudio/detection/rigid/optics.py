"""Where a blurred picture of a perfect part has its edges: corners are rounded, holes shrink, thin webs widen."""

import math
from dataclasses import dataclass

import numpy as np

from shapestudio.compiled import kernel
from shapestudio.detection.rigid.outline import Samples


@dataclass(frozen=True, eq=False)
class Blurred:
    """For each sample of an outline."""

    offsets: np.ndarray
    """From the sample to the edge along its normal, in model units."""
    normals: np.ndarray
    strengths: np.ndarray
    """1 for a straight edge that stands alone; 0 where the blur leaves no edge."""


def blurred(samples: Samples, blur: float) -> Blurred:
    """`blur` is a Gaussian's standard deviation in model units. The samples must be no further apart than that."""
    order = np.argsort(samples.points.real)
    found = _edges_of_blur(samples.points[order] / blur, samples.normals[order], samples.lengths[order] / blur)
    offsets, normals, strengths = (one[np.argsort(order)] for one in found)
    return Blurred(offsets * blur, normals, strengths)


@kernel
def _edges_of_blur(
    points: np.ndarray, normals: np.ndarray, lengths: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The gradient of a blurred silhouette is the blurred sum of its normals. Points are sorted by x; the blur is 1."""
    count, first = len(points), 0
    offsets, seen, strengths = np.zeros(count), normals.copy(), np.zeros(count)
    for i in range(count):
        while points[first].real < points[i].real - 4.5:
            first += 1
        offset = 0.0
        for _ in range(4):
            gradient, slope = 0j, 0.0
            for j in range(first, count):
                apart = points[j] - points[i] - offset * normals[i]
                if apart.real > 5.5:
                    break
                if abs(apart.imag) < 4:
                    apart *= normals[i].conjugate()
                    part = normals[j] * normals[i].conjugate() * lengths[j]
                    part *= math.exp(-(apart.real**2 + apart.imag**2) / 2)
                    gradient += part
                    slope += part.real * apart.real
            strengths[i] = gradient.real / math.sqrt(2 * math.pi)
            step = min(max(slope / max(gradient.real, 1e-9), -0.6), 0.6)
            offset += step
            seen[i] = normals[i] * gradient / max(abs(gradient), 1e-12)
            if abs(step) < 0.02:
                break
        offsets[i] = offset
        if abs(offset) > 1.3 or strengths[i] < 0.05:
            offsets[i], seen[i], strengths[i] = 0.0, normals[i], 0.0
    return offsets, seen, strengths
