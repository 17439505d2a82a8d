"""The commands that make and describe models."""

import json
from pathlib import Path
from typing import Any

import click

from shapestudio.cli.console import finish, progress_bars, warn
from shapestudio.cli.options import PATH, class_option, edge_maps_option, images_option, output_option, settings_options
from shapestudio.render.words import counted
from shapestudio.settings import LearnSettings


@click.command()
@click.argument("annotations", type=PATH)
@images_option
@class_option("Only this class. Without it, every class goes into the one file.")
@output_option("The .shapemodel file to write.")
@settings_options(LearnSettings)
@edge_maps_option
def learn(annotations: Path, output: Path, **options: Any) -> None:
    """Learn classes from the boxes in a project or an annotation file."""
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
        warn(f"The large networks outline better: `shapestudio networks download` gets them ({DOWNLOAD_MEGABYTES} MB).")
    finish(model.skipped, model.notes)


@click.command()
@click.argument("drawing", type=PATH)
@class_option("The class's name; by default that of the file.")
@output_option("The .shapemodel file to write.")
def sketch(drawing: Path, label: str | None, output: Path) -> None:
    """Make a model from one drawing: a picture of lines or of a silhouette, an SVG, or a LabelMe file."""
    from shapestudio.workflows import api

    model = api.sketch(drawing, label=label)
    model.save(output)
    warn(f"Wrote {output}: {model.label}, drawn with {counted(len(model.core.drawing()), 'stroke')}.")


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
