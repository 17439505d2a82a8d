"""The commands that measure how good models are."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from shapestudio.cli.console import finish, progress_bars, warn
from shapestudio.cli.options import (
    PATH,
    F,
    class_option,
    device_option,
    edge_maps_option,
    images_option,
    scheduler_option,
    settings_options,
    workers_option,
)
from shapestudio.settings import DetectSettings, LearnSettings

if TYPE_CHECKING:
    from shapestudio.evaluation.reports import Report, Table

# Spelled out so that `--help` need not load the detectors.
CRITERIA = ("pascal", "loose")
TABLES = ("learned", "detection", "outlines", "drawings", "window", "k", "tiles")

_ANY_REPORT = "Also write the table (.csv), all tables (.md), the plots (.svg, .png), or everything (.json)."
_criterion_option = click.option(
    "--criterion",
    type=click.Choice(CRITERIA),
    default="pascal",
    help="When a box is right: intersection over union above 50% (pascal), or each covers 20% of the other (loose).",
)


def _outputs_option(what: str) -> Callable[[F], F]:
    return click.option("-o", "--output", "outputs", type=PATH, multiple=True, help=f"{what} May be repeated.")


@click.command()
@click.argument("sources", metavar="MODEL_OR_DETECTIONS...", nargs=-1, required=True, type=PATH)
@click.argument("annotations", type=PATH)
@images_option
@class_option("Score only this class.")
@_criterion_option
@_outputs_option(_ANY_REPORT)
@settings_options(DetectSettings)
@edge_maps_option
@workers_option
@device_option
def evaluate(sources: tuple[Path, ...], annotations: Path, outputs: tuple[Path, ...], **options: Any) -> None:
    """Score models, or files of detections, against the truth in ANNOTATIONS.

    The curves use every score. --min-score sets the threshold for precision, recall, misses and false alarms.
    """
    from shapestudio.workflows import evaluating

    _check(outputs, [*sources, annotations])
    with progress_bars() as progress:
        result = evaluating.evaluate(sources, annotations, progress=progress, **options)
    report = result.report
    _deliver(report, report.tables[:-1], outputs, result.skipped, result.notes, result.files_read)


@click.command("cross-validate")
@click.argument("annotations", type=PATH)
@images_option
@class_option("The class. It may be left out when there is only one.")
@click.option("--folds", type=click.IntRange(2), default=5, help="Into how many parts the images are split.")
@click.option("--together", is_flag=True, help="Also learn the other classes, and let them compete with this one.")
@_criterion_option
@_outputs_option(_ANY_REPORT)
@settings_options(LearnSettings)
@edge_maps_option
@device_option
def cross_validate(annotations: Path, outputs: tuple[Path, ...], **options: Any) -> None:
    """Say how good a model of your boxes is on images it has not seen, and whether more boxes would help."""
    from shapestudio.evaluation.reports import cross_validation_report
    from shapestudio.workflows import cross_validation

    _check(outputs, [annotations])
    with progress_bars() as progress:
        result = cross_validation.cross_validate(annotations, progress=progress, **options)
    report = cross_validation_report(result, DetectSettings().min_score)
    _deliver(report, report.tables[:-1], outputs, result.skipped, result.notes, result.files_read)


@click.command()
@click.argument("folders", metavar="FOLDER...", nargs=-1, required=True, type=PATH)
@click.option("--trials", type=click.IntRange(1), default=5, help="Random splits of each class.")
@click.option("--table", "tables", type=click.Choice(TABLES), multiple=True, help="Only this table. May be repeated.")
@click.option("--class", "classes", multiple=True, help="Only this class. May be repeated.")
@click.option(
    "--method",
    type=click.Choice(("paper", "shape")),
    default="paper",
    help="The shape models to measure: the published ones, or ours, which learn with a figure network.",
)
@edge_maps_option
@_outputs_option("Also write the tables as .md or .json.")
@scheduler_option
def experiments(folders: tuple[Path, ...], outputs: tuple[Path, ...], **options: Any) -> None:
    """Repeat the papers' experiments on ETHZ Shape Classes or INRIA Horses, in their original layouts."""
    from shapestudio.workflows.experiments.running import run_experiments

    _check(outputs, folders, (".md", ".json"))
    with progress_bars() as progress:
        report, skipped = run_experiments(folders, progress=progress, **options)
    _deliver(report, report.tables, outputs, skipped)


def _check(outputs: Sequence[Path], inputs: Sequence[Path], suffixes: Sequence[str] = ()) -> None:
    from shapestudio.render.reports import REPORT_SUFFIXES, check_report_path
    from shapestudio.workflows.overwriting import Output

    for path in outputs:
        check_report_path(path, suffixes or REPORT_SUFFIXES)
        Output(path, "evaluate", inputs).check()


def _deliver(
    report: "Report",
    shown: Sequence["Table"],
    outputs: Sequence[Path],
    skipped: Sequence[str],
    notes: Sequence[str] = (),
    files_read: Sequence[Path] = (),
) -> None:
    """Printing comes first, so that a file that cannot be written does not lose the work."""
    from shapestudio.render.reports import table_to_text, write_report
    from shapestudio.workflows.overwriting import Output

    click.echo("\n\n".join([*map(table_to_text, shown), *report.notes]))
    for path in outputs:
        Output(path, "evaluate", ()).check_not_among(files_read)
    for path in outputs:
        write_report(report, path)
        warn(f"Wrote {path}")
    finish(skipped, notes)
