"""The sizes of outlined objects, in pixels."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely

from shapestudio.geometry.polygons import SAME_POINT, region_of
from shapestudio.measuring.steps import Rings, without_steps
from shapestudio.progress import Progress, Step, silent

ELONGATED = 1.15
"""The ratio of an object's spreads along and across, from which its axis of inertia is steady against noise."""
POINTING = 1.05
"""An object that is not this much longer than wide points nowhere."""
_AT_ONCE = 500
"""Objects. More would only take more memory."""


class Sizes(NamedTuple):
    """Each is (n,), and NaN for an object without an outline."""

    length: np.ndarray
    """The extent along the long axis."""
    width: np.ndarray
    area: np.ndarray
    """Without holes."""
    perimeter: np.ndarray
    """Of all pieces and holes."""
    centroid_x: np.ndarray
    centroid_y: np.ndarray
    angle: np.ndarray
    """Of the long axis, in degrees clockwise from the horizontal, from -90 up to 90."""


def outline_sizes(outlines: Sequence[Sequence[np.ndarray]], progress: Progress = silent) -> Sizes:
    """Each outline is the polygons of one object, which may overlap, cross themselves, and have holes."""
    sizes = np.full((len(Sizes._fields), len(outlines)), np.nan)
    for start in range(0, len(outlines), _AT_ONCE):
        progress(Step("Measuring", start, len(outlines)))
        pieces, owners = _pieces(outlines[start : start + _AT_ONCE])
        if len(pieces):
            outlined, owners = np.unique(owners, return_inverse=True)
            sizes[:, start + outlined] = _sizes(pieces, owners)
    return Sizes(*sizes)


def _pieces(outlines: Sequence[Sequence[np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    """Valid polygons that do not overlap, and the index of each one's object. Slits become the holes they lead to."""
    given = [(index, ring) for index, rings in enumerate(outlines) for ring in rings if len(ring) >= 3]
    if not given:
        return np.empty(0, object), np.empty(0, int)
    owners, rings = np.array([index for index, _ in given]), [ring for _, ring in given]
    given_rings = Rings(np.concatenate(rings), np.repeat(np.arange(len(rings)), list(map(len, rings))))
    shapes = np.asarray(shapely.polygons(shapely.linearrings(given_rings.points, indices=given_rings.ring)))
    is_plain = shapely.is_valid(shapes) & ~_have_slits(given_rings)
    owners, firsts, counts = np.unique(owners, return_index=True, return_counts=True)
    shapes = shapes[firsts]
    for place in np.flatnonzero((counts > 1) | ~is_plain[firsts]):
        shapes[place] = region_of(outlines[owners[place]])
    for _ in range(2):  # A collection may hold multipolygons.
        shapes, index = shapely.get_parts(shapes, return_index=True)
        owners = owners[index]
    has_area = shapely.area(shapes) > 0
    return shapely.orient_polygons(shapes[has_area]), owners[has_area]


def _have_slits(rings: Rings) -> np.ndarray:
    """Whether each passes one place twice. Two such points are neighbours, or nearly, when sorted along a slope."""
    order, sizes = np.lexsort((rings.points @ (1, np.pi), rings.ring)), np.bincount(rings.ring)
    found = np.zeros(len(sizes), bool)
    for first, second in ((order[:-lag], order[lag:]) for lag in (1, 2, 3)):
        ring, between = rings.ring[first], np.abs(first - second)
        is_near = np.abs((rings.points[first] - rings.points[second]) @ (1, 1j)) < SAME_POINT
        found[ring[is_near & (ring == rings.ring[second]) & (between > 1) & (between < sizes[ring] - 1)]] = True
    return found


def _sizes(pieces: np.ndarray, owners: np.ndarray) -> Sizes:
    boundaries, piece = shapely.get_rings(pieces, return_index=True)
    points, ring = shapely.get_coordinates(boundaries, return_index=True)
    is_new = np.r_[(np.diff(ring) == 0) & np.diff(points, axis=0).any(axis=1), False]
    rings, owners = Rings(points[is_new], ring[is_new]), owners[piece]
    # A mask's area is the count of its pixels, so only lengths need the steps gone.
    area, centroid, spread, stretch = _moments(rings, owners[rings.ring])
    rings = without_steps(rings)
    points, owner = rings.points @ [1, 1j], owners[rings.ring]
    starts = np.flatnonzero(np.diff(owner, prepend=-1))
    axis, stops = np.exp(0.5j * np.angle(stretch)), [*starts[1:], len(points)]
    for index in np.flatnonzero(spread + np.abs(stretch) < ELONGATED**2 * (spread - np.abs(stretch))):
        axis[index] = _along_narrowest(rings.points[starts[index] : stops[index]])
    turned = points / axis[owner]
    along, across = (
        np.maximum.reduceat(one, starts) - np.minimum.reduceat(one, starts) for one in (turned.real, turned.imag)
    )
    length, width = np.maximum(along, across), np.minimum(along, across)
    angle = (np.angle(axis, deg=True) + 90 * (across > along) + 90) % 180 - 90
    perimeter = np.bincount(owner, np.abs(points[rings.neighbours()[1]] - points))
    angle[length < POINTING * width] = np.nan
    return Sizes(length, width, area, perimeter, centroid.real, centroid.imag, angle)


def _moments(rings: Rings, owner: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each object's area, its centroid, and the means of |z|² and of z² about that, for its points z = x + iy."""
    starts, points = np.flatnonzero(np.diff(owner, prepend=-1)), rings.points @ [1, 1j]
    # The sums are over the triangles between each edge and the object's first point.
    a = points - points[starts][owner]
    b = a[rings.neighbours()[1]]
    triangles = (a.conj() * b).imag / 2
    area = np.add.reduceat(triangles, starts)
    centre, absolute, square = (
        np.add.reduceat(triangles * mean, starts) / area
        for mean in ((a + b) / 3, (a * a.conj() + b * b.conj() + a * b.conj()).real / 6, (a * a + b * b + a * b) / 6)
    )
    return area, centre + points[starts], absolute - np.abs(centre) ** 2, square - centre**2


def _along_narrowest(points: np.ndarray) -> complex:
    """The direction of the jaws of calipers that are closed as far as they go. One lies on a side of the hull."""
    import cv2

    hull = points[cv2.convexHull((points - points[0]).astype(np.float32), returnPoints=False).ravel()] @ [1, 1j]
    hull = hull[:: len(hull) // 1000 + 1]
    sides = np.exp(1j * np.angle(np.diff(hull, append=hull[0])))
    return complex(sides[np.ptp((hull / sides[:, None]).imag, axis=1).argmin()])
