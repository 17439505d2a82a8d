import numpy as np
import pytest
import shapely

import shapestudio
from benchmarks.sizes import scene
from shapestudio.geometry.boxes import Box
from shapestudio.geometry.masks import mask_to_polygons
from shapestudio.geometry.polygons import rings_of, simple_rings
from shapestudio.geometry.rings import join_rings
from shapestudio.measuring.sizes import outline_sizes

TURN = np.linspace(0, 2 * np.pi, 1440, endpoint=False)


def placed(ring, degrees, centre=(120.3, 110.6)):
    points = (ring @ [1, 1j]) * np.exp(1j * np.radians(degrees))
    return np.column_stack([points.real, points.imag]) + centre


def ellipse(a, b):
    return np.column_stack([a * np.cos(TURN), b * np.sin(TURN)])


def sizes_of(*rings):
    return [float(one[0]) for one in outline_sizes([rings])]


def mask_of(region):
    y, x = np.mgrid[:240, :240] + 0.5
    return shapely.contains_xy(region, x, y)


@pytest.mark.parametrize("degrees", [0, 30, -75])
def test_a_turned_rectangle_has_its_own_sides(degrees):
    ring = placed(Box(-50, -20, 50, 20).corners, degrees)
    assert sizes_of(ring) == pytest.approx([100, 40, 4000, 280, 120.3, 110.6, degrees], abs=1e-6)
    assert sizes_of(ring[::-1]) == pytest.approx(sizes_of(ring), abs=1e-6)


def test_what_is_round_or_square_has_true_sides_and_no_angle():
    for ring, side in ((Box(-30, -30, 30, 30).corners, 60), (ellipse(40, 40), 80)):
        length, width, *_, angle = sizes_of(placed(ring, 20))
        assert (length, width) == pytest.approx((side, side), rel=1e-4) and np.isnan(angle)


def test_a_slit_is_no_part_of_the_perimeter():
    outer, hole = Box(0, 0, 100, 40).corners, Box(60, 10, 80, 30).corners
    for rings in (
        [join_rings([outer, hole[::-1]])],
        [join_rings([outer, hole])],
        rings_of(shapely.Polygon(outer, [hole])),
    ):
        assert sizes_of(*rings)[:5] == pytest.approx([100, 40, 3600, 360, (4000 * 50 - 400 * 70) / 3600], abs=0.2)


def test_pieces_that_overlap_or_cross_count_once():
    assert sizes_of(Box(0, 0, 60, 40).corners, Box(40, 0, 100, 40).corners)[:4] == pytest.approx([100, 40, 4000, 280])
    assert sizes_of(np.array([(0, 0), (100, 40), (100, 0), (0, 40.0)]))[2] == pytest.approx(2000)


@pytest.mark.parametrize("degrees", [0, 10, 45])
def test_the_steps_of_a_mask_do_not_lengthen_it(degrees):
    region = shapely.Polygon(placed(ellipse(90, 40), degrees), [placed(ellipse(30, 15), degrees)])
    stepped = mask_to_polygons(mask_of(region))
    for rings in (stepped, simple_rings(stepped)):
        assert sizes_of(*rings)[:4] == pytest.approx([180, 80, region.area, region.length], rel=0.007)


def test_the_true_corners_of_a_mask_stay():
    region = shapely.box(20, 20, 120, 60) - shapely.box(20, 20, 21, 21)
    assert sizes_of(*mask_to_polygons(mask_of(region)))[:4] == pytest.approx([100, 40, 3999, 280], rel=0.005)


def test_what_encloses_nothing_has_no_sizes():
    line, square = np.array([(0, 0), (5, 5), (9, 9.0)]), Box(0, 0, 4, 4).corners
    areas = outline_sizes([(), (line,), (line[:2],), (square,), (np.zeros((4, 2)),)]).area
    np.testing.assert_array_equal(areas, [np.nan, np.nan, np.nan, 16, np.nan])


def test_rendered_objects_are_measured_within_a_percent_through_the_outlining():
    rng, errors = np.random.default_rng(3), []
    for number in range(6):
        picture, ring, truth = scene(number, 160, rng, number % 3)
        (found,) = shapestudio.outline(picture, [Box.around(ring).grown(number)], networks="small")
        errors.append(np.divide(sizes_of(*found.polygons)[:4], truth) - 1)
    assert np.abs(errors).max() < 0.01 and np.abs(np.mean(errors, axis=0)).max() < 0.004


def test_a_hole_stays_a_hole_on_crisp_edges():
    washer = shapely.Polygon(placed(ellipse(80, 80), 0), [placed(ellipse(35, 35), 0)])
    y, x = (np.mgrid[:960, :960] + 0.5) / 4
    cover = shapely.contains_xy(washer, x, y).reshape(240, 4, 240, 4).mean(axis=(1, 3))
    picture = (220 - 170 * cover).astype(np.uint8)[..., None].repeat(3, axis=2)
    (found,) = shapestudio.outline(picture, [Box(*washer.bounds).grown(2)], networks="small")
    assert sizes_of(*found.polygons)[:4] == pytest.approx([160, 160, washer.area, washer.length], rel=0.004)
