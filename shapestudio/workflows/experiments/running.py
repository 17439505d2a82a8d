"""From folders of data to a report with the papers' figures beside ours."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from shapestudio.batch.pools import open_pool
from shapestudio.errors import InputError
from shapestudio.evaluation.matching import true_objects
from shapestudio.evaluation.published import published
from shapestudio.evaluation.reports import Cell, Report, Table, percent
from shapestudio.progress import Progress, reported, silent
from shapestudio.workflows.converting import read_data_set
from shapestudio.workflows.experiments.tables import Experiment, Row, experiments
from shapestudio.workflows.experiments.trials import Outcome, Trial, make_trials, run_trials

SHAPE_METHODS = ("paper", "shape")


def run_experiments(
    folders: Sequence[Path],
    *,
    tables: Sequence[str] = (),
    classes: Sequence[str] = (),
    trials: int = 5,
    method: str = "paper",
    edge_maps: str | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> tuple[Report, list[str]]:
    """The chosen tables, or all, for the chosen classes, or all; and one line for everything that was left out."""
    if method not in SHAPE_METHODS:
        raise InputError(f"method must be one of {', '.join(SHAPE_METHODS)}, not {method!r}")
    known = experiments(method)
    if unknown := [name for name in tables if name not in known]:
        raise InputError(f"there is no table {unknown[0]!r}; there are {', '.join(known)}")
    names = [name for name in known if not tables or name in tables]
    runs = [run for name in names for row in known[name].rows for run in row.runs]
    with open_pool(scheduler) as pool:
        splits, skipped = _trials([pool.locate(folder) for folder in folders], classes, trials, progress)
        outcomes, unread = run_trials(splits, runs, edge_maps, pool, progress)

    made = {name: _table(name, known[name], outcomes) for name in reported(names, "Scoring", len(names), progress)}
    notes = [f"In %. Means over {trials} random split{'s' * (trials > 1)} of each class; a drawing has no split."]
    notes.append(f"Edges are those of the files {edge_maps}." if edge_maps else "Edges are those of our network.")
    if method == "shape":
        notes.append("`shape` is not the published method: it learns with a figure network, and scores otherwise.")
    notes += [
        f"No figures for {name}: the data has no outlines or drawings for it." for name in names if not made[name]
    ]
    return Report(tuple(filter(None, made.values())), notes=tuple(notes)), skipped + unread


def _trials(
    folders: Sequence[Path], classes: Sequence[str], count: int, progress: Progress
) -> tuple[list[Trial], list[str]]:
    trials: list[Trial] = []
    skipped: list[str] = []
    for folder in folders:
        data = read_data_set(folder, progress=progress)
        skipped += data.skipped
        usable = [one for one in data.classes if sum(bool(true_objects(image, one)) for image in data.images) > 1]
        if not usable:
            raise InputError(f"{folder}: no class has boxes in two or more images")
        if repeated := sorted(set(usable) & {trial.label for trial in trials}):
            raise InputError(f"{folder}: the class {repeated[0]!r} is also in an earlier folder")
        for label in (one for one in usable if not classes or one in classes):
            trials += make_trials(data, folder, label, count)
    if absent := sorted(set(classes) - {trial.label for trial in trials}):
        raise InputError(f"{', '.join(map(str, folders))}: no class {absent[0]!r} with boxes in two or more images")
    return trials, skipped


def _table(name: str, experiment: Experiment, outcomes: Sequence[Outcome]) -> Table | None:
    """With a column for each class that has any figure."""
    figures = {row.name: _class_means(row, outcomes) for row in experiment.rows}
    labels = dict.fromkeys(outcome.trial.label for outcome in outcomes)
    classes = [label for label in labels if any(label in means for means in figures.values())]

    def rows() -> Iterator[tuple[Cell, ...]]:
        for row, means in figures.items():
            mean = float(np.mean(list(means.values()))) if len(means) == len(classes) else None
            yield (row, "ours", *map(percent, [*map(means.get, classes), mean]))
            if any(theirs := published(name, row, classes)):
                yield (row, "published", *theirs)

    return Table(experiment.title, ("experiment", "source", *classes, "mean"), tuple(rows())) if classes else None


def _class_means(row: Row, outcomes: Sequence[Outcome]) -> dict[str, float]:
    values: dict[str, list[float]] = {}
    for outcome in outcomes:
        if (figure := row.figure(outcome)) is not None:
            values.setdefault(outcome.trial.label, []).append(figure)
    return {label: float(np.mean(figures)) for label, figures in values.items()}
