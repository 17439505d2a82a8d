import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shapestudio.detection.combined.scanning import CellFilter, Grid, describe
from shapestudio.features.cells import Cells
from shapestudio.features.chains import find_chains
from shapestudio.features.codebook import build_codebook
from shapestudio.features.contours import Picture, crop_contours, find_contours
from shapestudio.features.edgels import Edgels
from shapestudio.features.figure import find_figure
from shapestudio.features.frames import Frame, search_frames, whole_frame
from shapestudio.features.kas import descriptor_segments, dissimilarities, find_kas
from shapestudio.features.segments import find_segments
from shapestudio.geometry.boxes import Box
from shapestudio.geometry.placement import Stance
from shapestudio.networks.features import FIRST_FEATURES
from shapestudio.workflows.synthetic import draw_scene
from tests.core.drawn import chains_along, circle, gap, outline_error, painted, ridge_map

ZIGZAG = np.array([[20, 20], [80, 20], [80, 70], [140, 70], [140, 140]], float)


def test_a_ridge_thins_to_one_chain_with_subpixel_positions_and_tangents():
    ring = circle(100.3, 80.6, 50)
    chains = find_chains(ridge_map([ring]))
    assert len(chains.strokes()) == 1
    assert gap(chains.edgels.points, [ring]).mean() < 0.1
    radial = (chains.edgels.points - (100.3, 80.6)) / 50
    assert np.abs((radial * chains.edgels.tangents).sum(axis=1)).max() < 0.1


def test_the_budget_keeps_the_strongest_edges():
    strong, weak = circle(50, 80, 30), circle(140, 80, 30)
    points = find_chains(ridge_map([strong]) + 0.3 * ridge_map([weak]), budget=0.008).edgels.points
    assert 150 < len(points) <= 0.008 * 160 * 200
    assert np.sum(gap(points, [strong]) < 1) > 0.9 * 2 * np.pi * 30 / 1.1


def test_a_chain_splits_at_its_corners():
    segments = find_segments(chains_along([ZIGZAG]))
    assert segments.ends == pytest.approx(np.stack([ZIGZAG[:-1], ZIGZAG[1:]], axis=1), abs=2)
    assert segments.connections.tolist() == [[0, 1], [1, 2], [2, 3]]


@pytest.mark.parametrize(
    ("other", "connected"),
    [
        ([[68, 20], [68, 80]], True),
        ([[68, -20], [68, 60]], True),
        ([[80, 20], [80, 80]], False),
        ([[10, 30], [55, 30]], False),
    ],
    ids=["across a gap", "as a T", "too far", "alongside"],
)
def test_an_end_links_to_what_lies_just_ahead(other, connected):
    assert len(find_segments(chains_along([[[10, 20], [60, 20]], other])).connections) == connected


def test_a_straight_line_is_bridged_across_a_gap_and_keeps_its_neighbours():
    segments = find_segments(chains_along([[[10, 60], [10, 20], [60, 20]], [[68, 20], [120, 20]]]))
    assert np.sort(segments.ends[-1], axis=0) == pytest.approx(np.array([[10, 20], [120, 20]]), abs=1.5)
    assert sorted(map(sorted, find_kas(segments).members.tolist())) == [[0, 1], [0, 3], [1, 2]]


@pytest.mark.parametrize("k", [1, 2, 3, 4])
def test_a_chain_of_four_segments_has_five_less_k_groups(k):
    assert find_kas(find_segments(chains_along([ZIGZAG])), k).descriptors.shape == (5 - k, 4 * k - 2)


def test_the_descriptor_of_a_right_angle():
    pas = find_kas(find_segments(chains_along([[[0, 0], [80, 0], [80, 60]]])))
    assert pas.locations[0] == pytest.approx([60, 15], abs=1)
    assert pas.scales[0] == pytest.approx(50, abs=1)
    assert dissimilarities(pas.descriptors, np.array([[0.8, 0.6, 0, np.pi / 2, 1.6, 1.2]]))[0, 0] < 0.1
    drawn = descriptor_segments(pas.descriptors)[0] * pas.scales[0] + pas.locations[0]
    assert gap(drawn.reshape(-1, 2), [[[0, 0], [80, 0], [80, 60]]]).max() < 1.5


def test_the_dissimilarity_follows_the_formula_in_either_order():
    a, b = np.array([[1, 0, 0.1, 1.0, 1, 1]]), np.array([[0.8, 0.6, np.pi - 0.1, 1.3, 2, 1]])
    expected = 4 * np.hypot(0.2, 0.6) + 2 * (0.2 + 0.3) + np.log(2)
    assert dissimilarities(a, b)[0, 0] == pytest.approx(expected, rel=1e-5)
    assert dissimilarities(a[:, [0, 1, 3, 2, 5, 4]] * [-1, -1, 1, 1, 1, 1], b)[0, 0] == pytest.approx(
        expected, rel=1e-5
    )


@given(st.floats(0.8, 4), st.floats(-500, 500), st.integers(2, 4))
def test_descriptors_ignore_position_scale_and_direction_of_travel(zoom, shift, k):
    first, second = (find_kas(find_segments(chains_along([one])), k) for one in (ZIGZAG, ZIGZAG[::-1] * zoom + shift))
    assert dissimilarities(first.descriptors, second.descriptors).min(axis=1).max() < 0.3 * k


