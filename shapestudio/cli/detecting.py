"""The `detect` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from shapestudio.cli.console import finish, progress_bars, warn
from shapestudio.cli.loading import loading_networks
from shapestudio.cli.options import (
    PATH,
    device_option,
    edge_maps_option,
    images_option,
    output_option,
    scheduler_option,
    settings_options,
    tolerance_option,
    workers_option,
)
from shapestudio.errors import InputError
from shapestudio.render.words import counted
from shapestudio.settings import DetectSettings

if TYPE_CHECKING:
    from shapestudio.workflows.applying import Found


@click.command()
@click.argument("paths", metavar="MODEL... INPUT...", nargs=-1, required=True, type=PATH)
@images_option
@output_option("The COCO file to write.")
@click.option(
    "--to", type=click.Choice(("coco", "coco-results")), default="coco", help="A data set, or a bare list of results."
)
@settings_options(DetectSettings)
@tolerance_option
@edge_maps_option
@workers_option
@scheduler_option
@device_option
@loading_networks()
def detect(paths: tuple[Path, ...], output: Path, **options: Any) -> None:
    """Find objects and their outlines in images, folders, or the images that annotations list.

    The classes of all models compete, so an object gets one label. If it is interrupted, the same command goes on
    where it stopped.
    """
    from shapestudio.io.model_file import MODEL_SUFFIX
    from shapestudio.workflows import api
    from shapestudio.workflows.model import load

    models = [paths[0], *(path for path in paths[1:] if path.suffix == MODEL_SUFFIX)]
    inputs = [path for path in paths[1:] if path.suffix != MODEL_SUFFIX]
    if not inputs:
        raise InputError(f"{paths[-1]}: name a model, and then at least one image, folder or annotation file")
    with progress_bars() as progress:
        found = api.detect(
            [load(path) for path in models], inputs, output=output, keep=False, progress=progress, **options
        )
    warn(f"Wrote {output}: {counted(found.objects, 'object')} in {images_done(found)}.")
    finish(found.skipped, found.notes)


def images_done(found: "Found") -> str:
    resumed = f", {found.resumed:,} of them from an interrupted run" if found.resumed else ""
    return counted(len(found.images), "image") + resumed
