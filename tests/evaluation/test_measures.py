import numpy as np
import pytest

from shapestudio.annotations import Annotation
from shapestudio.evaluation.learning_curve import LearningCurve, LearningPoint
from shapestudio.evaluation.matching import Criterion, Verdict
from shapestudio.evaluation.measures import measure
from shapestudio.evaluation.neighbours import Neighbours
from shapestudio.evaluation.outlines import outline_accuracy
from shapestudio.geometry.boxes import Box, intersections
from tests.evaluation.samples import LABEL, image, square
from tests.project.support import peak_memory


@pytest.fixture
def worked():
    """Right, wrong, right, wrong, wrong; and one of three objects is never found."""
    return measure(
        [
            (
                image(square(0), square(200)),
                [square(0, 0.9), square(5, 0.3), square(205, 0.4), square(0, 1, label="x")],
            ),
            (image(square(0), name="b.png"), [square(60, 0.2)]),
            (image(name="c.png"), [square(0, 0.8)]),
        ],
        LABEL,
    )


def test_a_worked_example(worked):
    np.testing.assert_allclose(worked.curve.fppi, np.array([0, 1, 1, 2, 3]) / 3)
    np.testing.assert_allclose(worked.curve.precision, [1, 1 / 2, 2 / 3, 2 / 4, 2 / 5])
    assert (worked.detection_rate(0.3), worked.detection_rate(0.4)) == pytest.approx((1 / 3, 2 / 3))
    assert worked.average_precision == pytest.approx((1 + 2 / 3) / 3)
    assert worked.threshold_at(0.4) == 0.4
    point = worked.at(0.5)
    assert (point.found, point.missed, point.false_alarms, point.precision, point.f1) == (1, 2, 1, 0.5, 0.4)


def test_mistakes_are_named(worked):
    assert [(one.image.name, one.score) for one in worked.misses(0.5)] == [("b.png", None), ("a.png", 0.4)]
    assert [one.verdict for one in worked.false_alarms(0)] == [Verdict.BACKGROUND, Verdict.DUPLICATE, Verdict.MISPLACED]


@pytest.mark.parametrize(
    ("found", "pascal", "loose"),
    [
        (square(30, 1), 1, 1),
        (square(75, 1), 0, 1),
        (square(85, 1), 0, 0),
        (square(0, 1, side=40), 0, 0),
        (square(0, 1, side=230), 0, 0),
    ],
)
def test_the_criteria(found, pascal, loose):
    rates = [measure([(image(square(0)), [found])], LABEL, criterion=one).at(0).recall for one in Criterion]
    assert rates == [pascal, loose]


def test_equal_scores_are_taken_together():
    evaluation = measure([(image(square(0)), [square(0, 0.5), square(300, 0.5)])], LABEL)
    assert (evaluation.detection_rate(0.4), evaluation.average_precision) == (0, 0.5)


def test_without_detections_everything_is_missed():
    evaluation = measure([(image(square(0)), [])], LABEL)
    assert (evaluation.detection_rate(), evaluation.average_precision, evaluation.outlines) == (0, 0, None)
    assert len(evaluation.misses(0)) == 1


def test_unfinished_images_count_objects_but_no_false_alarms():
    unfinished = (image(square(0), finished=False), [square(0, 0.6), square(300, 0.9)])
    mixed = measure([unfinished, (image(), [square(0, 0.1)])], LABEL)
    assert (mixed.average_precision, mixed.at(0.5).false_alarms, mixed.curve.fppi[-1]) == (1, 0, 1)
    alone = measure([unfinished], LABEL)
    assert (alone.at(0.5).recall, alone.at(0.5).f1, alone.average_precision, alone.detection_rate()) == (1, *[None] * 3)
    assert "only recall" in alone.notes[0]


def test_a_crowd_is_neither_missed_nor_a_false_alarm():
    truth = image(square(0), square(300, side=400, crowd=True))
    evaluation = measure([(truth, [square(400, 0.9), square(0, 0.8)])], LABEL)
    assert (evaluation.objects, evaluation.average_precision) == (1, 1)


def test_coverage_and_precision_of_known_lines():
    true = Annotation(LABEL, Box(0, 0, 1000, 1), strokes=(np.array([[0.0, 0], [1000, 0]]),))
    half, stray = np.array([[0.0, 20], [500, 20]]), np.array([[0.0, 300], [1500, 300]])
    accuracy = outline_accuracy([([half, stray], true), ([half], square(0))])
    assert accuracy.coverage == pytest.approx((500 + np.sqrt(40**2 - 20**2)) / 1000, abs=0.002)
    assert accuracy.precision == pytest.approx(0.25, abs=0.002)
    assert (accuracy.tight, accuracy.objects) == (0, 1)


def test_a_polygon_serves_as_the_true_outline():
    corners = Box(0, 0, 100, 100).corners
    found = square(0, 0.9, strokes=(corners[[0, 1, 2, 3, 0]],))
    outlines = measure([(image(square(0, polygons=(corners,))), [found])], LABEL).outlines
    assert (outlines.coverage, outlines.precision, outlines.tight) == (1, 1, 1)


@pytest.mark.parametrize(
    ("gains", "helps", "words"),
    [
        ((0.1, 0.15, 0.2), True, "are likely"),
        ((0, 0.01, -0.01), False, "unlikely"),
        ((-0.3, 0.05, 0.4), None, "differ too much"),
    ],
)
def test_the_learning_curves_advice(gains, helps, words):
    folds = np.add(0.5, gains)
    curve = LearningCurve("AP", (LearningPoint(5, 0.5, (0.5,) * 3), LearningPoint(10, folds.mean(), tuple(folds))))
    assert curve.more_boxes_help is helps
    assert words in curve.advice


def test_a_crowded_image_is_judged_without_a_table_of_all_pairs():
    crowd = [square(200 * place) for place in range(500)]
    with peak_memory() as peak:
        assert measure([(image(*crowd), crowd)], LABEL).at(0.5).found == len(crowd)
        assert peak() < 4000 * len(crowd)


def test_neighbours_are_the_boxes_that_share_some_area():
    corners = np.random.default_rng(0).integers(0, 30, (200, 2))
    boxes = np.hstack([corners, corners + np.random.default_rng(1).geometric(0.2, (200, 2))])
    neighbours = Neighbours(boxes)
    for box, shared in zip(boxes, intersections(boxes, boxes), strict=True):
        assert neighbours.of(Box(*box)) == np.flatnonzero(shared).tolist()
