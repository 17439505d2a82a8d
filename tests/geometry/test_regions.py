import numpy as np
import pytest
import shapely

from shapestudio.geometry.boxes import Box
from shapestudio.geometry.masks import mask_to_polygons, paint_ring
from shapestudio.geometry.polygons import (
    boundaries_of,
    is_simple,
    one_ring,
    pieces_of,
    region_of,
    rings_of,
    rings_within,
    simple_rings,
    with_slits_shut,
)
from shapestudio.geometry.rings import join_rings

BOW_TIE = np.array([(0.0, 0), (10, 10), (10, 0), (0, 10)])
SQUARE = Box(0, 0, 30, 30).corners


def are_valid(rings):
    return all(shapely.Polygon(ring.round(3)).is_valid for ring in rings)


def noisy_mask(seed):
    return np.random.default_rng(seed).random((24, 24)) < 0.45 + 0.02 * seed


def test_a_simple_ring_stays_as_it_is_and_a_bow_tie_becomes_two_triangles():
    square, *triangles = simple_rings([SQUARE, BOW_TIE, np.array([(0.0, 0), (5, 5), (9, 9)])])
    assert square is SQUARE
    assert [shapely.Polygon(ring).area for ring in triangles] == [25, 25]


def test_holes_in_a_row_are_reached_by_one_simple_ring_and_found_again():
    holes = [Box(left, 14, left + 2, 16).corners for left in (2, 6, 10)]
    (ring,) = rings_of(shapely.Polygon(SQUARE, holes))
    assert are_valid([ring])
    (piece,) = pieces_of(region_of([ring]))
    assert (len(piece.interiors), piece.area) == (3, pytest.approx(888, abs=0.2))


@pytest.mark.parametrize("seed", range(20))
def test_the_rings_of_a_noisy_mask_become_simple_and_cover_the_same_pixels(seed):
    mask = noisy_mask(seed)
    rings, painted = simple_rings(mask_to_polygons(mask)), np.zeros(mask.shape, np.uint8)
    assert are_valid(rings)
    for ring in with_slits_shut(rings):
        paint_ring(painted, ring, 1)
    assert np.array_equal(painted, mask)


@pytest.mark.parametrize("seed", range(20))
def test_a_scribble_becomes_simple_rings_or_one_and_covers_what_it_did(seed):
    rng = np.random.default_rng(seed)
    scribble, probes = rng.uniform(0, 100, (25, 2)), rng.uniform(0, 100, (500, 2))
    covered = shapely.contains_xy(shapely.Polygon(scribble), probes)
    for rings in (simple_rings([scribble]), [one_ring([scribble], Box(0, 0, 100, 100))]):
        assert are_valid(rings)
        assert (sum(shapely.contains_xy(shapely.Polygon(ring), probes) for ring in rings) != covered).sum() <= 1


def test_a_tangle_becomes_its_hull_but_a_ring_with_hundreds_of_slits_does_not():
    tangle = np.random.default_rng(0).uniform(0, 100, (5000, 2))
    (hull,) = simple_rings([tangle])
    assert shapely.Polygon(hull).area == pytest.approx(100**2, rel=0.01)
    sieve = np.ones((61, 61), bool)
    sieve[1::3, 1::3] = False
    assert region_of(mask_to_polygons(sieve)).area == sieve.sum()


def test_one_ring_is_cut_to_the_image_and_falls_into_its_pieces_again():
    ring = one_ring([SQUARE - 10, SQUARE + 40], Box(0, 0, 100, 100))
    assert are_valid([ring])
    assert [piece.area for piece in pieces_of(region_of([ring]))] == pytest.approx([900, 400], abs=0.5)


def test_editing_a_boundary_again_and_again_adds_no_vertices():
    rings = rings_of(shapely.Point(50, 50).buffer(30) - shapely.Point(55, 50).buffer(8))
    for _ in range(10):
        rings = rings_within(boundaries_of(rings))
    ((outer, hole),) = boundaries_of(rings)
    assert max(len(outer), len(hole)) <= 66


def test_a_slit_that_ends_in_a_sharp_notch_stays_open():
    notched = [(100, 0), (300, 0), (267.783, 99.71), (210.877, 115.787), (268.846, 100.167), (300, 300), (100, 300)]
    holed = shapely.Polygon(notched, [[(188.104, 125.94), (172, 121), (175, 137)]])
    (ring,) = rings_of(holed)
    assert are_valid([ring]) and shapely.Polygon(ring).area == pytest.approx(holed.area, abs=1)


@pytest.mark.parametrize("seed", range(5))
def test_a_hole_that_has_collapsed_to_a_line_costs_no_area(seed):
    rng, angles = np.random.default_rng(seed), np.linspace(-2, 2, 30)

    def arc(angles):
        return 50 + np.column_stack([np.cos(angles), np.sin(angles)]) * rng.normal(25, 0.05, (len(angles), 1))

    hole = np.vstack([arc(angles), arc(angles[::-1] + rng.normal(0, 0.02, len(angles)))])
    rings = simple_rings([join_rings([Box(0, 0, 100, 100).corners, hole])])
    assert all(map(is_simple, rings))
    assert region_of(rings).area == pytest.approx(100 * 100, rel=0.003)
