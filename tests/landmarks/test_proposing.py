from dataclasses import replace

import numpy as np
import pytest

from shapestudio.annotations import DOUBTFUL, Annotation
from shapestudio.geometry.boxes import Box
from shapestudio.landmarks.marking import confirmed, reordered, with_placed, with_unmarked
from shapestudio.landmarks.sides import counterparts
from shapestudio.learning.landmarks import Specimen, choose_specimens, learn_landmarks
from tests.landmarks.specimens import BEETLE, FISH, beetle, fish


def learned(painted, names, **options):
    specimens = [Specimen(one.annotation, lambda one=one: one.rgb) for one in painted]
    return learn_landmarks(specimens, names, counterparts(names), **options)


def keeping(painted, places):
    kept = np.isin(np.arange(4), places)[:, None]
    return painted._replace(annotation=replace(painted.annotation, keypoints=painted.annotation.keypoints * kept))


@pytest.fixture(scope="module")
def one_fish():
    return learned([fish(0)], FISH)


@pytest.mark.parametrize(("degrees", "mirrored"), [(0, False), (75, False), (190, False), (0, True), (130, True)])
def test_one_example_serves_at_any_angle_and_on_either_side(one_fish, degrees, mirrored):
    new = fish(degrees + 1, degrees, mirrored=mirrored)
    found = one_fish.propose(new.rgb, new.bare)
    assert new.errors(found).max() < 1 and min(found.keypoint_scores) > DOUBTFUL


def test_the_large_networks_serve_too(large_networks):
    model, new = learned([fish(0)], FISH, large=True), fish(1, 130, mirrored=True)
    assert model.examples.large is not None
    for one in (model, model.with_small_networks()):
        assert new.errors(one.propose(new.rgb, new.bare)).max() < 1


def test_examples_may_lie_any_way_and_each_lack_most_landmarks():
    examples = [keeping(fish(0), [0, 1]), keeping(fish(1, 100), [2]), keeping(fish(2, 200, mirrored=True), [0, 3])]
    new = fish(3, 300)
    assert new.errors(learned(examples, FISH).propose(new.rgb, new.bare)).max() < 1


def test_a_landmark_that_no_example_has_is_not_made_up():
    new = fish(1)
    found = learned([keeping(fish(0), [0, 1, 3])], FISH).propose(new.rgb, new.bare)
    assert found.keypoints[:, 2].tolist() == [2, 2, 0, 2]


@pytest.mark.parametrize("names", [BEETLE, ("1", "2", "3", "4")])
def test_left_and_right_of_a_symmetric_object_keep_their_sides(names):
    model = learned([beetle(0)], names)
    for seed in range(1, 5):
        new = beetle(seed, 90 * seed)
        assert new.errors(model.propose(new.rgb, new.bare)).max() < 2


def test_an_object_whose_ends_look_alike_is_doubtful_until_one_landmark_is_placed():
    def bar(degrees):
        one = beetle(0, degrees)
        rgb = np.minimum(one.rgb, one.rgb[::-1, ::-1])
        box = Box.around(np.vstack([one.annotation.box.corners, len(rgb) - one.annotation.box.corners]))
        head = one.annotation.keypoints[0]
        ends = np.array([head, [*(len(rgb) - head[:2]), 2]])
        return one._replace(rgb=rgb, annotation=Annotation("bar", box, keypoints=ends))

    model, new = learned([bar(0)], ("head", "tail")), bar(90)
    assert max(model.propose(new.rgb, new.bare).keypoint_scores) < DOUBTFUL
    for head, tail in (new.annotation.keypoints[:, :2], new.annotation.keypoints[::-1, :2]):
        found = model.propose(new.rgb, with_placed(new.bare, 2, 0, head))
        assert found.keypoints[1, :2] == pytest.approx(tail, abs=2) and found.keypoint_scores[1] > DOUBTFUL


def test_damaged_landmarks_and_those_of_another_kind_have_the_least_confidence(one_fish):
    new, other = fish(2), beetle(0)
    for place, reach, paint in ((1, 12, new.rgb[160, 160]), (2, 25, new.rgb[0, 0])):
        x, y = new.annotation.keypoints[place, :2].astype(int)
        new.rgb[y - reach : y + reach, x - reach : x + reach] = paint
    snout, eye, stump, tail = one_fish.propose(new.rgb, new.bare).keypoint_scores
    assert eye < DOUBTFUL < min(snout, tail) and stump < min(snout, tail)
    assert max(one_fish.propose(other.rgb, other.bare).keypoint_scores) < DOUBTFUL


def test_what_a_person_placed_or_called_absent_stays(one_fish):
    new = fish(3)
    begun = with_unmarked(with_placed(new.bare, 4, 0, (70, 150)), 4, 2, absent=True)
    found = one_fish.propose(new.rgb, begun)
    assert found.keypoints[[0, 2]].tolist() == [[70, 150, 2], [0, 0, 0]]
    assert [score is None for score in found.keypoint_scores] == [True, False, True, False]
    assert found.placed_keypoints[:, 2].tolist() == [2, 0, 0, 0]
    done = confirmed(found)
    assert done.keypoint_scores == () and one_fish.propose(new.rgb, done) is done
    assert reordered(found, [3, 0]).keypoint_scores == (found.keypoint_scores[3], None)


def test_a_landmark_beyond_the_image_is_not_given(one_fish):
    new = fish(4)
    found = one_fish.propose(new.rgb[:, : int(new.annotation.keypoints[3, 0]) - 25], new.bare)
    assert found.keypoints[:, 2].tolist() == [2, 2, 2, 0] and new.errors(found)[:3].max() < 1


def test_another_list_of_names_gets_its_own_order(one_fish):
    new, model = fish(5), one_fish.for_names(("tail", "gill", "snout"))
    found = model.propose(new.rgb, new.bare).keypoints
    assert model.names == ("tail", "gill", "snout", "eye", "fin") and found[1, 2] == 0
    assert found[[2, 3, 4, 0]] == pytest.approx(new.annotation.keypoints, abs=2.5)


def test_a_rare_landmark_is_among_the_chosen_examples():
    common, rare = keeping(fish(0), [0]).annotation, keeping(fish(0), [2]).annotation
    specimens = [Specimen(rare if index == 501 else common, list) for index in range(1000)]
    chosen = choose_specimens(specimens, 4)
    assert specimens[501] in chosen and len(chosen) < 70


@pytest.mark.parametrize(
    ("names", "twins"),
    [
        (("snout", "leftear", "rightear"), (0, 2, 1)),
        (("earL", "L1", "earR", "R1", "tail"), (2, 3, 0, 1, 4)),
        (("Left eye", "l_wing", "r_wing", "Right eye", "left fin"), (3, 2, 1, 0, 4)),
        (("lip", "rip", "left", "left", "right"), (0, 1, 2, 3, 4)),
    ],
)
def test_twins_are_known_by_their_names(names, twins):
    assert counterparts(names) == twins
    assert counterparts(names, [1, 0, *range(2, len(names))])[:2] == (1, 0)
