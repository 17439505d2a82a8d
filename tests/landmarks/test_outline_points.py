from dataclasses import replace

import numpy as np
import pytest

from shapestudio.annotations import Annotation
from shapestudio.geometry.boxes import Box
from shapestudio.geometry.complex_points import as_complex, as_points
from shapestudio.geometry.polygons import simple_rings
from shapestudio.geometry.rings import join_rings
from shapestudio.landmarks.outline_points import POINTS, corresponding_points

AROUND = np.linspace(0, 2 * np.pi, 360, endpoint=False)
ELLIPSE = 2 * np.cos(AROUND) + 1j * np.sin(AROUND)


def finned(fin: float = 0.8) -> np.ndarray:
    """An egg with a fin on one side, whose tip is its point 60."""
    return ELLIPSE * (1 + 0.25 * np.cos(AROUND) ** 3 + fin * np.exp(-(((AROUND - AROUND[60]) / 0.15) ** 2)))


def laid(shape: np.ndarray, rng: np.random.Generator, *, mirrored: bool = False) -> np.ndarray:
    turn = rng.uniform(20, 90) * np.exp(2j * np.pi * rng.random())
    return (shape.conj() if mirrored else shape) * turn + 300 + 400j


def drawn(ring: np.ndarray, rng: np.random.Generator, marks: tuple[int, ...] = ()) -> Annotation:
    """From any starting point and in either direction."""
    polygon = as_points(np.roll(ring, rng.integers(len(ring)))[:: rng.choice([-1, 1])])
    keypoints = np.column_stack([as_points(ring[list(marks)]), np.full(len(marks), 2)]) if marks else None
    return Annotation("thing", Box.around(polygon), (polygon,), keypoints=keypoints)


def places(points: np.ndarray, rings: list[np.ndarray]) -> np.ndarray:
    """The place on its own ring, in degrees, of each corresponding point."""
    return np.array([np.abs(as_complex(p)[:, None] - r).argmin(axis=1) for p, r in zip(points, rings, strict=True)])


def largest_difference(degrees: np.ndarray) -> float:
    return np.abs((degrees - degrees[0] + 180) % 360 - 180).max()


def test_points_correspond_at_any_angle_size_start_and_side():
    rng = np.random.default_rng(0)
    sides = [False, True, False, False, True, False, False]
    rings = [laid(finned(), rng, mirrored=side) for side in sides]
    found = corresponding_points([drawn(ring, rng) for ring in rings])
    assert found.points.shape == (len(rings), POINTS, 2)
    assert found.mirrored.tolist() == sides and not found.doubtful.any()
    assert largest_difference(places(found.points, rings)) <= 3


def test_a_longer_fin_does_not_push_the_points_along():
    rng = np.random.default_rng(1)
    rings = [laid(finned(fin), rng) for fin in (0.5, 0.7, 0.9, 1.1)]
    found = places(corresponding_points([drawn(ring, rng) for ring in rings]).points, rings)
    assert largest_difference(found[:, np.abs(found[1] - 60).argmin()]) <= 3


def test_landmarks_decide_what_the_outline_cannot():
    rng = np.random.default_rng(2)
    sides = [False, False, True, False, True, False]
    rings = [laid(ELLIPSE, rng, mirrored=side) for side in sides]
    assert corresponding_points([drawn(ring, rng) for ring in rings]).doubtful.all()
    found = corresponding_points([drawn(ring, rng, (0, 70, 180)) for ring in rings])
    assert found.mirrored.tolist() == sides and not found.doubtful.any()
    assert largest_difference(places(found.points, rings)) <= 3
    assert as_complex(found.points[:, 0]) == pytest.approx([ring[0] for ring in rings], abs=2)


def test_holes_and_specks_are_passed_over_and_a_bare_box_has_no_points():
    rng = np.random.default_rng(3)
    plain = drawn(laid(finned(), rng), rng)
    (ring,) = plain.polygons
    hole = (ring[::-1] - ring.mean(axis=0)) * 0.2 + ring.mean(axis=0)
    holed = replace(plain, polygons=(hole + 500, join_rings([ring, hole])))
    bare = Annotation("thing", plain.box, (plain.box.corners,))
    points = corresponding_points([plain, bare, holed, replace(holed, polygons=simple_rings(holed.polygons))]).points
    assert np.abs(points[2:] - points[0]).max() < 1
    assert np.isnan(points[1]).all() and np.isnan(corresponding_points([bare]).points).all()
