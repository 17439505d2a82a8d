"""The `tidy` command."""

from pathlib import Path
from typing import Any

import click

from shapestudio.cli.console import finish, progress_bars, warn
from shapestudio.cli.convert import FORMAT_NAMES
from shapestudio.cli.options import PATH, class_option, images_option, output_option, settings_options
from shapestudio.render.words import counted
from shapestudio.settings import TidySettings


@click.command()
@click.argument("annotations", type=PATH)
@images_option
@class_option("Tidy only this class. The others are written as they are.")
@settings_options(TidySettings)
@click.option(
    "--to", default="coco", type=click.Choice(FORMAT_NAMES, case_sensitive=False), help="The format to write."
)
@output_option("A file or a new folder, as for convert.")
def tidy(annotations: Path, output: Path, **options: Any) -> None:
    """Drop stray pieces, fill holes, simplify, merge or split the outlines of a data set."""
    from shapestudio.workflows import tidying

    with progress_bars() as progress:
        data = tidying.tidy(annotations, output=output, progress=progress, **options)
    objects = sum(len(image.annotations) for image in data.images)
    warn(f"Wrote {output}: {counted(objects, 'object')} in {counted(len(data.images), 'image')}.")
    finish(data.skipped, data.notes)
