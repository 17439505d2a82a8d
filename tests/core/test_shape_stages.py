"""The stages of learning a shape: the paper's from edges alone, and ours from figures."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from shapestudio.annotations import Annotation
from shapestudio.detection.shape.paper_model import published_terms
from shapestudio.features.contours import Picture, crop_contours
from shapestudio.features.figure import Figure
from shapestudio.features.frames import Frame
from shapestudio.geometry import strokes as curves
from shapestudio.geometry.boxes import Box, overlaps
from shapestudio.geometry.placement import Placement
from shapestudio.io.formats import write_annotations
from shapestudio.io.model_file import model_from_bytes, model_to_bytes
from shapestudio.learning.refinement import redundant
from shapestudio.learning.relinking import relink
from shapestudio.learning.shapes import learn_shape
from shapestudio.learning.training_boxes import TrainingBox
from shapestudio.matching.rpm import Schedule, match_shape
from shapestudio.matching.shape import Shape
from shapestudio.settings import LearnSettings
from shapestudio.workflows.experiments.running import run_experiments
from shapestudio.workflows.learning import learn_class
from shapestudio.workflows.synthetic import SyntheticImage, draw_scene, write_scenes
from tests.core.drawn import chains_along, circle, gap, outline_error, painted

PAPER = LearnSettings(method="paper")
EDGE_MAPS = "{stem}_edges.png"


def edge_map(scene):
    return cv2.Canny(cv2.GaussianBlur(scene.rgb, (0, 0), 1.2), 40, 90)


@pytest.fixture(scope="module")
def greyed(tmp_path_factory):
    """Scenes of fish, and the same with blank photographs. Both have the edge maps of the real ones."""
    folder, scenes = tmp_path_factory.mktemp("grey"), {f"{seed}.png": draw_scene(seed) for seed in range(8)}
    sets = []
    for name, tone in (("real", 1), ("blank", 0)):
        (folder / name).mkdir()
        sets.append(write_scenes(folder / name, {key: replace(one, rgb=one.rgb * tone) for key, one in scenes.items()}))
        for key, scene in scenes.items():
            cv2.imwrite(str(folder / name / key.replace(".", "_edges.")), edge_map(scene))
    return sets


@pytest.fixture(scope="module")
def paper(fish_boxes):
    return learn_class(fish_boxes.images, "fish", settings=PAPER)


def test_the_paper_method_needs_nothing_but_edge_maps(greyed):
    real, blank = (learn_class(one.images, "fish", settings=PAPER, edge_maps=EDGE_MAPS) for one in greyed)
    assert model_to_bytes(real.model) == model_to_bytes(blank.model)
    assert not blank.record.figures and not blank.record.retracings
    scene = draw_scene(50)
    best = blank.model.detect(Picture(scene.rgb * 0, edge_map(scene) / np.float32(255)))[0]
    assert overlaps(best.box, scene.objects[0].box)[0, 0] > 0.8


def test_the_experiments_read_edge_maps(greyed):
    path = greyed[1].images[0].path.with_name("truth.json")
    write_annotations(greyed[1], "coco", path)
    report, skipped = run_experiments([path], tables=["learned", "outlines"], trials=1, edge_maps=EDGE_MAPS)
    assert not skipped
    for table in report.tables:
        assert "`paper`" in table.title
        assert table.rows[0][-1] > 65


def test_assembly_draws_on_few_boxes_and_doubles_less(paper, fish_boxes):
    ours = paper.record.assembly
    loose = learn_class(fish_boxes.images, "fish", settings=replace(PAPER, assembly=False)).record.assembly
    assert len(set(ours.stroke_boxes)) <= 5 < len(set(loose.stroke_boxes))
    assert sum(map(curves.length, ours.strokes)) < 0.7 * sum(map(curves.length, loose.strokes))


def test_refinement_joins_the_pieces_into_the_outline(paper, fish_boxes):
    record = paper.record
    strokes = record.refinements[-1].result.strokes()
    assert len(strokes) <= 3 < len(record.assembly.strokes)
    for image, match in zip(fish_boxes.images, record.deformation.matches, strict=True):
        assert outline_error(match.shape.strokes(match.points), image.annotations[0].strokes) < 3


def test_a_stored_model_knows_each_modes_share_of_all_variance(paper):
    model = model_from_bytes(model_to_bytes(paper.model))
    shape, total = model.template.shape, paper.record.deformation.aligned.var(axis=0, ddof=1).sum()
    assert model.kind == "paper"
    assert shape.shares == pytest.approx(shape.variances / total)
    assert 0.95 <= shape.shares.sum() < 1


def test_of_a_doubled_line_the_less_confident_goes():
    lines = [np.array([[0, y], [1, y]]) for y in (0, 0.01, 0.1)]
    shape = Shape.sampled([*lines, np.array([[0.5, -0.2], [0.5, 0.2]])], 0.04)
    confidences = np.repeat([0.5, 0.9, 0.1, 0.1], [len(path) for path in shape.paths])
    assert np.flatnonzero(redundant(shape, confidences)).tolist() == shape.paths[0].tolist()


def test_shuffled_points_of_two_close_rings_become_those_rings():
    shape = Shape.sampled([circle(0, 0, 0.5), circle(0, 0, 0.45)], 0.04)
    rng = np.random.default_rng(0)
    order = rng.permutation(np.delete(np.arange(len(shape.points)), [7, 100]))
    points, tangents = shape.points[order], shape.tangents[order] * rng.choice([-1, 1], (len(order), 1))
    rings = [points[path] for path in relink(points, tangents, 0.04)]
    assert all(map(curves.is_closed, rings))
    assert sorted(map(curves.length, rings)) == pytest.approx([0.9 * np.pi, np.pi], rel=0.01)


@pytest.mark.parametrize("seen", [1.0, 0.6])
def test_the_published_score_counts_the_points_that_found_an_edgel(seen):
    edgels = chains_along([circle(200, 200, 100)[: int(200 * seen)]]).edgels
    shape, stiff = Shape.sampled([circle(0, 0, 0.5)], 0.03), Schedule(0.02, 0.009, 6, 30, 30)
    match = match_shape(
        shape, Placement(200, 200, 200), edgels.points, edgels.tangents, edgels.strengths, schedule=stiff
    )
    terms = published_terms(match)
    assert terms.pop("matched points") == pytest.approx(seen, abs=0.03)
    assert max(terms.values()) < 0.01


def test_legs_that_most_boxes_cut_off_stay_in_the_shape():
    def table(index):
        """Its top is 200 by 70 pixels, and its legs are 60 long."""
        legs = [(290, 170), (290, 230), (270, 230), (270, 170), (130, 170), (130, 230), (110, 230), (110, 170)]
        rgb = painted([np.array([(100, 100), (300, 100), (300, 170), *legs, (100, 170)], float)])
        box = Box(98, 98, 302, 232 if index % 5 < 2 else 190)
        mask = (rgb[..., 0] < 130) & (np.arange(300) < box.bottom)[:, None]
        figure = Figure(Frame(Box(0, 0, 400, 300), 1.0), mask * np.float32(8) - 4, np.zeros_like(mask))
        return TrainingBox(str(index), box, crop_contours(Picture(rgb), box)).outlined_as(figure, "person")

    template, record = learn_shape([table(index) for index in range(20)], LearnSettings(method="shape"))
    (stroke,) = template.shape.strokes()
    assert curves.is_closed(stroke)
    assert gap(np.array([[120, 230], [280, 230], [200, 170]]), [record.deformation.matches[0].points]).max() < 8


def test_the_default_method_learns_the_shape_that_a_person_outlined(tmp_path):
    """Each picture shows a disc; the person has outlined only a triangle of it."""

    def scene(radius):
        ring, corners = circle(200, 150, radius), circle(200, 150, radius, 4)[:-1]
        return SyntheticImage(painted([ring]), (Annotation("fish", Box.around(ring), (corners,)),))

    data = write_scenes(tmp_path, {f"{radius}.png": scene(radius) for radius in (60, 70, 80)})
    record = learn_class(data.images, "fish").record.shapes[0]
    assert {one.outlined_by for one in record.training_boxes} == {"person"}
    (stroke,) = record.retracings[-1].result.strokes()
    roundness = 4 * np.pi * cv2.contourArea(stroke.astype(np.float32)) / curves.length(stroke) ** 2
    assert roundness == pytest.approx(np.pi / 27**0.5, abs=0.08)


def test_a_figure_that_misses_every_edge_leaves_the_edges_to_learn_from():
    ring, nothing = circle(200, 150, 70), np.full((300, 400), -4, np.float32)
    box = TrainingBox("disc", Box.around(ring), crop_contours(Picture(painted([ring])), Box.around(ring)))
    box = box.outlined_as(Figure(Frame(Box(0, 0, 400, 300), 1.0), nothing, nothing > 0), "finder")
    template, record = learn_shape([box], LearnSettings(method="shape"))
    match = record.deformation.matches[0]
    assert outline_error(template.shape.strokes(match.points), [ring]) < 2
