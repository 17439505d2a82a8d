"""The `export` command."""

from pathlib import Path
from typing import Any

import click

from shapestudio.cli.console import finish, note, progress_bars, warn
from shapestudio.cli.convert import FORMAT_NAMES
from shapestudio.cli.options import (
    PATH,
    class_option,
    device_option,
    edge_maps_option,
    images_option,
    output_option,
    settings_options,
)
from shapestudio.settings import AnnealingSettings, DetectSettings

# Spelled out so that `--help` need not load the core.
_SHEETS = (f"{sheet}-{kind}" for sheet in ("stages", "comparison", "search") for kind in ("png", "svg"))
EXPORT_NAMES = (
    "model",
    "shape-svg",
    "shape-png",
    "shape-json",
    "shape-npz",
    *_SHEETS,
    "annealing",
    "overlays",
    *FORMAT_NAMES,
)


@click.command()
@click.argument("source", type=PATH)
@click.argument("inputs", metavar="[INPUT]...", nargs=-1, type=PATH)
@click.option("--to", required=True, type=click.Choice(EXPORT_NAMES, case_sensitive=False), help="What to write.")
@output_option("A file; or a new or empty folder for overlays and the formats of one file per image.")
@class_option("Only this class. A shape is exported for one class at a time.")
@click.option("--name", help="The name of a project's model. Without it, the newest.")
@images_option
@edge_maps_option
@settings_options(DetectSettings)
@settings_options(AnnealingSettings)
@device_option
def export(source: Path, inputs: tuple[Path, ...], to: str, output: Path, **options: Any) -> None:
    """Write a model, its shape and modes, the steps of its learning or of a search, or detections.

    SOURCE is a model file or a project. The stages and the comparison of methods are learned again, from the project or
    from the annotations in INPUT. The search is a sheet, and the annealing a GIF, of the best detection in one INPUT
    image. Overlays and the annotation formats hold the detections in INPUT, or else in the project's images.
    """
    from shapestudio.workflows import exporting

    with progress_bars() as progress:
        skipped = exporting.export(source, to, output, inputs, note=note, progress=progress, **options)
    warn(f"Wrote {output}.")
    finish(skipped)
