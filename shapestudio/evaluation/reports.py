"""Results as tables and plots, which the window draws and `render` turns into files."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shapestudio.evaluation.learning_curve import CrossValidation, LearningCurve
from shapestudio.evaluation.measures import Evaluation

MOST_FPPI = 1.5
"""False positives per image at the right end of a plot, as in the papers."""

Cell = str | int | float | None
"""A float is a percentage or a score; None is what could not be measured."""


@dataclass(frozen=True)
class Table:
    title: str
    columns: tuple[str, ...]
    rows: tuple[tuple[Cell, ...], ...]
    decimals: int = 1


@dataclass(frozen=True, eq=False)
class Series:
    name: str
    points: np.ndarray
    """(n, 2), with x rising."""
    errors: np.ndarray | None = None
    """(n,): half the height of a bar through each point."""


@dataclass(frozen=True, eq=False)
class Plot:
    """Both axes start at 0, and y ends at 1."""

    title: str
    x_label: str
    y_label: str
    x_end: float
    series: tuple[Series, ...]


@dataclass(frozen=True, eq=False)
class Report:
    tables: tuple[Table, ...]
    """The main one first."""
    plots: tuple[Plot, ...] = ()
    notes: tuple[str, ...] = ()


def percent(share: float | None) -> float | None:
    return None if share is None else 100.0 * share


def summary_table(evaluations: Sequence[Evaluation], threshold: float) -> Table:
    def row(one: Evaluation) -> tuple[Cell, ...]:
        point, lines = one.at(threshold), one.outlines
        shares = (one.detection_rate(0.3), one.detection_rate(0.4), one.average_precision)
        shown = (point.precision, point.recall, point.f1)
        outlines = (lines.coverage, lines.precision, lines.tight) if lines else (None,) * 3
        counts = (len(one.images), one.objects, point.missed, point.false_alarms)
        return (one.name, one.label, *counts, *map(percent, (*shares, *shown, *outlines)))

    columns = (
        *("model", "class", "images", "objects", "missed", "false alarms", "DR@0.3", "DR@0.4", "AP"),
        *("precision", "recall", "F1", "outline coverage", "outline precision", "outline tight"),
    )
    title = f"Detection in %, {evaluations[0].criterion.caption}, threshold {threshold:g}"
    return Table(title, columns, tuple(map(row, evaluations)))


def mistakes_table(evaluations: Sequence[Evaluation], threshold: float) -> Table:
    rows: list[tuple[Cell, ...]] = []
    for one in evaluations:
        mistakes = [(miss.image, "missed", miss.score, miss.true.box) for miss in one.misses(threshold)]
        mistakes += [
            (alarm.image, alarm.verdict.value, alarm.score, alarm.detection.box)
            for alarm in one.false_alarms(threshold)
        ]
        rows += [(one.name, image.name, kind, score, *map(round, box)) for image, kind, score, box in mistakes]
    columns = ("model", "image", "mistake", "score", "left", "top", "right", "bottom")
    return Table("Misses and false alarms", columns, tuple(rows), decimals=3)


def learning_table(curve: LearningCurve) -> Table:
    rows = tuple((round(point.boxes), percent(point.value), percent(point.error)) for point in curve.points)
    return Table("Learning curve, in %", ("training boxes", curve.measure, "standard error"), rows)


def detection_rate_plot(evaluations: Sequence[Evaluation]) -> Plot:
    def steps(one: Evaluation) -> Series:
        shown = one.curve.fppi <= MOST_FPPI
        x, y = np.r_[0, one.curve.fppi[shown], MOST_FPPI], np.r_[0, one.curve.recall[shown]]
        return Series(one.name, np.column_stack([np.repeat(x, 2)[1:-1], np.repeat(y, 2)]))

    series = tuple(steps(one) for one in evaluations if one.finished_images)
    return Plot(evaluations[0].criterion.caption, "False positives per image", "Detection rate", MOST_FPPI, series)


def precision_recall_plot(evaluations: Sequence[Evaluation]) -> Plot:
    series = tuple(
        Series(one.name, np.column_stack([one.curve.recall, one.curve.precision]))
        for one in evaluations
        if one.finished_images
    )
    return Plot(evaluations[0].criterion.caption, "Recall", "Precision", 1.0, series)


def learning_plot(curve: LearningCurve, name: str) -> Plot:
    points = np.array([(point.boxes, point.value) for point in curve.points])
    series = Series(name, points, np.array([point.error for point in curve.points]))
    return Plot("Learning curve", "Training boxes", curve.measure, 1.1 * float(points[:, 0].max()), (series,))


def _mean_over_classes(evaluations: Sequence[Evaluation], threshold: float) -> list[str]:
    """Only where no class is scored twice, since models of one class are there to be compared."""
    figures = [(one.average_precision, one.at(threshold).f1) for one in evaluations]
    if not 1 < len(evaluations) == len({one.label for one in evaluations}) or any(None in pair for pair in figures):
        return []
    precision, f1 = 100 * np.mean(np.array(figures), axis=0)
    return [f"Mean over the {len(evaluations)} classes: AP {precision:.1f}, F1 {f1:.1f}."]


def evaluation_report(evaluations: Sequence[Evaluation], threshold: float) -> Report:
    return Report(
        (summary_table(evaluations, threshold), mistakes_table(evaluations, threshold)),
        (detection_rate_plot(evaluations), precision_recall_plot(evaluations)),
        (
            *_mean_over_classes(evaluations, threshold),
            *dict.fromkeys(note for one in evaluations for note in one.notes),
        ),
    )


def cross_validation_report(result: CrossValidation, threshold: float) -> Report:
    held_out, curve = evaluation_report([result.evaluation], threshold), result.learning_curve
    summary, mistakes = held_out.tables
    return Report(
        (summary, learning_table(curve), mistakes),
        (*held_out.plots, learning_plot(curve, result.evaluation.name)),
        (*held_out.notes, curve.advice),
    )
