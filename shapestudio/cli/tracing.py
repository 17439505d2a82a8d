"""The `trace` command."""

from pathlib import Path
from typing import Any

import click

from shapestudio.cli.console import finish, progress_bars, warn
from shapestudio.cli.detecting import images_done
from shapestudio.cli.loading import loading_networks
from shapestudio.cli.options import (
    PATH,
    class_option,
    device_option,
    edge_maps_option,
    images_option,
    output_option,
    scheduler_option,
    settings_options,
    workers_option,
)
from shapestudio.errors import InputError
from shapestudio.settings import NETWORKS, DetectSettings


@click.command()
@click.argument("paths", metavar="[MODEL] ANNOTATIONS", nargs=-1, required=True, type=PATH)
@images_option
@class_option("Only the boxes of this class.")
@output_option("The COCO file to write.")
@click.option("--overwrite", is_flag=True, help="Also replace the outlines that are there.")
@click.option(
    "--networks",
    type=click.Choice(NETWORKS),
    default="auto",
    help="The networks that outline. auto takes the model's own, or without a model the large ones if they are here.",
)
@settings_options(DetectSettings, only=["constraint"])
@edge_maps_option
@workers_option
@scheduler_option
@device_option
@loading_networks(recognising=False)
def trace(paths: tuple[Path, ...], output: Path, **options: Any) -> None:
    """Give an outline to each box that has none, and correct outlines that have clicks.

    A model is optional, and gives its classes better outlines. After an interruption, the same command goes on where it
    stopped.
    """
    from shapestudio.io.model_file import MODEL_SUFFIX
    from shapestudio.workflows import tracing

    if len(paths) > 2 or paths[-1].suffix == MODEL_SUFFIX:
        raise InputError(f"{paths[-1]}: name one annotation file or project, after the model if there is one")
    model = paths[0] if len(paths) == 2 else None
    with progress_bars() as progress:
        traced = tracing.trace(model, paths[-1], output=output, keep=False, progress=progress, **options)
    warn(f"Wrote {output}: outlines in {images_done(traced)}.")
    finish(traced.skipped, traced.notes)