def test_the_codebook_finds_the_clusters_commonest_first():
    centres = np.array([[1, 0, 0.3, 1.5, 1, 1], [0, 1, 0.8, 2.4, 1.5, 0.5]])
    samples = np.repeat(centres, [10, 30], axis=0) + np.random.default_rng(0).normal(0, 0.02, (40, 6))
    codebook = build_codebook(samples, threshold=2.0, most_types=100)
    assert codebook.types == pytest.approx(centres[::-1], abs=0.05)
    assert codebook.frequencies.tolist() == [0.75, 0.25]
    assert codebook.similarities(centres) == pytest.approx(np.array([[0, 1], [1, 0]]), abs=0.15)


@pytest.mark.parametrize("zoom", [0.5, 1, 6])
def test_the_network_finds_a_disc_at_any_resolution(zoom):
    ring = circle(200, 150, 80) * zoom
    edgels = find_contours(painted([ring], (int(300 * zoom), int(400 * zoom)))).edgels
    strong = edgels.points[edgels.strengths > 0.3]
    assert len(strong) > 400
    assert gap(strong, [ring]).mean() < 0.8 * max(zoom, 1)


@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (300, 400)])
@pytest.mark.parametrize("grey", [0, 128, 255])
def test_a_blank_picture_has_no_edges(shape, grey):
    contours = find_contours(np.full((*shape, 3), grey, np.uint8))
    assert (len(contours.edgels), len(contours.pas)) == (0, 0)


def test_a_users_edge_map_replaces_the_networks():
    ring = circle(100, 80, 50)
    picture = Picture(painted([circle(40, 40, 20)], (160, 200)), (ridge_map([ring]) > 0.85).astype(np.float32))
    assert gap(find_contours(picture).edgels.points, [ring]).max() < 1


@given(st.integers(600, 6000), st.integers(600, 6000), st.floats(0, 1), st.floats(0, 1), st.floats(0, 1))
def test_some_frame_holds_any_object_above_the_minimum_size(width, height, x, y, size):
    side = 30 * (min(width, height) / 30) ** size
    left, top = x * (width - side), y * (height - side)
    corners = Box(left, top, left + side, top + side).corners
    frames = search_frames(width, height, 30)
    assert any(
        one.smallest - 1e-6 <= side <= one.largest and one.region.grown(1e-6).contains(corners).all() for one in frames
    )


def test_the_figure_of_a_ring_has_its_hole():
    outer, inner = circle(200, 150, 80), circle(200, 150, 45)
    figure = find_figure(crop_contours(Picture(painted([outer, inner])), Box.around(outer)), Box.around(outer))
    ((found, holes),) = figure.rings()
    assert outline_error([found], [outer]) < 1
    assert outline_error(holes, [inner]) < 1


@pytest.mark.parametrize("stance", [Stance(), Stance(0.7, True, 1.2)])
def test_scanning_scores_what_describing_sees(stance):
    box, cells = Box.centred(0, 0, 1.25, 0.8), find_contours(draw_scene(0).rgb).cells
    weights = (
        np.random.default_rng(0)
        .normal(size=(Grid.over(box).rows, Grid.over(box).columns, cells.channels))
        .astype(np.float32)
    )
    scanner = CellFilter(box, weights, 0.5)
    for one in scanner.scan(cells, [stance])[1::3]:
        for row, column in ((0, 0), (one.values.shape[0] // 2, one.values.shape[1] - 2)):
            x, y = np.add(one.origin, np.multiply(one.cell, (column, row)))
            assert one.values[row, column] == pytest.approx(
                scanner.score(describe(cells, scanner.grid, stance.at(x, y, one.size))), abs=0.05
            )


@pytest.mark.parametrize("size", [(700, 500), (2501, 1803), (6001, 4003)])
def test_a_working_copy_keeps_the_place_of_things(size):
    image, (x, y) = np.zeros(size[::-1], np.uint8), np.multiply(size, 0.9).astype(int)
    image[y - 40 : y + 40, x - 40 : x + 40] = 255
    frame = whole_frame(*size)
    copy = frame.cut(image)
    centre = np.average(np.argwhere(copy)[:, ::-1] + 0.5, axis=0, weights=copy[copy > 0])
    assert centre == pytest.approx(frame.to_working(np.array([x, y])), abs=0.05)


@pytest.mark.parametrize("side", [2.5, 8, 20])
def test_a_cell_on_a_line_holds_its_strength_in_its_orientation(side):
    points = np.column_stack([np.full(200, 4.5 * side), np.arange(200) + 0.5])
    edgels = Edgels(points, np.tile([0.0, 1.0], (200, 1)), np.full(200, 0.8))
    edges = Cells(
        Frame(Box(0, 0, 200, 200), 1.0), (200, 200), edgels, np.zeros((64, 13, 13), np.float32), FIRST_FEATURES
    ).edges(side)
    assert edges[4, 4].argmax() == 4
    assert edges[4, 4].sum() == pytest.approx(0.8, rel=0.12)
    assert np.delete(edges, 4, axis=0).max() < 1e-6
