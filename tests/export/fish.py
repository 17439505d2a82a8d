"""A few demo scenes and one model of each method, made once for all the tests that show or export them."""

from dataclasses import replace
from functools import cache

import pytest

from shapestudio.io.model_file import model_to_bytes
from shapestudio.project import create_project
from shapestudio.settings import LearnSettings
from shapestudio.workflows.learning import learn_class
from shapestudio.workflows.synthetic import LABEL, draw_scene, write_scenes

NEW, TRAINING = 2, 5


class Fish:
    def __init__(self, folder):
        scenes = {f"{seed}.png": draw_scene(seed, distractors=1) for seed in range(NEW + TRAINING)}
        self.data = write_scenes(folder, scenes)
        self.new, self.training = self.data.images[:NEW], self.data.images[NEW:]
        self.model = cache(
            lambda method: learn_class(self.training, LABEL, settings=LearnSettings(method=method)).model
        )

    def project(self, folder, *methods):
        """The new scenes without boxes, then the training ones, and a model of each of these methods."""
        images = (*(replace(one, annotations=(), finished=False) for one in self.new), *self.training)
        with create_project(folder / "fish.shapestudio", replace(self.data, images=images)) as project:
            digest = project.training_digest(project.classes.all()[0].id)
            for method in methods:
                project.models.add(LABEL, model_to_bytes(self.model(method)), learned_from=digest)
        return project.path


@cache
def _made(folder):
    return Fish(folder)


@pytest.fixture
def fish(tmp_path_factory):
    return _made(tmp_path_factory.getbasetemp() / "fish")
