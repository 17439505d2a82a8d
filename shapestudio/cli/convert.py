"""The `convert` command."""

from pathlib import Path

import click

from shapestudio.cli.console import finish, progress_bars, warn
from shapestudio.cli.options import PATH, images_option, output_option
from shapestudio.render.words import counted

# Spelled out so that `--help` need not load the writers.
FORMAT_NAMES = ("coco", "coco-results", "voc", "yolo", "yolo-polygons", "yolo-pose", "labelme", "cvat", "masks", "csv")


@click.command()
@click.argument("annotations", type=PATH)
@images_option
@click.option("--to", required=True, type=click.Choice(FORMAT_NAMES, case_sensitive=False), help="The format to write.")
@output_option("A file for coco, coco-results, cvat and csv; a new or empty folder for the others.")
def convert(annotations: Path, images: Path | None, to: str, output: Path) -> None:
    """Write annotations in another format.

    ANNOTATIONS is a project, or a file, folder or zip in the COCO, Pascal VOC, YOLO, LabelMe, CVAT or ETHZ format.
    Records that cannot be used are named and left out, and the exit status is then 1. A note says what
    the format has no room for.
    """
    from shapestudio.io.formats.image_copies import has_file
    from shapestudio.workflows import converting

    with progress_bars() as progress:
        data = converting.convert(annotations, to, output, images=images, progress=progress)
    objects = sum(len(image.annotations) for image in data.images)
    warn(f"Wrote {output}: {counted(objects, 'object')} in {counted(len(data.images), 'image')}.")
    if missing := [image for image in data.images if not has_file(image)]:
        warn(
            f"{missing[0].path}: not found. The annotations of {len(missing)} of {len(data.images)} images "
            "were written without their image; --images gives the images' folder"
        )
    finish(data.skipped, data.notes)
