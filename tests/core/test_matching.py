import numpy as np
import pytest

from shapestudio.detection.scoring import shape_terms
from shapestudio.geometry.placement import Placement
from shapestudio.geometry.procrustes import align, align_together
from shapestudio.matching.rpm import Schedule, match_shape
from shapestudio.matching.shape import Shape
from shapestudio.matching.spline import spline_basis, warp
from shapestudio.workflows.synthetic import fish_outline
from tests.core.dense_rpm import correspondence, dense_match, thin_plate
from tests.core.drawn import chains_along, circle, gap

TRUE_PLACE = Placement(200, 150, 180)


def bent(points, amount):
    return points + amount * np.column_stack([np.zeros(len(points)), points[:, 0] ** 2 - 0.1])


@pytest.fixture(scope="module")
def outline():
    return fish_outline(np.random.default_rng(0))


@pytest.fixture(scope="module")
def shape(outline):
    plain = Shape.sampled([outline], 0.03)
    examples = np.array([bent(plain.points, amount) for amount in np.linspace(-0.25, 0.25, 9)])
    return plain.with_variation(align_together(examples, plain.points))


def matched(shape, strokes, start, **options):
    edgels = chains_along(strokes).edgels
    return match_shape(shape, start, edgels.points, edgels.tangents, edgels.strengths, **options)


def clutter(seed, count=25):
    rng = np.random.default_rng(seed)
    return [start + np.array([[0, 0], rng.normal(0, 20, 2)]) for start in rng.uniform(50, (350, 250), (count, 2))]


@pytest.mark.parametrize("constraint", ["none", "soft", "hard"])
@pytest.mark.parametrize("seed", range(3))
def test_the_compiled_matcher_agrees_with_the_dense_reference(shape, outline, constraint, seed):
    strokes = [TRUE_PLACE.to_image(bent(outline, 0.2)), *clutter(seed)]
    match = matched(shape, strokes, Placement(207, 144, 170), constraint=constraint)
    reference = dense_match(shape, match.edgels, match.sigmas, Schedule(), constraint)
    assert np.abs(match.deformed - reference).max() < 0.006


def test_a_stored_iteration_gives_the_dense_correspondences(shape, outline):
    match = matched(shape, [TRUE_PLACE.to_image(outline), *clutter(0)], Placement(207, 144, 170))
    first = match.iteration(0)
    sparse = np.zeros((len(shape.points), len(match.edgels)))
    sparse[tuple(first.pairs.T)] = first.weights
    tangents = shape.basis_at_points[1] @ match.coefficients[0]
    assert sparse == pytest.approx(correspondence(shape.points, tangents, match.edgels, match.sigmas[0]), abs=0.01)
    assert first.masses == pytest.approx(sparse.sum(axis=1))
    assert match.iteration(len(match) - 1).points == pytest.approx(match.points)
    assert match.warp(shape.points) == pytest.approx(match.points)


@pytest.mark.parametrize("seed", range(4))
def test_a_deformed_shape_is_recovered_among_clutter(shape, outline, seed):
    true = TRUE_PLACE.to_image(bent(outline, 0.2))
    match = matched(shape, [true, *clutter(seed)], Placement(209, 142, 165))
    assert gap(match.iteration(0).points, [true]).mean() > 5
    assert gap(match.points, [true]).mean() < 1.5


def test_a_turned_mirror_image_is_recovered(shape, outline):
    true = Placement(200, 150, 180, 2.0, True).to_image(outline)
    assert gap(matched(shape, [true], Placement(205, 146, 170, 1.9, True)).points, [true]).mean() < 1


def test_points_with_no_edge_do_not_pull_the_spline(shape, outline):
    true = TRUE_PLACE.to_image(outline)
    match = matched(shape, [true[: len(true) * 2 // 3]], TRUE_PLACE)
    assert gap(match.points, [true]).max() < 6
    assert 0.2 < np.mean(match.masses < 0.1) < 0.4


def test_with_no_edges_the_shape_stays_where_it_was_put(shape):
    match = match_shape(shape, TRUE_PLACE, np.empty((0, 2)), np.empty((0, 2)), np.empty(0))
    assert match.points == pytest.approx(TRUE_PLACE.to_image(shape.points), abs=1e-6)
    assert shape_terms(match)["matched points"] == 0


def test_the_hard_constraint_refuses_a_deformation_that_was_never_seen(shape, outline):
    swollen = outline * np.column_stack([np.ones(len(outline)), 1 + 0.7 * outline[:, 0]])
    true = TRUE_PLACE.to_image(swollen)
    errors = {
        name: gap(matched(shape, [true], TRUE_PLACE, constraint=name).points, [true]).mean()
        for name in ("hard", "soft")
    }
    assert errors["hard"] > 2 * errors["soft"]


def test_the_terms_tell_the_object_from_another_shape(shape, outline):
    right, wrong = (
        shape_terms(matched(shape, [one], TRUE_PLACE)) for one in (TRUE_PLACE.to_image(outline), circle(200, 150, 60))
    )
    assert right["matched points"] > wrong["matched points"] + 0.2
    assert right["bending"] < wrong["bending"]


def test_the_basis_gives_the_bending_energy_of_the_thin_plate(shape):
    basis = spline_basis(shape.points)
    coefficients = np.random.default_rng(0).normal(size=(len(basis.energies), 2))
    weights = basis.kernel_weights @ coefficients[3:]
    energy = np.trace(weights.T @ thin_plate(shape.points, shape.points) @ weights)
    assert basis.energies @ (coefficients**2).sum(axis=1) == pytest.approx(energy)


def test_a_warp_reproduces_an_affine_map_everywhere(shape):
    matrix, elsewhere = np.array([[1.2, 0.3], [-0.1, 0.8]]), np.random.default_rng(0).normal(size=(20, 2))
    assert warp(elsewhere, shape.points, shape.points @ matrix + 1, stiffness=0.01) == pytest.approx(
        elsewhere @ matrix + 1, abs=1e-3
    )


def test_alignment_undoes_a_similarity(shape):
    assert align(Placement(3, -2, 7, 0.9).to_image(shape.points), shape.points) == pytest.approx(shape.points)


def test_one_way_of_varying_gives_one_mode(shape):
    assert len(shape.variances) == 1
    assert shape.weights(shape.instance([2.0])) == pytest.approx([2.0])
