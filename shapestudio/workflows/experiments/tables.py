"""The papers' tables: which runs each row needs, and the figure that it takes from one trial."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from operator import attrgetter
from typing import Any

import numpy as np

from shapestudio.evaluation.matching import Criterion
from shapestudio.evaluation.outlines import OutlineAccuracy, outline_accuracy, outline_of
from shapestudio.geometry.boxes import Box
from shapestudio.settings import DetectSettings, LearnSettings
from shapestudio.workflows.experiments.trials import Outcome, Variant

TILE_COUNTS = (1, 10, 30, 60)

_DRAWING = Variant(None)
_PASCAL, _LOOSE = Criterion.PASCAL, Criterion.LOOSE


@dataclass(frozen=True)
class Row:
    name: str
    runs: tuple[Variant, ...]
    figure: Callable[[Outcome], float | None]


@dataclass(frozen=True)
class Experiment:
    title: str
    rows: tuple[Row, ...]


def _window(**settings: Any) -> Variant:
    return Variant(LearnSettings(method="window", **settings))


def _rate(name: str, run: Variant, criterion: Criterion, fppi: float = 0.4) -> Row:
    def figure(outcome: Outcome) -> float | None:
        evaluation = outcome.evaluation(run, criterion)
        return evaluation.detection_rate(fppi) if evaluation else None

    return Row(name, (run,), figure)


def _accuracy(name: str, accuracy: Callable[[Outcome], OutlineAccuracy | None], *runs: Variant) -> Iterator[Row]:
    def row(part: str) -> Row:
        return Row(f"{name}, {part}", runs, lambda one: attrgetter(part)(found) if (found := accuracy(one)) else None)

    return map(row, ("coverage", "precision"))


def _detected(run: Variant, outcome: Outcome) -> OutlineAccuracy | None:
    full = outcome.evaluation(run)
    return full.outlines if full else None


def _without_deformation(run: Variant, generic_run: Variant, outcome: Outcome) -> OutlineAccuracy | None:
    """At the full system's threshold, which spares a second search of all the images without the class."""
    full, generic = outcome.evaluation(run), outcome.evaluation(generic_run)
    hits = generic.hits(full.threshold_at()) if full and generic else []
    return outline_accuracy((outline_of(one.detection), one.true) for one in hits if one.true)


def _true_boxes(run: Variant, outcome: Outcome) -> OutlineAccuracy | None:
    full = outcome.evaluation(run)
    objects = [one.true for one in full.hits(full.threshold_at()) if one.true] if full else []
    extents = [(Box.around(np.concatenate(strokes)), true) for true in objects if (strokes := outline_of(true))]
    return outline_accuracy(([box.corners[[0, 1, 2, 3, 0]]], true) for box, true in extents)


def experiments(method: str) -> dict[str, Experiment]:
    """Every table. `method` is the one whose shape models are measured: paper or shape."""
    full = Variant(LearnSettings(method=method))
    hough = replace(full, detecting=DetectSettings(min_score=0, matching=False))
    generic = replace(full, detecting=DetectSettings(min_score=0, constraint="none"), only_positives=True)
    assembled, unassembled = replace(full, detecting=None), Variant(LearnSettings(method=method, assembly=False), None)
    return {
        "learned": Experiment(
            f"Accuracy of the shapes that `{method}` learns, in the training boxes",
            (
                *_accuracy("full system", lambda one: one.back_matches.get(assembled), assembled),
                *_accuracy("no assembly", lambda one: one.back_matches.get(unassembled), unassembled),
            ),
        ),
        "detection": Experiment(
            f"Detection rate of `{method}` at 0.4 FPPI",
            (
                _rate("full system, PASCAL", full, _PASCAL),
                _rate("full system, 20%", full, _LOOSE),
                _rate("Hough alone, PASCAL", hough, _PASCAL),
            ),
        ),
        "outlines": Experiment(
            f"Accuracy of the outlines that `{method}` detects, over the correct detections at 0.4 FPPI",
            (
                *_accuracy("full system", partial(_detected, full), full),
                *_accuracy("no learned deformation", partial(_without_deformation, full, generic), full, generic),
                *_accuracy("true box", partial(_true_boxes, full), full),
            ),
        ),
    } | _OTHER_DETECTORS


_OTHER_DETECTORS = {
    "drawings": Experiment(
        "Detection rate from one hand drawing at 0.4 FPPI, with our proposals and score",
        (_rate("20%", _DRAWING, _LOOSE), _rate("PASCAL", _DRAWING, _PASCAL)),
    ),
    "window": Experiment(
        "Detection rate of the window detector",
        (
            _rate("0.4 FPPI, PASCAL", _window(), _PASCAL),
            _rate("0.3 FPPI, 20%", _window(), _LOOSE, 0.3),
            _rate("0.4 FPPI, 20%", _window(), _LOOSE),
        ),
    ),
    "k": Experiment(
        "The window detector by segments in a feature, under the 20% criterion",
        tuple(_rate(f"k = {k}, {fppi} FPPI", _window(k=k), _LOOSE, fppi) for fppi in (0.3, 0.4) for k in (1, 2, 3, 4)),
    ),
    "tiles": Experiment(
        "The window detector by number of tiles, at 0.3 FPPI under the 20% criterion",
        tuple(_rate(f"tiles = {count}", _window(tiles=count), _LOOSE, 0.3) for count in TILE_COUNTS),
    ),
}
