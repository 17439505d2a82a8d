"""All that an annotation file holds comes out of a project as it went in, through any edit."""

import math
from dataclasses import replace

import numpy as np
import pytest

from shapestudio.annotations import Category
from shapestudio.io.packing import pack_annotation, pack_image
from shapestudio.project import Project, create_project, import_data, read_project
from shapestudio.project.importing import revise
from shapestudio.project.reshaping import moved
from tests.project.support import contents, data_set, summary, thing

RING = np.array([[10.0, 20], [50, 20], [30, 60]])
RICH = thing(
    model_points=np.array([[12.5, 22], [40, 50]]),
    pose=np.array([[2.0, 0, 30], [0, 2, 40]]),
    keypoints=np.array([[15.0, 25, 2], [0, 0, 0]]),
    clicks=np.array([[20.0, 30, 0]]),
    attributes={"occluded": True, "breed": "猫", "ages": [1, 2]},
    extra={"track": 2**70, "none": None},
)
CATEGORIES = (
    Category("animals", 0, is_heading=True),
    Category("cat", 17, 1, ("nose", "tail"), {"supercategory": "animals", "skeleton": [[1, 2]]}),
    Category("dog", "d", 0),
    Category("cat", 90, 5),
)


@pytest.fixture
def data(project):
    objects = {"a.jpg": [RICH, thing("dog", (60, 20, 90, 60), crowd=True)]}
    data = data_set(project.path.parent, objects, ["cat", "dog"], split="val", tags=("night",), extra={"license": 3})
    return replace(data, categories=CATEGORIES, extra={"licenses": [{"id": 3}]})


def exported(project):
    return {(one.name, one.id, one.number) for one in project.data_set().categories}


def first(project):
    return pack_annotation(project.objects(1)[0].annotation)


@pytest.mark.parametrize("is_new", [True, False])
def test_everything_comes_back(project, data, is_new):
    if is_new:
        create_project(project.path, data).close()
    else:
        import_data(project, data)
    back = read_project(project.path)
    assert [*map(pack_annotation, back.images[0].annotations)] == [*map(pack_annotation, data.images[0].annotations)]
    assert (pack_image(back.images[0]), back.extra) == (pack_image(data.images[0]), data.extra)
    assert sorted(back.categories, key=repr) == sorted(CATEGORIES, key=repr)


def test_a_field_that_is_not_a_number_does_not_damage_the_project(project):
    project.add_objects(1, [thing(extra={"depth": math.nan})])
    assert math.isnan(read_project(project.path).images[0].annotations[0].extra["depth"])


def test_a_second_import_changes_nothing_and_undo_takes_all_away(project, data):
    before = contents(project.path)
    import_data(project, data)
    after = contents(project.path)
    assert (import_data(project, data).notes, contents(project.path)) == ([], after)
    project.store.undo()
    assert contents(project.path) == before


def test_a_later_import_gives_what_is_lacking_and_changes_nothing_else(project, data):
    project.add_objects(1, [thing(attributes={"occluded": False})])
    assert import_data(project, data).completed_boxes == 1
    assert first(project) == pack_annotation(replace(RICH, attributes={**RICH.attributes, "occluded": False}))
    assert ("cat", 17, 1) in exported(project)


def test_relabelling_and_outlining_lose_nothing(project):
    (key,) = project.add_objects(1, [RICH])
    project.relabel([key], "dog")
    traced = thing(polygons=(RING,), score=0.7, keypoints=np.ones((2, 3)), model_points=RING, pose=RICH.pose)
    project.give_outlines({key: replace(traced, details={"traced": True, "view": 1})})
    assert first(project) == pack_annotation(replace(RICH, model_points=RING))
    own = project.objects(1)[0].annotation
    assert (own.score, own.details) == (None, {"view": 1, "automatic": True})


def test_accepting_loses_nothing(project):
    project.proposals.replace(1, {project.classes.add("cat"): [replace(RICH, score=0.8)]})
    project.proposals.accept(project.proposals.open_on(1))
    assert first(project) == pack_annotation(RICH)


def test_moving_takes_every_point_along(project):
    project.add_objects(1, [RICH])
    project.reshape([replace(project.objects(1)[0], annotation=moved(RICH, np.array([100.0, 5])))], "Move")
    assert first(project) == pack_annotation(RICH) | {
        "model_points": [[112.5, 27], [140, 55]],
        "pose": [[2, 0, 130], [0, 2, 45]],
        "keypoints": [[115, 30, 2], [0, 0, 0]],
        "clicks": [[120, 35, 0]],
    }


def test_an_outline_that_joins_its_box_is_undone_and_redone_with_it(project):
    (key,) = project.add_objects(1, [thing()])
    project.set_finished([2], True)
    project.give_outlines({key: thing(polygons=(RING,), score=0.7)}, joins_last=True)
    outlined = contents(project.path)
    project.store.undo()
    assert len(project.objects(1)[0].annotation.polygons) == 1
    project.store.undo()
    assert (project.objects(1), project.store.next_undo) == ([], None)
    project.store.redo()
    project.store.redo()
    assert contents(project.path) == outlined


