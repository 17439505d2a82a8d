import numpy as np
import pytest

from shapestudio.project import Project, read_project
from tests.project.support import summary, thing

FOUND = [thing(box=(0, 0, 40, 40), score=0.6), thing(box=(100, 0, 140, 40), score=0.9)]


@pytest.fixture
def proposed(project):
    project.proposals.replace(1, {project.classes.add("cat"): FOUND})
    return project.proposals


def scores(proposals):
    return [mark.annotation.score for mark in proposals.open_on(1)]


def test_proposals_are_not_data_until_accepted(project, proposed):
    assert scores(proposed) == [0.9, 0.6]
    assert read_project(project.path).images == ()
    proposed.accept(proposed.open_on(1)[:1])
    assert summary(read_project(project.path)) == {"a.jpg": [("cat", 100, 0, 140, 40)]}
    assert project.objects(1)[0].annotation.score is None
    assert project.tallies()[1].proposals == 1


def test_no_later_model_repeats_what_was_rejected_or_drawn(project, proposed):
    project.delete(proposed.open_on(1)[:1])
    project.add_objects(1, [thing(box=(2, 2, 41, 41))])
    proposed.replace(1, {1: [*FOUND, thing(box=(50, 50, 90, 90), score=0.4)]})
    assert scores(proposed) == [0.4]
    project.set_finished([1], True)
    assert scores(proposed) == []


def test_a_verdict_can_be_undone_and_redone_after_the_proposals_were_replaced(project, proposed):
    proposed.accept(proposed.open_on(1))
    proposed.replace(1, {1: FOUND[:1]})
    project.store.undo()
    assert (scores(proposed), project.objects(1)) == ([0.6], [])
    project.store.redo()
    assert (scores(proposed), len(project.objects(1))) == ([], 2)


def test_models_detections_and_sketches_are_kept(project):
    first = project.models.add("cat", b"one")
    for data in (b"old", b"new"):
        automatic = project.models.add("cat", data, automatic=True)
    project.models.rename(project.models.add("cat", b"two").id, "best")
    project.models.keep_detections(first.id, 1, FOUND)
    project.models.keep_detections(first.id, 2, [])
    project.sketches.add("mug", "side", [np.eye(2)])
    with Project(project.path) as again:
        assert [model.name for model in again.models.all()] == ["best", "Automatic", "Model 1"]
        assert again.models.data(automatic.id) == b"new"
        assert [one.score for one in again.models.detections(first, 1)] == [0.9, 0.6]
        assert (again.models.detections(first, 2), again.models.detections(first, 3)) == ([], None)
        assert again.sketches.all()[0].strokes[0].tolist() == [[1, 0], [0, 1]]


def test_a_deleted_model_comes_back_with_its_detections(project):
    model = project.models.add("cat", b"one")
    project.models.keep_detections(model.id, 1, FOUND)
    project.models.delete(model.id)
    assert project.models.all() == []
    project.store.undo()
    assert len(project.models.detections(project.models.newest(1), 1)) == 2


def test_a_model_learned_in_the_background_does_not_block_undo(project):
    project.add_objects(1, [thing()])
    project.models.add(1, b"one", automatic=True)
    project.store.undo()
    assert (project.classes.all(), project.models.all()) == ([], [])
    project.store.redo()
    assert [model.label for model in project.models.all()] == ["cat"]
