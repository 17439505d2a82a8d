"""The API's `measure`: from a project or an annotation file to a table."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from shapestudio.detection.rigid.tolerance import Tolerance
from shapestudio.errors import InputError
from shapestudio.geometry.scale import Scale, unit_named
from shapestudio.io.atomic import write_atomically
from shapestudio.io.documents import csv_bytes
from shapestudio.measuring.dimensions import Dimension
from shapestudio.measuring.measurements import Measurements, measure_data
from shapestudio.measuring.request import AUTO, BOXES, DETECTIONS, Request
from shapestudio.measuring.table import Column, rows_of
from shapestudio.progress import Progress, silent
from shapestudio.project import PROJECT_SUFFIX, Project
from shapestudio.workflows.converting import read_data_set
from shapestudio.workflows.in_project.measuring import measure_project
from shapestudio.workflows.in_project.models import one_of_each_class
from shapestudio.workflows.inputs import AnyPath, boxed_classes, choose_class, optional_path
from shapestudio.workflows.overwriting import Output

Named = Mapping[str, Sequence[str | int]]


def measure(
    annotations: AnyPath,
    *,
    output: AnyPath | None = None,
    counts: AnyPath | None = None,
    label: str | None = None,
    images: AnyPath | None = None,
    objects: str = BOXES,
    min_score: float = Request.min_score,
    scale: str | None = None,
    unit: str | None = None,
    distances: Named | None = None,
    angles: Named | None = None,
    shape: str = AUTO,
    together: bool = False,
    tolerance: str | float | None = None,
    progress: Progress = silent,
) -> Measurements:
    """Measure each object from its outline and landmarks. `output` and `counts` are CSV files to write.

    `scale` is text such as "0.05 mm/px". `distances` and `angles` give two or three landmarks for each name.
    """
    source, targets = Path(annotations), [_checked(Path(one), Path(annotations)) for one in (output, counts) if one]
    if len({one.resolve() for one in targets}) < len(targets):
        raise InputError(f"{output}: the measurements and the counts need two different files")
    request = Request(
        label,
        objects,
        min_score,
        None if scale is None else Scale.parse(str(scale)),
        unit_named(unit) if unit else "",
        (*_dimensions(distances, 2, "a distance needs two"), *_dimensions(angles, 3, "an angle needs three")),
        shape,
        together,
        None if tolerance is None else Tolerance.parse(tolerance),
    )
    if source.suffix.lower() == PROJECT_SUFFIX:
        table = _of_project(source, request, progress)
    elif objects != BOXES:
        raise InputError(f"{source}: only a project keeps {objects} apart; all objects of a file are measured")
    else:
        data = read_data_set(
            source, purpose="measuring", images=optional_path(images), keep_missing=True, progress=progress
        )
        boxed_classes(data, source) if label is None else choose_class(data, label, source)
        table = measure_data(data, request, progress=progress)
    if output:
        write_table(table.columns, Path(output))
    if counts:
        write_table(table.counts, Path(counts))
    return table


def write_table(columns: Sequence[Column], target: Path) -> None:
    write_atomically(target, csv_bytes(rows_of(columns)))


def _checked(target: Path, source: Path) -> Path:
    """No input is a CSV file, so the suffix keeps them all safe."""
    if target.suffix.lower() != ".csv":
        raise InputError(f"{target}: measurements are written as a .csv file")
    Output(target, "measure", [source]).check()
    return target


def _dimensions(named: Named | None, count: int, rule: str) -> list[Dimension]:
    for name, landmarks in (named or {}).items():
        if isinstance(landmarks, str) or len(landmarks) != count:
            raise InputError(f"{name}: {rule} landmarks")
    return [Dimension(name, tuple(map(str, landmarks))) for name, landmarks in (named or {}).items()]


def _of_project(source: Path, request: Request, progress: Progress) -> Measurements:
    with Project(source) as project:
        known = [one.name for one in project.classes.all()]
        if request.label not in (None, *known):
            raise InputError(f"{source}: has no class {request.label!r}; it has {', '.join(known) or 'none'}")
        table = measure_project(project, request, one_of_each_class(project, None), progress=progress).table
    if not len(table):
        advice = "; search its images in the window first" if request.objects == DETECTIONS else ""
        raise InputError(
            table.skipped[0] if table.skipped else f"{source}: has no {request.objects} to measure{advice}"
        )
    return table
