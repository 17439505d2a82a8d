"""The `review` and `count` commands."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from shapestudio.cli.console import finish, progress_bars, warn
from shapestudio.cli.options import PATH, device_option, images_option
from shapestudio.render.words import counted


@click.command()
@click.argument("annotations", type=PATH)
@images_option
@click.option("--model", type=PATH, help="Look for missing objects with this model, instead of learning one.")
@click.option("--missing/--no-missing", default=True, help="Look for missing objects, which takes most of the time.")
@click.option("--first", type=click.IntRange(0), default=20, help="How many of the doubtful objects to print.")
@click.option("-o", "--output", type=PATH, help="A .csv, .json or .md file for the list of all objects.")
@device_option
def review(annotations: Path, first: int, **options: Any) -> None:
    """List the objects that are most likely wrong, and say why.

    The reasons are a wrong class, a poor outline, an odd size, a duplicate, and an object that is probably missing.
    The annotations are not changed.
    """
    from shapestudio.render.reports import table_to_text
    from shapestudio.workflows import reviewing

    with progress_bars() as progress:
        result = reviewing.review(annotations, progress=progress, **options)
    if shown := result.doubtful[:first]:
        click.echo(table_to_text(replace(result, objects=shown).table(brief=True)))
    reasons = Counter(one.doubts[0].reason for one in result.doubtful)
    why = ", ".join(f"{reason} {total:,}" for reason, total in reasons.most_common())
    warn(f"Worth a look: {len(result.doubtful):,} of {counted(len(result.objects), 'object')}{why and f' ({why})'}.")
    finish(result.skipped, result.notes)


@click.command()
@click.argument("annotations", type=PATH)
@images_option
@click.option("--each-image", is_flag=True, help="Print a line for each image instead of each class.")
@click.option("-o", "--output", type=PATH, help="A .csv file for the counts of each image; .json or .md for both.")
def count(annotations: Path, each_image: bool, **options: Any) -> None:
    """Count the objects of each class and in each image."""
    from shapestudio.render.reports import table_to_text
    from shapestudio.workflows import counting

    with progress_bars() as progress:
        counts = counting.count(annotations, progress=progress, **options)
    click.echo(table_to_text(counts.images if each_image else counts.classes))
    finish(counts.skipped, counts.notes)
