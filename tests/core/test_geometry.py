import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shapestudio.detection.maps import ScoreMap, find_peaks, suppress
from shapestudio.geometry import strokes as curves
from shapestudio.geometry.boxes import Box, overlaps
from shapestudio.geometry.placement import Placement, search_stances
from shapestudio.geometry.silhouettes import closing_lines, silhouette
from shapestudio.learning.svm import train_svm
from shapestudio.parallel import ordered_map
from tests.core.drawn import circle


def enclosed(strokes):
    return sum(cv2.contourArea(ring.astype(np.float32)) for ring in silhouette(strokes, closing_lines(strokes)))


def test_overlap_of_known_boxes():
    assert overlaps([Box(0, 0, 2, 2)], [Box(1, 0, 3, 2), Box(5, 5, 6, 6)])[0] == pytest.approx([1 / 3, 0])


@given(st.floats(-3, 3), st.booleans(), st.floats(0.1, 500))
def test_a_placement_can_be_undone(angle, mirrored, size):
    placement, points = Placement(7, -3, size, angle, mirrored), circle(0, 0, 1, 9)
    assert placement.to_model(placement.to_image(points)) == pytest.approx(points, abs=1e-9)


def test_a_full_turn_is_searched_once():
    angles = np.sort([stance.angle % (2 * np.pi) for stance in search_stances(mirror=False, rotation=np.pi)])
    assert np.diff(np.r_[angles, 2 * np.pi]) == pytest.approx(np.radians(18))


def test_a_broken_ring_closes_to_its_disc():
    ring = circle(0, 0, 50)
    assert enclosed([ring[:60], ring[70:130][::-1], ring[145:190]]) == pytest.approx(np.pi * 50**2, rel=0.04)


def test_an_open_cup_is_closed_across_its_mouth():
    cup = curves.resample(np.array([[0, 0], [0, 80], [40, 80], [40, 0]], float), 4)
    assert enclosed([cup]) == pytest.approx(40 * 80, rel=0.04)


def test_strokes_that_lead_into_each_other_are_joined():
    ring = circle(0, 0, 50)
    (joined,) = curves.join([ring[:95], ring[100:195][::-1]], reach=15)
    assert curves.is_closed(joined)
    assert curves.length(joined) == pytest.approx(2 * np.pi * 50, rel=0.01)


def test_a_run_passes_through_the_joint_of_a_ring():
    ring = circle(0, 0, 50)
    (run,) = curves.runs(ring, ring[:, 0] > 0)
    assert curves.length(run) == pytest.approx(np.pi * 50, rel=0.03)


def test_suppression_keeps_the_best_of_overlapping_and_nested_boxes():
    boxes = np.array([[0, 0, 10, 10], [1, 0, 11, 10], [20, 0, 30, 10], [22, 2, 25, 5]])
    assert suppress(boxes, np.array([0.5, 0.9, 0.7, 0.6]), overlap=0.3, inside=0.7) == [1, 2]


def test_a_peak_is_found_between_cells():
    rows, columns = np.indices((9, 9))
    values = (9 - (columns - 4.3) ** 2 - (rows - 2.6) ** 2).astype(np.float32)
    (peak,) = find_peaks(
        [ScoreMap(values, (100, 50), (10, 10), 20)], [Box(-1, -0.5, 1, 0.5)], most=5, overlap=0.5, above=0
    )
    assert peak.box == pytest.approx((123, 66, 163, 86), abs=0.01)


def test_the_svm_finds_the_widest_margin():
    features = np.array([[1, 0], [1, 3], [-1, 0], [-1, 3], [4, 1], [9, 9]], np.float32)
    weights, bias = train_svm(features, np.array([1, 1, 0, 0, 1, 0], bool), np.array([1e4] * 5 + [0]))
    assert [*weights, bias] == pytest.approx([1, 0, 0], abs=0.1)


def test_a_parallel_map_keeps_order_and_reads_only_a_little_ahead():
    taken = []
    results = ordered_map(lambda x: x * x, (taken.append(x) or x for x in range(1000)), workers=2)
    assert [next(results) for _ in range(5)] == [0, 1, 4, 9, 16]
    results.close()
    assert len(taken) < 20
