"""An object's outer boundary as evenly spaced complex points, x + iy, clockwise on the screen."""

import numpy as np

from shapestudio.annotations import Annotation
from shapestudio.geometry.complex_points import as_complex
from shapestudio.geometry.masks import ring_area
from shapestudio.geometry.polygons import with_slits_shut
from shapestudio.geometry.strokes import is_closed


def outer_ring(one: Annotation, count: int) -> np.ndarray | None:
    """(count,) around its largest piece, without holes. None if its outline encloses nothing."""
    rings = one.polygons or [stroke[:-1] for stroke in one.strokes if is_closed(stroke)]
    if not rings or not one.has_outline:
        return None
    (largest,) = with_slits_shut([max(rings, key=ring_area)] if len(rings) > 1 else rings)
    ring = _largest_loop(as_complex(largest))
    area = _signed_area(ring)
    return evenly_spaced(ring if area > 0 else ring[::-1], count) if area else None


def evenly_spaced(ring: np.ndarray, count: int) -> np.ndarray:
    """From the ring's first point on."""
    closed = np.append(ring, ring[0])
    along = np.append(0, np.abs(closed[1:] - closed[:-1]).cumsum())
    return np.interp(np.arange(count) * (along[-1] / count), along, closed)


def _largest_loop(ring: np.ndarray) -> np.ndarray:
    """A slit to a hole, or a detour to another piece, leaves and comes back through the same point."""
    corners = ring.tolist()
    if len(set(corners)) == len(corners):
        return ring
    path: dict[complex, None] = {}
    loops = []
    for corner in corners:
        if corner in path:
            loop = []
            while (last := path.popitem()[0]) != corner:
                loop.append(last)
            loops.append(np.array([corner, *reversed(loop)]))
        path[corner] = None
    return max([*loops, np.array(list(path))], key=lambda loop: abs(_signed_area(loop)))


def _signed_area(ring: np.ndarray) -> float:
    return float(np.vdot(ring[:-1] - ring[0], ring[1:] - ring[0]).imag) / 2
