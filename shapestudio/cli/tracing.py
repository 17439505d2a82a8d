"""The `trace` command."""

from pathlib import Path
from typing import Any

import click

from shapestudio.cli.console import finish, progress_bars, warn
from shapestudio.cli.detecting import images_done
from shapestudio.cli.options import (
    PATH,
    class_option,
    edge_maps_option,
    images_option,
    output_option,
    scheduler_option,
    settings_options,
    workers_option,
)
from shapestudio.settings import DetectSettings


@click.command()
@click.argument("model", type=PATH)
@click.argument("annotations", type=PATH)
@images_option
@class_option("Only the boxes of this class.")
@output_option("The COCO file to write.")
@click.option("--overwrite", is_flag=True, help="Also replace the outlines that are there.")
@settings_options(DetectSettings, only=["constraint"])
@edge_maps_option
@workers_option
@scheduler_option
def trace(model: Path, annotations: Path, output: Path, **options: Any) -> None:
    """Give an outline to each box of the model's classes that has none.

    If it is interrupted, the same command goes on where it stopped.
    """
    from shapestudio.workflows import tracing
    from shapestudio.workflows.model import load

    with progress_bars() as progress:
        traced = tracing.trace(load(model), annotations, output=output, keep=False, progress=progress, **options)
    warn(f"Wrote {output}: outlines in {images_done(traced)}.")
    finish(traced.skipped, traced.notes)
