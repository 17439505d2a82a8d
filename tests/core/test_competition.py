import numpy as np
import pytest

from shapestudio.annotations import Annotation
from shapestudio.detection.competition import compete
from shapestudio.geometry.boxes import Box, overlaps
from shapestudio.geometry.placement import Placement
from tests.core.drawn import circle


def found(label, score, points):
    return Annotation(label, Box.around(points), score=score, model_points=points)


def rod(angle, x=100):
    return Placement(x, 100, 1, np.radians(angle)).to_image(Box(-80, -8, 80, 8).corners)


def survivors(*claims, companions=None):
    return [one.label for own in compete([[one] for one in claims], companions) for one in own]


def test_the_better_label_stays_whatever_the_order():
    nut, washer = found("nut", 0.6, circle(50, 50, 30)), found("washer", 0.9, circle(53, 50, 32))
    assert survivors(nut, washer) == survivors(washer, nut) == ["washer"]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (circle(50, 50, 40), circle(50, 50, 25)),
        (circle(50, 50, 30), circle(110, 50, 30)),
        (rod(45), rod(-45)),
        (rod(45), rod(45, x=123)),
    ],
    ids=["nested", "touching", "crossed", "side by side"],
)
def test_different_objects_both_stay(first, second):
    assert survivors(found("a", 0.9, first), found("b", 0.6, second)) == ["a", "b"]


def test_boxes_decide_where_no_shape_was_matched():
    assert survivors(found("a", 0.6, rod(45)), Annotation("b", Box.around(rod(45)), score=0.7)) == ["b"]


def test_companions_share_a_place_but_two_models_of_a_class_do_not():
    plate, pizza = found("plate", 0.9, circle(50, 50, 40)), found("pizza", 0.8, circle(50, 50, 36))
    assert survivors(plate, pizza, pizza, companions={"pizza": {"plate"}}) == ["plate", "pizza"]


def test_a_crowd_is_settled_as_comparing_all_pairs_would():
    rng = np.random.default_rng(0)
    by_model = [
        [
            Annotation(label, Box.centred(*rng.uniform(0, 200, 2), *rng.uniform(20, 90, 2)), score=rng.random())
            for _ in range(80)
        ]
        for label in "abc"
    ]
    expected = []
    for one in sorted((one for own in by_model for one in own), key=lambda one: -one.score):
        if not (overlaps(one.box, [other.box for other in expected if other.label != one.label]) > 0.5).any():
            expected.append(one)
    assert {one for own in compete(by_model) for one in own} == set(expected)
    assert 100 < len(expected) < 230