def test_categories_follow_their_class(project, data):
    import_data(project, data)
    heading, before = ("animals", 0, None), exported(project)
    project.classes.rename(1, "lion")
    assert exported(project) == {heading, ("lion", 17, 1), ("lion", 90, 5), ("dog", "d", 0)}
    assert project.classes.all()[0].keypoints == ("nose", "tail")
    project.classes.merge(1, 2)
    assert [one.id for one in project.data_set().categories if one.name == "dog"] == ["d", 17, 90]
    project.classes.delete(2)
    assert exported(project) == {heading}
    for _ in range(3):
        project.store.undo()
    assert exported(project) == before


def test_a_file_still_means_the_class_that_was_renamed(project, data):
    import_data(project, data)
    project.classes.rename(1, "lion")
    import_data(project, replace(data, images=data_set(project.path.parent, {"b.jpg": [thing()]}).images))
    assert (project.data_set().classes, summary(project.data_set())["b.jpg"][0][0]) == (("lion", "dog"), "lion")


def test_own_classes_keep_their_numbers_when_another_is_deleted(project):
    for name in ("a", "b", "undone"):
        project.classes.add(name)
    project.store.undo()
    project.classes.add("c")
    assert project.data_set().categories == ()
    project.classes.delete(1)
    assert exported(project) == {("b", 2, 1), ("c", 3, 2)}


def test_own_classes_give_way_to_a_file_but_an_earlier_file_does_not(project):
    project.classes.add("drawn")
    empty = data_set(project.path.parent, {})
    import_data(project, replace(empty, categories=(Category("cat", 1, 0), Category("dog", 4, 1))))
    assert exported(project) == {("cat", 1, 0), ("dog", 4, 1), ("drawn", 5, 2)}
    report = import_data(project, replace(empty, categories=(Category("cow", 1), Category("dog", 2))))
    assert exported(project) == {("cat", 1, 0), ("dog", 4, 1), ("drawn", 5, 2), ("cow", 6, 3)}
    assert [line.rpartition(": ")[2] for line in report.notes] == ["cow, dog"]


def test_a_class_costs_the_same_however_many_there_are(project):
    def steps_to_add(count):
        """Of SQLite's machine, in hundreds."""
        steps = []
        with Project.create(project.path.with_name(f"{count}.shapestudio")) as own:
            own.store._writer.set_progress_handler(lambda: steps.append(1), 100)
            categories = tuple(Category(f"class {number}", 2 * number) for number in range(count))
            import_data(own, replace(data_set(own.path.parent, {}), categories=categories))
        return len(steps)

    assert steps_to_add(1000) < 11 * steps_to_add(100)


def test_only_what_is_learned_from_makes_a_model_stale(project):
    (key,) = project.add_objects(1, [thing()])
    digest = project.training_digest(1)
    project.add_objects(2, [thing(crowd=True), thing(attributes={"difficult": True})])
    project.give_outlines({key: thing(polygons=(RING,), score=0.7)})
    assert (project.training_digest(1), project.tallies()[2].learnable) == (digest, {1: 0})
    project.reshape([replace(project.objects(1)[0], annotation=thing(polygons=(RING,)))], "Draw outline")
    assert project.training_digest(1) != digest


def test_boxes_that_are_left_out_are_read_for_all_but_learning(project):
    project.leave_out(project.add_objects(1, [thing()]), True)
    project.set_finished([1], True)
    images = [read_project(project.path, for_learning=way).images[0] for way in (False, True)]
    assert [(len(one.annotations), one.finished) for one in images] == [(1, True), (0, False)]


def test_imported_proposals_outlast_a_models_own_and_are_not_doubled(project):
    found = thing(score=0.6)
    data = data_set(project.path.parent, {"a.jpg": []}, finished=False, proposals=(found,))
    assert [import_data(project, data).new_proposals for _ in range(2)] == [1, 0]
    project.proposals.replace(1, {1: [thing(score=0.9), thing(box=(100, 20, 150, 60), score=0.4)]})
    assert [one.annotation.score for one in project.proposals.open_on(1)] == [0.6, 0.4]
    project.classes.merge(1, project.classes.add("lion"))
    (image,) = project.data_set().images
    assert ([one.label for one in image.proposals], image.annotations, image.finished) == (["lion"], (), False)
    assert project.data_set(for_learning=True).images == ()
    project.add_objects(1, [thing("dog")])
    assert project.proposals.open_on(1) == []


@pytest.mark.parametrize("readable", [[], [thing()]])
def test_an_image_with_an_unreadable_label_is_not_finished_by_a_later_import(project, readable):
    doubtful = data_set(project.path.parent, {"a.jpg": readable}, finished=False)
    import_data(project, replace(doubtful, skipped=("a.jpg: the box has zero area",)))
    import_data(project, data_set(project.path.parent, {"a.jpg": readable, "b.jpg": []}))
    assert [entry.finished for entry in project.images()] == [False, True, False]


def test_a_changed_files_boxes_are_followed_only_where_the_user_has_not_moved_them(project):
    boxes = [thing(box=(x, 0, x + 40, 90)) for x in (0, 50, 100, 150)]
    import_data(project, data_set(project.path.parent, {"a.jpg": boxes}))
    project.reshape([replace(project.objects(1)[3], annotation=thing(box=(150, 0, 195, 90)))], "Resize")
    newer = [boxes[0], thing(box=(50, 0, 90, 86)), thing(box=(110, 30, 140, 60))]
    report = import_data(project, data_set(project.path.parent, {"a.jpg": newer}))
    assert len(project.objects(1)) == 5
    revise(project, report.revisions)
    assert {one.annotation.box for one in project.objects(1)} == {*(one.box for one in newer), (150, 0, 195, 90)}
