"""Running the demo: it learns, detects, clicks and measures, and leaves a project for each job."""

import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np
from PIL import Image

from shapestudio.annotations import AnnotatedImage, Category, DataSet
from shapestudio.detection.competition import SAME_OBJECT
from shapestudio.geometry.boxes import overlaps
from shapestudio.geometry.scale import Scale
from shapestudio.io.atomic import write_atomically
from shapestudio.io.images import read_image
from shapestudio.io.model_file import model_to_bytes
from shapestudio.measuring.dimensions import DIMENSIONS
from shapestudio.progress import Progress, reported, silent
from shapestudio.project import PROJECT_SUFFIX, Project, create_project
from shapestudio.render.pictures import encode_png, line_drawing, overlay
from shapestudio.workflows.api import detect, learn, sketch
from shapestudio.workflows.demo import scenes
from shapestudio.workflows.demo.creatures import LANDMARKS
from shapestudio.workflows.demo.stops import Stop, stops
from shapestudio.workflows.landmarks import learn_class_landmarks
from shapestudio.workflows.measuring import measure
from shapestudio.workflows.model import Model, outline
from shapestudio.workflows.outlining import outline_annotations
from shapestudio.workflows.samples import sample_photograph

CLASSES = ("fish", "starfish", "scallop")
TRAINING_SCENES = ((2, 1, 1),) * 6
NEW_SCENES = ((3, 2, 2), (2, 1, 3), (1, 3, 1), (3, 0, 2))
"""How many of each class."""
LAKES = {"north": 0.12, "south": 0.185}
"""The usual depth of their fishes' bodies."""
BOARDS_A_LAKE = 2
CLICKS = {
    "chelsea": (("eye", [(172, 115, 1)]), ("eye", [(318, 135, 1)]), ("nose", [(262, 240, 1)])),
    "coffee": (("cup", [(290, 140, 1), (100, 345, 0), (215, 392, 0)]),),
}
"""For each sample photograph, the class and the clicks of its objects."""


@dataclass(frozen=True, eq=False)
class Demo:
    folder: Path
    model: Model
    stops: tuple[Stop, ...]
    results: tuple[AnnotatedImage, ...]
    summary: str

    def write_pictures(self) -> Path:
        folder = self.folder / "pictures"
        for one in self.model.classes:
            write_atomically(folder / f"shape-{one.label}.png", encode_png(line_drawing(one.drawing())))
        for image in self.results:
            picture = overlay(read_image(image), image.annotations)
            write_atomically(folder / f"{image.path.stem}.png", encode_png(picture))
        return folder


def run_demo(folder: Path, progress: Progress = silent) -> Demo:
    """A folder that already holds something is left alone: the demo then takes a numbered one inside it."""
    if folder.is_dir() and any(folder.iterdir()):
        folder = next(inner for number in count(2) if not (inner := folder / f"run-{number}").exists())
    folder = folder.resolve()
    images = _write_pictures(folder, progress)
    projects = {name: folder / f"{name}{PROJECT_SUFFIX}" for name in ("sea", "clicks", "specimens", "parts")}
    model, found, finding = _find(projects["sea"], images["training"], images["new"], progress)
    clicked, clicking = _click(projects["clicks"], images["photographs"])
    measured, measuring = _measure(projects["specimens"], images["specimens"], progress)
    _prepare_parts(projects["parts"], images["parts"])
    summary = "\n".join((finding, clicking, measuring))
    return Demo(folder, model, stops(**projects), (*found, *clicked, *measured), summary)


def _write_pictures(folder: Path, progress: Progress) -> dict[str, list[AnnotatedImage]]:
    """With their truth, by subfolder. Nothing is written until all are drawn."""
    plan: dict[str, Callable[[], scenes.Scene]] = {}
    seeds = count()
    for name, planned in (("new/scene", NEW_SCENES), ("training/example", TRAINING_SCENES)):
        for number, counts in enumerate(planned, 1):
            plan[f"{name}-{number}"] = partial(scenes.sea_bed, next(seeds), dict(zip(CLASSES, counts, strict=True)))
    for lake, depth in LAKES.items():
        for number in range(1, BOARDS_A_LAKE + 1):
            plan[f"specimens/{lake}/{lake}-{number}"] = partial(scenes.specimen_board, next(seeds), depth)
    for number, faults in enumerate((scenes.FAULTS, ()), 1):
        plan[f"parts/tray-{number}"] = partial(scenes.tray, next(seeds), faults)
    drawn = {name: draw() for name, draw in reported(plan.items(), "Drawing scenes", len(plan), progress)}
    drawn |= {f"photographs/{name}": (sample_photograph(name), ()) for name in CLICKS}

    images: dict[str, list[AnnotatedImage]] = {}
    for name, (rgb, truth) in drawn.items():
        Image.fromarray(rgb).save(file := io.BytesIO(), "JPEG", quality=95, subsampling=0)
        write_atomically(path := folder / f"{name}.jpg", file.getvalue())
        image = AnnotatedImage(path, f"{name}.jpg", rgb.shape[1::-1], truth, finished=bool(truth))
        images.setdefault(name.partition("/")[0], []).append(image)
    return images


