import numpy as np
import pytest

from shapestudio.detection.rigid.report import PartReport, State
from shapestudio.geometry.masks import ring_area
from tests.rigid.scenes import BRACKET, circle, error, model_of, picture, placed, pose, ring

OUTER, LARGE, SMALL = BRACKET
TRUTH = pose(200.3, 150.6, 33, 1.5)


def dented(depth):
    """Along the bottom edge, between x = -6 and 6."""
    return [ring(*OUTER[:5], (6, 40), (6, 40 - depth), (-6, 40 - depth), (-6, 40), OUTER[5]), LARGE, SMALL]


@pytest.fixture(scope="module")
def bracket():
    return model_of(BRACKET, tolerance=1)


@pytest.mark.parametrize(
    ("rings", "fault", "units", "place"),
    [
        (dented(4), "too little material", 4, (0, 40)),
        (dented(-3), "too much material", 3, (0, 40)),
        (dented(1), "too little material", 1, (0, 40)),
        ([OUTER, circle(-27, -20, 9.5), SMALL], "too little material", 1.5, (-27, -20)),
        ([OUTER, LARGE, SMALL + np.array([2.5, 0])], None, 2.5, (25, 26)),
        ([OUTER, LARGE], "missing edge", None, (25, 26)),
        ([*BRACKET, circle(-20, 22, 4)], "extra edge", 20.5, (-20, 22)),
    ],
)
def test_a_fault_is_measured_named_and_placed_and_leaves_the_pose_alone(bracket, rings, fault, units, place):
    (one,) = bracket.detect(picture((rings, TRUTH, 200)))
    report = PartReport.of(one)
    assert report.passed is False and report.visible == 1
    assert fault in (None, report.inspection.fault)
    assert one.deviation == pytest.approx(1.5 * units, rel=0.1, abs=0.25) if units else one.deviation > 6
    assert np.hypot(*(placed(np.array(place), TRUTH) - report.inspection.worst)) < 15
    assert error(one, TRUTH) < 0.15


def test_a_sound_part_passes_and_scores_more_than_a_faulty_one(bracket):
    (sound,), (faulty,) = (bracket.detect(picture((rings, TRUTH, 200))) for rings in (BRACKET, [OUTER, LARGE]))
    assert sound.extra["passed"] is True
    assert 0.5 < faulty.score < 0.95 < sound.score


def test_the_signed_distance_runs_along_the_whole_outline(bracket):
    (one,) = bracket.detect(picture((dented(4), TRUTH, 200)))
    outer, *holes = map(np.array, PartReport.of(one).inspection.profile)
    in_dent = np.hypot(*(outer[:, :2] - placed(np.array([0, 40]), TRUTH)).T)
    assert outer[in_dent < 5, 2] == pytest.approx(-6, abs=0.3)
    assert np.abs(np.r_[outer[in_dent > 13, 2], *(hole[:, 2] for hole in holes)]).max() < 0.4


def test_a_missing_hole_is_not_drawn(bracket):
    (one,) = bracket.detect(picture(([OUTER, LARGE], TRUTH, 200)))
    assert len(one.strokes) == 2
    assert sum(map(ring_area, one.polygons)) == pytest.approx(2.25 * (ring_area(OUTER) - ring_area(LARGE)), rel=0.005)
    assert {row[3] for row in PartReport.of(one).inspection.profile[2]} == {State.MISSING}


def test_a_bite_is_a_fault_and_the_same_stretch_under_something_is_hidden(bracket):
    (bitten,) = bracket.detect(picture((BRACKET, TRUTH, 200), ([circle(0, 44, 14)], TRUTH, 60)))
    (covered,) = bracket.detect(picture((BRACKET, TRUTH, 200), ([circle(0, 44, 14)], TRUTH, 120)))
    assert bitten.deviation == pytest.approx(15, abs=1) and bitten.extra["visible"] == 1
    assert covered.deviation < 0.6 and 0.9 < covered.extra["visible"] < 0.96


def test_with_the_cameras_scale_a_part_of_the_wrong_size_fails(bracket):
    large = picture((BRACKET, pose(200, 150, 33, 1.56), 200))
    held = model_of(BRACKET, unit="mm", scale="1.5 px/mm", tolerance="0.5 mm")
    assert bracket.detect(large)[0].extra["passed"] is True
    assert held.detect(large)[0].extra["passed"] is False
    assert held.detect(picture((BRACKET, TRUTH, 200)))[0].extra["passed"] is True
