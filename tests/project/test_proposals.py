from dataclasses import replace

import numpy as np
import pytest

from shapestudio.annotations import Annotation
from shapestudio.geometry.boxes import Box
from shapestudio.project import read_project
from shapestudio.workflows.in_project.lessons import USUAL_THRESHOLD, Lessons, Syllabus, best_threshold

CAT, DOG, FOX = 1, 2, 3


def at(left, score=None, label="cat"):
    return Annotation(label, Box(left, 0, left + 20, 20), score=score)


@pytest.fixture(autouse=True)
def classes(project):
    for name in ("cat", "dog", "fox"):
        project.classes.add(name)


def shown(project):
    return [(one.annotation.label, one.annotation.box.left) for one in project.proposals.open_on(1)]


def taught(project):
    images = read_project(project.path, for_learning=True).images
    return [(one.label, one.box.left) for image in images for one in image.rejected]


def test_a_rejection_reaches_learning_and_nothing_else(project):
    project.proposals.replace(1, {CAT: [at(0, 0.9), at(30, 0.8)]})
    digests = [project.training_digest(one) for one in (CAT, DOG)]
    project.delete(project.proposals.open_on(1)[:1])
    (image,) = read_project(project.path, for_learning=True).images
    assert (taught(project), image.annotations, image.finished) == ([("cat", 0)], (), False)
    assert read_project(project.path).images == ()
    assert (project.training_digest(CAT) != digests[0], project.training_digest(DOG)) == (True, digests[1])
    project.store.undo()
    assert (taught(project), project.training_digest(CAT)) == ([], digests[0])


def test_a_relabelled_proposal_teaches_its_old_class_and_a_redrawn_one_does_not(project):
    project.proposals.replace(1, {CAT: [at(0, 0.9), at(30, 0.8), at(60, 0.7)]})
    relabelled, redrawn, accepted = project.proposals.open_on(1)
    project.proposals.accept([relabelled, accepted], [at(0, label="dog"), accepted.annotation])
    project.delete([redrawn])
    project.add_objects(1, [at(33)])
    assert taught(project) == [("cat", 0)]
    assert Syllabus.of(project, {CAT: 2, DOG: 1, FOX: 0}).lessons == {CAT: Lessons(2, 3), DOG: Lessons(1, 1)}


def test_an_object_is_proposed_as_its_runner_up_once_its_class_is_rejected(project):
    found = at(0, 0.9)
    project.proposals.replace(1, {CAT: [found]}, {found: [FOX, DOG]})
    for label, runner_up in (("cat", FOX), ("fox", DOG), ("dog", None)):
        (mark,) = project.proposals.open_on(1)
        assert (mark.annotation.label, project.proposals.runner_up(mark)) == (label, runner_up)
        project.proposals.reject_class([mark])
    project.store.undo()
    project.proposals.accept(project.proposals.open_on(1))
    assert [one.annotation.label for one in project.objects(1)] == ["dog"]
    assert taught(project) == [("cat", 0), ("fox", 0)]


def test_a_rejected_object_does_not_return_under_a_rivals_name(project):
    found, again = at(0, 0.9), at(2, 0.7, "dog")
    project.proposals.replace(1, {CAT: [found]}, {found: [DOG]})
    project.delete(project.proposals.open_on(1))
    assert shown(project) == []
    project.proposals.replace(1, {DOG: [again]}, {again: [CAT]})
    assert shown(project) == []


def test_a_new_search_replaces_every_class_and_an_unmoved_proposal_keeps_its_id(project):
    project.proposals.replace(1, {CAT: [at(0, 0.9)], DOG: [at(30, 0.8)]})
    before = project.proposals.open_on(1)[0].id
    project.proposals.replace(1, {CAT: [at(60, 0.5), at(1, 0.7)]})
    assert (shown(project), project.proposals.open_on(1)[0].id) == ([("cat", 1), ("cat", 60)], before)


def test_a_box_settles_the_proposal_on_its_object_but_not_one_that_lies_across_it(project):
    falling = np.array([[0, 0], [8, 0], [100, 92], [100, 100], [92, 100], [0, 8]], float)
    bar = Annotation("cat", Box(0, 0, 100, 100), (falling,))
    across = Annotation("cat", Box(15, 0, 115, 100), (falling * (-1, 1) + (115, 0),), score=0.8)
    piece = Annotation("cat", Box(30, 30, 70, 70), (falling * 0.4 + 30,), score=0.7)
    project.proposals.replace(1, {CAT: [across, piece], DOG: [replace(bar, score=0.9)]})
    project.add_objects(1, [bar])
    assert shown(project) == [("cat", 15)]
    project.delete(project.proposals.open_on(1))
    assert (shown(project), taught(project)) == ([], [])


def test_finishing_accepts_in_the_same_step_of_undo(project):
    project.proposals.replace(1, {CAT: [at(0, 0.9), at(30, 0.2)]})
    project.proposals.finish(1, project.proposals.open_on(1)[:1])
    assert (len(project.objects(1)), project.entry(1).finished) == (1, True)
    project.store.undo()
    assert (project.objects(1), project.entry(1).finished, len(shown(project))) == ([], False, 2)


@pytest.mark.parametrize(("right", "wrong"), [(0.9, 0.6), (0.25, 0.15)])
def test_the_threshold_goes_between_what_was_right_and_what_was_wrong(project, right, wrong):
    assert best_threshold(project) == USUAL_THRESHOLD
    found = [at(30 * place, right if place < 5 else wrong) for place in range(10)]
    project.proposals.replace(1, {CAT: found})
    project.proposals.finish(1, project.proposals.open_on(1)[:5])
    assert wrong < best_threshold(project) <= right


@pytest.mark.parametrize(
    ("cats", "dogs", "is_due"),
    [
        ((60, 12), (2, 2), False),
        ((50, 21), (2, 2), True),
        ((82, 10), (2, 2), True),
        ((25, 10), (2, 2), True),
        ((40, 10), (5, 5), True),
        ((40, 10), None, True),
    ],
    ids=["mostly right", "often wrong", "doubled", "deleted", "a rare class", "a class less"],
)
def test_models_are_outgrown_by_mistakes_sooner_than_by_right_proposals(cats, dogs, is_due):
    learned = Syllabus({CAT: Lessons(40, 10), DOG: Lessons(2, 2)}, {})
    now = Syllabus({CAT: Lessons(*cats)} | ({DOG: Lessons(*dogs)} if dogs else {}), {})
    assert now.outgrows(learned) == is_due