def _find(
    path: Path, training: Sequence[AnnotatedImage], new: Sequence[AnnotatedImage], progress: Progress
) -> tuple[Model, Sequence[AnnotatedImage], str]:
    untouched = (replace(one, annotations=(), finished=False) for one in new)
    create_project(path, DataSet((*untouched, *training), CLASSES)).close()
    model = learn(path, progress=progress)
    model.save(path.with_suffix(".shapemodel"))
    with Project(path) as project:
        for of_class in project.classes.all():
            data = model_to_bytes(model.only(of_class.name).core)
            project.models.add(of_class.id, data, learned_from=project.training_digest(of_class.id))

    found = detect(model, [one.path for one in new], progress=progress).images
    hits = sum(
        int((overlaps(truth.boxes(label), ours.boxes(label)) > SAME_OBJECT).any(axis=1).sum())
        for truth, ours in zip(new, found, strict=True)
        for label in CLASSES
    )
    summary = (
        f"Learned {len(CLASSES)} classes from {_objects(training)} boxes. Found {hits} of {_objects(new)} objects "
        f"in {len(new)} new synthetic scenes, with {_objects(found) - hits} false alarms."
    )
    return model, found, summary


def _click(path: Path, photographs: Sequence[AnnotatedImage]) -> tuple[Sequence[AnnotatedImage], str]:
    clicked = []
    for image, own in zip(photographs, CLICKS.values(), strict=True):
        objects = (outline(image.path, [None], clicks=[clicks], label=label)[0] for label, clicks in own)
        clicked.append(replace(image, annotations=tuple(objects), finished=True))
    total = sum(len(clicks) for own in CLICKS.values() for _, clicks in own)
    labels = dict.fromkeys(label for own in CLICKS.values() for label, _ in own)
    # The first class is the current one, and the tour asks for a click on the ear.
    create_project(path, DataSet(tuple(clicked), ("ear", *labels))).close()
    return clicked, f"Outlined {_objects(clicked)} objects in {len(clicked)} photographs, with {total} clicks in all."


def _measure(path: Path, boards: Sequence[AnnotatedImage], progress: Progress) -> tuple[Sequence[AnnotatedImage], str]:
    """It is given what a user would give: boxes, a ruler's length, and the landmarks of the first fish."""
    scale = Scale(1 / scenes.PIXELS_PER_MM, "mm", scenes.RULER).as_extra()
    marked, given = boards[0].annotations[0], []
    for board in boards:
        boxes = (one if one is marked else replace(one, keypoints=None) for one in board.annotations)
        given.append(replace(board, annotations=tuple(boxes), extra=scale))
    category = Category("fish", keypoints=LANDMARKS, extra={DIMENSIONS: {"fin span": ["dorsal fin", "pelvic fin"]}})
    data = DataSet(tuple(given), ("fish",), categories=(category,))
    landmarks, _ = learn_class_landmarks(data, "fish", progress=progress)
    assert landmarks is not None

    done = []
    for board in reported(given, "Measuring", len(given), progress):
        rgb = read_image(board)
        outlined = outline_annotations(rgb, board.annotations)
        done.append(replace(board, annotations=tuple(landmarks.propose(rgb, one) for one in outlined)))
    create_project(path, replace(data, images=tuple(done))).close()
    lengths = measure(path, output=(table := path.with_suffix(".csv")))["length_mm"]
    return done[:1], (
        f"Measured {len(lengths)} drawn fish, {np.min(lengths):.0f} to {np.max(lengths):.0f} mm long, "
        f"with landmarks that were learned from one of them: {table}"
    )


def _prepare_parts(path: Path, trays: Sequence[AnnotatedImage]) -> None:
    """The window searches the trays when the tour comes to them."""
    write_atomically(drawing := trays[0].path.with_name("bracket.dxf"), scenes.bracket_dxf())
    model = sketch(drawing, rigid=True, tolerance="0.5 mm")
    with create_project(path, DataSet(tuple(trays), model.labels)) as project:
        project.models.add(model.label, model_to_bytes(model.core), name="Rigid part")


def _objects(images: Sequence[AnnotatedImage]) -> int:
    return sum(len(one.annotations) for one in images)
