"""Rigid parts: the time against matchTemplate, the error of poses, many shapes, and real parts from one example.

python -m benchmarks.rigid_parts speed                  about half a minute
python -m benchmarks.rigid_parts poses
python -m benchmarks.rigid_parts shapes
python -m benchmarks.rigid_parts examples TRUTH.json
"""

import time
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path

import click
import cv2
import numpy as np

import shapestudio
from shapestudio.geometry.boxes import overlaps
from shapestudio.workflows.converting import read_data_set
from shapestudio.workflows.samples import EVERYDAY, sample_photograph
from tests.rigid.scenes import BRACKET, SHAPES, circle, model_of, nearest, picture, placed, polar, pose, ring

SIZE, SCALE = (1280, 960), 1.3
SCENES = ("clean", "clutter", "pile")
HIDDEN = 0.45
"""Of a part's area, in the scene of that name."""
NEAR = 2
"""Pixels. A part is found if no point of its outline is further from the true outline."""


def scene(name: str, rings: list[np.ndarray], seed: int = 0) -> tuple[np.ndarray, list[np.ndarray]]:
    """Twelve parts at unknown angles, and their poses. In the scene `faults`, every other part is faulty."""
    rng, pitch, ground = np.random.default_rng(seed), 80 * SCALE if name == "pile" else 290, 55
    if name == "clutter":
        photograph = cv2.cvtColor(sample_photograph(EVERYDAY[seed % len(EVERYDAY)]), cv2.COLOR_RGB2GRAY)
        ground = cv2.resize(photograph, SIZE, interpolation=cv2.INTER_CUBIC) / 2
    cells = np.array([(cell % 4 - 1.5, cell // 4 - 1) for cell in rng.permutation(12)]) + rng.uniform(
        -0.1, 0.1, (12, 2)
    )
    poses = [pose(*(cell * pitch + np.divide(SIZE, 2)), rng.uniform(0, 360), SCALE) for cell in cells]
    made = [one for faulty in _faulty(rings) for one in (rings, faulty)] if name == "faults" else [rings]
    layers = [(own, one, rng.uniform(150, 230)) for own, one in zip(cycle(made), poses)]
    for one in poses if name == "hidden" else ():
        columns = (picture((rings, one, 255), size=SIZE, ground=0, noise=0) / 255).sum(axis=0).cumsum()
        (x, y), edge = one[:, 2], np.searchsorted(columns, HIDDEN * columns[-1])
        layers.append(([ring(x - 120, y - 120, edge, y - 120, edge, y + 120, x - 120, y + 120)], pose(0, 0), 105))
    return picture(*layers, size=SIZE, ground=ground, noise=3), poses


def _faulty(rings: list[np.ndarray]) -> list[list[np.ndarray]]:
    """A part with two holes: without one, with one moved by 3 units, and with a corner moved by 5."""
    outer, first, second = rings
    bulging = outer.copy()
    bulging[1] += 5 * outer[1] / np.hypot(*outer[1])
    return [[outer, first], [outer, first, second + np.array([0, 3])], [bulging, first, second]]


@click.group()
def main() -> None:
    cv2.setNumThreads(1)


@main.command()
def speed() -> None:
    """CPU seconds on one thread. matchTemplate is told the size, and is not asked for its peaks."""
    side = 2 * int(np.hypot(*BRACKET[0].T).max() * SCALE) + 4
    templates = [
        picture((BRACKET, pose(side / 2, side / 2, turn, SCALE), 200), size=(side, side)) for turn in range(360)
    ]
    model_of(BRACKET).detect(scene("pile", BRACKET)[0])  # Loads or compiles the kernels.
    print("| Scene | Found of 12 | A new model, s | Again, s | `matchTemplate`, s | Times as fast |")
    print("|---|--:|--:|--:|--:|--:|")
    for name in SCENES:
        (image, _), model = scene(name, BRACKET), model_of(BRACKET)
        marks = [time.process_time()]
        for _ in range(2):
            found = model.detect(image)
            marks.append(time.process_time())
        for template in templates:
            cv2.matchTemplate(image, template, cv2.TM_CCOEFF_NORMED)
        first, again, theirs = np.diff([*marks, time.process_time()])
        print(f"| {name.title()} | {len(found)} | {first:.2f} | {again:.2f} | {theirs:.1f} | {theirs / again:.0f} |")


@main.command()
@click.option("--trials", default=10, help="Each has another random polygon with two holes.")
def poses(trials: int) -> None:
    """Found of all, false parts, the errors of sound parts as root mean squares, and the deviations."""
    for name in (*SCENES, "faults"):
        rows, false = [], 0
        for seed in range(trials):
            radii = np.random.default_rng(seed).uniform(40, 65, 9)
            rings = [polar(lambda _, radii=radii: radii, len(radii)), circle(-16, 6, 9), circle(14, 11, 6)]
            image, truths = scene(name, rings, seed)
            found = model_of(rings).detect(image)
            own = [(*_errors(nearest(found, one), one), name == "faults" and at % 2) for at, one in enumerate(truths)]
            right = [row for row in own if max(row[:2]) < NEAR]
            rows, false = rows + right, false + len(found) - len(right)
        table = np.array(rows)
        sound, faulty = table[table[:, 3] == 0], table[table[:, 3] == 1]
        pixels, degrees = np.sqrt(np.mean(sound[:, :2] ** 2, axis=0))
        print(
            f"{name:<8} {len(rows)}/{12 * trials} {false} false  {pixels:.3f} px {degrees:.3f} degrees ",
            f"deviation of sound parts at most {sound[:, 2].max():.2f} px",
            *[f"and of faulty ones at least {faulty[:, 2].min():.2f}"] if len(faulty) else [],
        )


def _errors(found: shapestudio.Annotation, truth: np.ndarray) -> tuple[float, float, float]:
    """Of the position in pixels and of the angle in degrees, and the deviation."""
    turn = complex(*found.transform[:, 0]) / complex(*truth[:, 0])
    return np.hypot(*(found.transform - truth)[:, 2]), abs(np.angle(turn, deg=True)), found.deviation


@main.command()
@click.option("--trials", default=2)
def shapes(trials: int) -> None:
    """Found of all, false parts, and sound parts whose deviation is above 1.5 pixels."""
    for label, rings in {"bracket": BRACKET, **SHAPES}.items():
        model, cells = model_of(rings), []
        for name in (*SCENES, "hidden"):
            found, false, failed = np.sum([_tally(model, rings, *scene(name, rings, one)) for one in range(trials)], 0)
            cells.append(f"{name} {found}/{12 * trials} {false} false {failed} failed")
        print(f"{label:<11}", *cells, sep="  | ")


def _tally(model: shapestudio.Model, rings: list[np.ndarray], image: np.ndarray, poses: list[np.ndarray]) -> list[int]:
    """The outer outline alone is compared, so a symmetric part's equal poses all count."""
    truths = [placed(rings[0], one).astype(np.float32) for one in poses]
    found, right = model.detect(image), {}
    for one in found:
        points = placed(rings[0][:: len(rings[0]) // 40 + 1], one.transform).tolist()
        for index, truth in enumerate(truths):
            if all(abs(cv2.pointPolygonTest(truth, point, True)) < NEAR for point in points):
                right[index] = one.deviation
    return [len(right), len(found) - len(right), sum(one > 1.5 for one in right.values())]


@main.command()
@click.argument("truth", type=Path)
@click.option("--class", "labels", multiple=True)
@click.option("--every", default=5, help="Search only every so-manyth image.")
def examples(truth: Path, labels: tuple[str, ...], every: int) -> None:
    """Each class from its first clear example, on either face. A box is right if it overlaps a true one by half."""
    data = read_data_set(truth)
    for label in labels or data.classes:
        model = shapestudio.sketch(truth, label=label, rigid=True, mirror=True)
        images = [one for one in data.images if one.name not in model.info()["sources"]][::every]
        right = [is_right for one in images for is_right in _judged(model, one.path, one.boxes(label))]
        print(f"{label:<20} {sum(right)} of {sum(len(one.boxes(label)) for one in images)}, {right.count(False)} false")


def _judged(model: shapestudio.Model, path: Path, boxes: list[shapestudio.Box]) -> Iterator[bool]:
    for one in model.detect(path):
        shared = overlaps(one.box, boxes)[0]
        if is_right := bool(shared.max(initial=0) > 0.5):
            del boxes[shared.argmax()]
        yield is_right


if __name__ == "__main__":
    main()
