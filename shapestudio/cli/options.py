"""Options that several commands share."""

from collections.abc import Callable, Collection
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar

import click

from shapestudio.settings import DEVICES

F = TypeVar("F", bound=Callable[..., Any])

PATH = click.Path(path_type=Path)

images_option = click.option("--images", type=PATH, help="The folder that the annotations' image paths start from.")
edge_maps_option = click.option(
    "--edge-maps", metavar="PATTERN", help="Read each image's edges from a file beside it, such as {stem}_edges.tif"
)
workers_option = click.option(
    "--workers", type=click.IntRange(0), default=0, help="How many images to work on at once; 0 is one for each core."
)
scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", help="Run on this Dask cluster, whose workers see the images at the same paths."
)
tolerance_option = click.option(
    "--tolerance", help='How far a rigid part may depart from its drawing: "1.5 px", "0.2 mm" or "0.5 units".'
)


def _use_device(_: click.Context, option: click.Parameter, device: str | None) -> None:
    if device:
        from shapestudio.workflows.networks import use_device

        use_device(device)


device_option = click.option(
    "--device",
    type=click.Choice(DEVICES),
    expose_value=False,
    callback=_use_device,
    help="Where the large networks run. Without it on the CPU, or as SHAPESTUDIO_DEVICE says.",
)


def class_option(what: str) -> Callable[[F], F]:
    return click.option("--class", "label", help=what)


def output_option(what: str) -> Callable[[F], F]:
    return click.option("-o", "--output", type=PATH, required=True, help=what)


def settings_options(settings: type, only: Collection[str] = ()) -> Callable[[F], F]:
    """One option for each field of a settings record."""

    def decorate(function: F) -> F:
        for setting in reversed([one for one in fields(settings) if not only or one.name in only]):
            flag, about = setting.name.replace("_", "-"), setting.metadata
            function = click.option(
                f"--{flag}/--no-{flag}" if setting.type is bool else f"--{flag}",
                type=click.Choice(about["choices"]) if about["choices"] else setting.type,
                default=setting.default,
                help=about["meaning"],
            )(function)
        return function

    return decorate
