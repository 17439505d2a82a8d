import numpy as np
import pytest
from ktch.landmark import GeneralizedProcrustesAnalysis
from sklearn.decomposition import PCA

from shapestudio.measuring.forms import forms_of
from shapestudio.measuring.shape_space import shape_space
from tests.measuring.specimens import NAMES, fish


def shoal(count=20, **options):
    rng = np.random.default_rng(1)
    return [fish(rng, rng.uniform(0.9, 1.2), **options) for _ in range(count)]


def test_the_alignment_and_the_components_are_those_of_ktch():
    shapes = np.array([one.polygons[0] for one in shoal()])
    ours = shape_space(shapes)
    theirs = GeneralizedProcrustesAnalysis(tol=1e-15).fit_transform(shapes.reshape(len(shapes), -1))
    # The angle of the consensus is anybody's choice.
    points, turned = ours.aligned @ [1, 1j], theirs.reshape(shapes.shape) @ [1, 1j]
    np.testing.assert_allclose(turned * np.exp(1j * np.angle(np.vdot(turned, points))), points, atol=1e-8)
    components = PCA(len(ours.variances))
    scores = components.fit_transform(theirs)
    np.testing.assert_allclose(scores * np.sign((scores * ours.scores).sum(axis=0)), ours.scores, atol=1e-7)
    np.testing.assert_allclose(ours.variances, components.explained_variance_, atol=1e-10)
    np.testing.assert_allclose(ours.shares, components.explained_variance_ratio_, atol=1e-7)
    np.testing.assert_allclose(ours.shape_at(ours.scores[3]), ours.aligned[3], atol=1e-3)


def test_equal_shapes_have_no_components_and_no_outliers():
    shape = shoal(1)[0].polygons[0]
    space = shape_space(np.array([shape, 2 * shape + 5, shape[:, ::-1] * (1, -1), shape]))
    assert space.scores.shape == (4, 0) and space.distances.max() < 1e-9 and not space.is_outlier.any()


def test_two_swapped_landmarks_make_an_outlier():
    fishes = shoal()
    fishes[7].keypoints[[0, 4]] = fishes[7].keypoints[[4, 0]]
    (comparison,) = forms_of(fishes, {"fish": NAMES}).comparisons
    assert comparison.space.distances.argmax() == 7 and comparison.space.is_outlier[7]


@pytest.mark.parametrize("basis", ["landmarks", "outline"])
@pytest.mark.parametrize("turned", [3, 10])
def test_fish_that_face_the_other_way_are_compared_turned_over(basis, turned):
    fishes = shoal(mirrored=True)[:turned] + shoal()[turned:]
    (comparison,) = forms_of(fishes, {"fish": NAMES}, basis=basis).comparisons
    assert set(comparison.mirrored[:turned]).isdisjoint(comparison.mirrored[turned:])
    assert comparison.mirrored.sum() == turned and comparison.space.distances.max() < 0.1


def test_a_few_examples_with_landmarks_do_not_stand_for_many_outlines():
    fishes = shoal(4) + shoal(16, keypoints=None)
    (usual,), (asked,) = (forms_of(fishes, {"fish": NAMES}, basis=basis).comparisons for basis in ("auto", "landmarks"))
    assert (usual.basis, len(usual.rows), asked.basis, len(asked.rows)) == ("outline", 20, "landmarks", 4)


def test_classes_have_a_space_each_or_one_together():
    fishes, names = (
        shoal(4) + shoal(5, label="carp") + shoal(2, label="eel"),
        dict.fromkeys(("fish", "carp", "eel"), NAMES),
    )
    assert [one.rows.tolist() for one in forms_of(fishes, names).comparisons] == [[0, 1, 2, 3], [4, 5, 6, 7, 8]]
    assert [len(one.rows) for one in forms_of(fishes, names, together=True).comparisons] == [11]


def test_exchanged_left_and_right_are_a_mistake_and_no_mirror_image():
    mice = shoal(polygons=())
    mice[4].keypoints[:, 1] *= -1
    (comparison,) = forms_of(mice, {"fish": ("snout", "left ear", "tail", "right ear", "eye")}).comparisons
    assert not comparison.mirrored.any() and comparison.space.is_outlier[4]
