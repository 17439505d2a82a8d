"""The accuracy of detection, outlines, clicks and landmarks on annotated data sets. See docs/results.md.

    python -m benchmarks.accuracy detect TRUTH.json...       all classes together, from about ten boxes of each
    python -m benchmarks.accuracy trace TRUTH.json... --most 10
    python -m benchmarks.accuracy clicks TRUTH.json
    python -m benchmarks.accuracy landmarks TRUTH.json... --boxes 3
    python -m benchmarks.accuracy shapes ETHZ                the papers' protocol, one class at a time
    python -m benchmarks.accuracy shapes-in-boxes ETHZ

A data set may be in any known format. Its folder's name, or the class's, seeds the splits.
"""

import argparse
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.ndimage import distance_transform_edt

from benchmarks.accuracy_trials import Trial, few_box_trial, papers_trial
from shapestudio.annotations import AnnotatedImage, Annotation
from shapestudio.evaluation.measures import measure
from shapestudio.evaluation.outlines import OutlineAccuracy, outline_accuracy, outline_of
from shapestudio.geometry.masks import closed_rings, paint_ring
from shapestudio.settings import NETWORKS
from shapestudio.workflows.converting import read_data_set

FEWEST_TESTED = 5
"""Objects. The AP of a class with fewer in the test images is mostly chance, and is left out of the mean."""
LEAST_CLICKED = 32
"""Pixels across. The true masks of smaller objects are too coarse to click by."""
CLICKS = 3

Figures = dict[str, float]
"""In %, unless the name has a unit."""


def detect(trial: Trial, _: argparse.Namespace) -> Figures:
    began = time.perf_counter()
    model, learned = trial.learn(), time.perf_counter()
    results, ended = trial.detect(model, min_score=0.02), time.perf_counter()
    classes = [measure(results, label) for label in trial.labels]
    right = sum(len(one.hits(0.5)) for one in classes)
    wrong = sum(len(one.false_alarms(0.5)) for one in classes)
    return {
        "AP": 100 * np.mean([one.average_precision for one in classes if one.objects >= FEWEST_TESTED]),
        "F1": 200 * right / (right + wrong + sum(one.objects for one in classes)),
        "learn s": learned - began,
        "ms an image": 1000 * (ended - learned) / len(results),
    }


def trace(trial: Trial, options: argparse.Namespace) -> Figures:
    model = trial.learn(*("polygons", "strokes") * options.outlines)
    traced = trial.trace(model, trial.tested(lambda one: one.has_outline))
    return {"IoU": 100 * np.mean([_iou(_mask(ours, image), _mask(true, image)) for image, true, ours in traced])}


def clicks(trial: Trial, _: argparse.Namespace) -> Figures:
    images, figures = trial.tested(lambda one: min(one.box.width, one.box.height) >= LEAST_CLICKED, any_class=True), {}
    for count in range(CLICKS + 1):
        overlaps, clicked = [], {}
        for image, true, ours in trial.trace(None, images):
            masks = _mask(ours, image), _mask(true, image)
            overlaps.append(_iou(*masks))
            clicked[true] = _with_next_click(true, *masks)
        figures[f"IoU after {count}"] = 100 * np.mean(overlaps)
        images = [replace(image, annotations=tuple(clicked[one] for one in image.annotations)) for image in images]
    return figures


def landmarks(trial: Trial, _: argparse.Namespace) -> Figures:
    errors = []
    for _image, true, ours in trial.trace(
        trial.learn("keypoints"), trial.tested(lambda one: one.keypoints is not None)
    ):
        misses = np.linalg.norm((ours.keypoints - true.keypoints)[:, :2], axis=1)
        # A landmark that is not given counts as a whole diagonal.
        shares = np.where(ours.keypoints[:, 2], misses / np.hypot(true.box.width, true.box.height), 1)
        errors.extend(shares[true.keypoints[:, 2] > 0])
    return {"error": 100 * np.mean(errors)}


def shapes(trial: Trial, _: argparse.Namespace) -> Figures:
    scored = measure(trial.detect(trial.learn(), min_score=0), trial.labels[0])
    shares = {"DR": scored.detection_rate(), "AP": scored.average_precision, "F1": scored.at(0.5).f1}
    return {name: 100 * share for name, share in shares.items()} | _outline_figures(scored.outlines)


def shapes_in_boxes(trial: Trial, _: argparse.Namespace) -> Figures:
    traced = trial.trace(trial.learn(), trial.tested(lambda one: one.has_outline))
    return _outline_figures(outline_accuracy((outline_of(ours), true) for _, true, ours in traced))


def _outline_figures(accuracy: OutlineAccuracy | None) -> Figures:
    return {name: 100 * getattr(accuracy, name) for name in ("coverage", "precision", "tight")} if accuracy else {}


def _mask(one: Annotation, image: AnnotatedImage) -> np.ndarray:
    mask = np.zeros(image.size[::-1], bool)
    for ring in closed_rings(one.polygons, one.strokes):
        paint_ring(mask, ring, 1)
    return mask


def _iou(first: np.ndarray, second: np.ndarray) -> float:
    return np.count_nonzero(first & second) / max(np.count_nonzero(first | second), 1)


def _with_next_click(one: Annotation, ours: np.ndarray, true: np.ndarray) -> Annotation:
    """It lies as far as possible from every pixel that is right, or wrong in the other way."""
    depth = sum(distance_transform_edt(np.pad(wrong, 1))[1:-1, 1:-1] for wrong in (ours > true, ours < true))
    if not depth.any():
        return one
    row, column = divmod(int(depth.argmax()), depth.shape[1])
    earlier = [] if one.clicks is None else one.clicks.tolist()
    return replace(one, clicks=np.array([*earlier, (column + 0.5, row + 0.5, true[row, column])]))


def _reported(name: str, rows: Sequence[Figures]) -> Figures:
    """Prints and returns their means."""
    shared = [key for key in rows[0] if all(key in row for row in rows)]
    means = {key: float(np.mean([row[key] for row in rows])) for key in shared}
    print(f"{name:<16}", *(f"{key} {value:.2f}" for key, value in means.items()), sep="  ", flush=True)
    return means


TASKS: dict[str, Callable[[Trial, argparse.Namespace], Figures]] = {
    one.__name__.replace("_", "-"): one for one in (detect, trace, clicks, landmarks, shapes, shapes_in_boxes)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("task", choices=TASKS)
    parser.add_argument("annotations", type=Path, nargs="+")
    parser.add_argument("--trials", type=int, default=3)
    parser.add_argument("--boxes", type=int, default=10, help="of each class to learn from, except for shapes")
    parser.add_argument("--most", type=int, help="test images (30); for shapes, with the class and without it (all)")
    parser.add_argument("--outlines", action="store_true", help="trace: also learn from the true outlines")
    parser.add_argument("--networks", choices=NETWORKS, default="small")
    parser.add_argument("--method", default="combined")
    options = parser.parse_args()
    task, seeds, rows = TASKS[options.task], range(options.trials), []
    for path in options.annotations:
        data, name = read_data_set(path), (path if path.is_dir() else path.parent).resolve().name
        if task in (shapes, shapes_in_boxes):
            groups = {label: [papers_trial(data, label, seed, options) for seed in seeds] for label in data.classes}
        else:
            groups = {name: [few_box_trial(data, f"{name}/{seed}", options) for seed in seeds]}
        rows += [_reported(title, [task(trial, options) for trial in trials]) for title, trials in groups.items()]
    _reported("mean", rows)


if __name__ == "__main__":
    main()
