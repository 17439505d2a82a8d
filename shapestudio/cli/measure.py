"""The `measure` command."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from shapestudio.cli.console import finish, progress_bars, warn
from shapestudio.cli.options import PATH, class_option, images_option, output_option, tolerance_option
from shapestudio.render.words import counted


def _named(ctx: click.Context, option: click.Parameter, given: Sequence[str]) -> dict[str, list[str]]:
    pairs = [one.partition("=") for one in given]
    if not all(equals for _, equals, _ in pairs) or len({name.strip() for name, _, _ in pairs}) < len(pairs):
        raise click.BadParameter(f"write it as {option.metavar}, each with a name of its own")
    return {name.strip(): [one.strip() for one in landmarks.split(",")] for name, _, landmarks in pairs}


@click.command()
@click.argument("annotations", type=PATH)
@images_option
@class_option("Measure only this class.")
@click.option("--scale", help='One scale for all images: "0.05 mm/px", "20 px/mm" or "10 mm = 200 px".')
@click.option("--unit", help="Give sizes in this unit, such as mm. A TPS file's SCALE is taken to be in it.")
@click.option(
    "--distance",
    "distances",
    metavar="NAME=A,B",
    multiple=True,
    callback=_named,
    help="Add the distance between two landmarks, given by name or number. May be repeated.",
)
@click.option(
    "--angle",
    "angles",
    metavar="NAME=A,B,C",
    multiple=True,
    callback=_named,
    help="Add the angle at the landmark B. May be repeated.",
)
@click.option(
    "--shape",
    type=click.Choice(("auto", "landmarks", "outline")),
    default="auto",
    help="What the shape space is made from. auto takes the landmarks, unless far more objects have an outline.",
)
@click.option("--together", is_flag=True, help="Put all classes into one shape space, not each into its own.")
@click.option(
    "--objects",
    type=click.Choice(("boxes", "proposals", "detections")),
    default="boxes",
    help="What to measure in a project: its boxes, its boxes and open proposals, or its stored detections.",
)
@click.option(
    "--min-score",
    type=click.FloatRange(0, 1),
    default=0.5,
    help="Leave out a project's proposals and detections that score less.",
)
@tolerance_option
@click.option("--counts", type=PATH, help="Also write a CSV file with the count of each class in each image.")
@output_option("The CSV file, with a row for each object.")
def measure(annotations: Path, output: Path, **options: Any) -> None:
    """Measure sizes, landmarks and shapes.

    ANNOTATIONS is a project, the output of detect or trace, a TPS file, or annotations in any other known format.
    An object without an outline, a scale or a landmark gets empty cells for what depends on it. To outline bare
    boxes, run trace first.
    """
    from shapestudio.workflows import measuring

    with progress_bars() as progress:
        table = measuring.measure(annotations, output=output, progress=progress, **options)
    unit = f"in {table.unit} and pixels" if table.unit else "in pixels, since no image has a scale"
    warn(f"Wrote {output}: {counted(len(table), 'object')}, {unit}.")
    if results := [one for one in table.as_dict().get("result", ()) if one in ("pass", "fail")]:
        warn(f"Rigid parts: {results.count('pass'):,} pass, {results.count('fail'):,} fail.")
    for one in table.forms.comparisons:
        shares = "".join(f" PC{number} {share:.1%}" for number, share in enumerate(one.space.shares[:3], 1))
        warn(f"Shape space of {', '.join(one.labels)}: {one.contents}.{' Variance:' * bool(shares)}{shares}")
    finish(table.skipped, table.notes)
