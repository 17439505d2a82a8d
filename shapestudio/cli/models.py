"""The commands that make and describe models."""

import json
from pathlib import Path
from typing import Any

import click

from shapestudio.cli.console import finish, progress_bars, warn
from shapestudio.cli.loading import loading_networks
from shapestudio.cli.options import (
    PATH,
    class_option,
    device_option,
    edge_maps_option,
    images_option,
    output_option,
    settings_options,
    tolerance_option,
)
from shapestudio.render.words import counted
from shapestudio.settings import LearnSettings


@click.command()
@click.argument("annotations", type=PATH)
@images_option
@class_option("Only this class. Without it, every class goes into the one file.")
@output_option("The .shapemodel file to write.")
@settings_options(LearnSettings)
@edge_maps_option
@device_option
@loading_networks()
def learn(annotations: Path, output: Path, **options: Any) -> None:
    """Learn classes from the boxes in a project or an annotation file.

    With the default method the classes learn from each other, so learn those that look alike in one run. A box whose
    size is far from the rest of its class is named, and left out.
    """
    from shapestudio.io.model_file import check_model_path
    from shapestudio.workflows import api
    from shapestudio.workflows.networks import DOWNLOAD_MEGABYTES, large_networks_present

    check_model_path(output)
    with progress_bars() as progress:
        model = api.learn(annotations, progress=progress, **options)
    model.save(output)
    classes = model.label if len(model.labels) == 1 else f"{len(model.labels):,} classes"
    warn(f"Wrote {output}: {classes}, learned from {counted(model.info()['boxes'], 'box')}.")
    if options["method"] == "combined" and options["networks"] == "auto" and not large_networks_present():
        warn(f"The large networks do better: `shapestudio networks download` gets them ({DOWNLOAD_MEGABYTES} MB).")
    finish(model.skipped, model.notes)


@click.command()
@click.argument("drawing", type=PATH)
@class_option("The class's name; by default that of the file.")
@click.option("--rigid", is_flag=True, help="A rigid part: find its exact pose at any angle, and its deviations.")
@tolerance_option
@click.option("--mirror", is_flag=True, help="The part may lie on either face.")
@click.option("--scale", help="The camera's scale, such as \"0.05 mm/px\". It fixes the part's size.")
@click.option("--unit", help="The drawing's unit, such as mm, if its file names none or a wrong one.")
@click.option("--layer", "layers", multiple=True, help="Read only this layer of a DXF file. May be repeated.")
@click.option(
    "--box", type=float, nargs=4, metavar="LEFT TOP RIGHT BOTTOM", help="The part's box, if DRAWING is a photograph."
)
@click.option(
    "--example", type=click.IntRange(1), help="Which object of the class to take from annotations, counting from 1."
)
@images_option
@output_option("The .shapemodel file to write.")
def sketch(drawing: Path, output: Path, **options: Any) -> None:
    """Make a model from one drawing: a picture of lines or of a silhouette, or an SVG, DXF or LabelMe file.

    With --rigid, DRAWING may also be one example: annotations, or a photograph with --box. The options after --rigid
    need it.
    """
    from shapestudio.workflows import api

    model = api.sketch(drawing, **options)
    model.save(output)
    facts = model.info()
    more = f", {facts['size']}; symmetry: {facts['symmetry']}" if options["rigid"] else ""
    warn(f"Wrote {output}: {model.label}, drawn with {counted(len(model.core.drawing()), 'stroke')}{more}.")
    finish((), model.notes)


@click.command()
@click.argument("model", type=PATH)
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def info(model: Path, as_json: bool) -> None:
    """Say what a model holds, and what it was learned from."""
    from shapestudio.workflows.model import load

    facts = load(model).info()
    if as_json:
        click.echo(json.dumps(facts, indent=2))
    else:
        click.echo("\n\n".join(map(_described, facts.get("classes", [facts]))))


def _described(facts: dict[str, Any]) -> str:
    sources = facts["sources"]
    lines = facts | {
        "networks": ", ".join(facts["networks"]),
        "landmarks": ", ".join(facts.get("landmarks", ())),
        "sources": ", ".join(sources[:3]) + (f" and {len(sources) - 3} more" if len(sources) > 3 else ""),
        "settings": ", ".join(f"{name} {value}" for name, value in facts["settings"].items()),
    }
    return "\n".join(f"{name:<10} {value}" for name, value in lines.items() if value != "")
