"""The demo: draw scenes, learn from some, detect in the rest, and keep it all as a project."""

from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from shapestudio.annotations import DataSet
from shapestudio.batch.images import Detect
from shapestudio.detection.competition import SAME_OBJECT
from shapestudio.detection.model import ClassModel
from shapestudio.geometry.boxes import overlaps
from shapestudio.io.atomic import write_atomically
from shapestudio.io.images import read_image
from shapestudio.io.model_file import model_to_bytes, save_model
from shapestudio.progress import Progress, reported, silent
from shapestudio.project import PROJECT_SUFFIX, create_project
from shapestudio.render.pictures import encode_png, line_drawing, overlay
from shapestudio.settings import DetectSettings
from shapestudio.workflows.applying import apply_to_images
from shapestudio.workflows.learning import learn_class
from shapestudio.workflows.synthetic import LABEL, draw_scene, write_scenes

TRAINING_SCENES = 16
FISH_IN_NEW_SCENES = (2, 1, 3, 1, 0, 2, 1, 2)


@dataclass(frozen=True, eq=False)
class Demo:
    project: Path
    model: ClassModel
    found: DataSet
    summary: str

    def write_pictures(self) -> Path:
        folder = self.project.parent / "pictures"
        write_atomically(folder / "shape.png", encode_png(line_drawing(self.model.drawing())))
        for image in self.found.images:
            write_atomically(folder / image.path.name, encode_png(overlay(read_image(image), image.annotations)))
        return folder


def run_demo(folder: Path, progress: Progress = silent) -> Demo:
    """A folder that already holds something is left alone: the demo then takes a numbered one inside it."""
    if folder.is_dir() and any(folder.iterdir()):
        folder = next(inner for number in count(2) if not (inner := folder / f"run-{number}").exists())
    folder = folder.resolve()
    plan = {f"new/scene-{i + 1}.png": fish for i, fish in enumerate(FISH_IN_NEW_SCENES)}
    plan |= {f"training/example-{i + 1}.png": 1 for i in range(TRAINING_SCENES)}
    drawing = reported(enumerate(plan.items()), "Drawing scenes", len(plan), progress)
    scenes = write_scenes(folder, {name: draw_scene(seed, fish=fish) for seed, (name, fish) in drawing})
    new, training = scenes.images[:-TRAINING_SCENES], scenes.images[-TRAINING_SCENES:]
    # The learner and the project get what a user would give: boxes, and no outlines.
    boxed = [
        replace(one, annotations=tuple(replace(fish, polygons=(), strokes=()) for fish in one.annotations))
        for one in training
    ]
    untouched = [replace(one, annotations=(), finished=False) for one in new]

    model = learn_class(boxed, LABEL, progress=progress).model
    found = apply_to_images(
        Detect([model], DetectSettings()), DataSet(tuple(untouched), (LABEL,)), "Detecting", progress=progress
    )
    save_model(model, folder / f"{LABEL}.shapemodel")
    path = folder / f"demo{PROJECT_SUFFIX}"
    with create_project(path, DataSet((*untouched, *boxed), (LABEL,))) as project:
        project.models.add(LABEL, model_to_bytes(model))

    hits = sum(
        int((overlaps(truth.boxes(LABEL), ours.boxes(LABEL)) > SAME_OBJECT).any(axis=1).sum())
        for truth, ours in zip(new, found.images, strict=True)
    )
    false_alarms = sum(len(image.annotations) for image in found.images) - hits
    summary = (
        f"Learned from {TRAINING_SCENES} boxes. Found {hits} of {sum(FISH_IN_NEW_SCENES)} fish "
        f"in {len(new)} new synthetic scenes, with {false_alarms} false alarms."
    )
    return Demo(path, model, found, summary)
