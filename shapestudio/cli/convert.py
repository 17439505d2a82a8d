"""The `convert` command."""

from collections import Counter
from pathlib import Path
from typing import Any

import click

from shapestudio.cli.console import finish, progress_bars, warn
from shapestudio.cli.options import PATH, images_option, output_option
from shapestudio.render.words import counted

# Spelled out so that `--help` need not load the writers.
FORMAT_NAMES = (
    *("coco", "coco-folders", "coco-results", "voc", "yolo", "yolo-polygons", "yolo-obb", "yolo-pose"),
    *("labelme", "cvat", "tps", "masks", "csv"),
)


@click.command()
@click.argument("annotations", type=PATH)
@images_option
@click.option("--to", required=True, type=click.Choice(FORMAT_NAMES, case_sensitive=False), help="The format to write.")
@click.option(
    "--split",
    type=float,
    metavar="SHARE",
    help="The share of the images for validation, such as 0.2. The split is balanced by class; 0 sets none apart.",
)
@click.option("--test", type=float, metavar="SHARE", default=0.0, help="The share of the images for testing.")
@click.option("--seed", type=int, default=0, help="The random seed of the split.")
@click.option("--anew", is_flag=True, help="Also reassign images that are already in train, val or test.")
@click.option(
    "--like", type=PATH, metavar="EXPORT", help="Keep each image in the split that it has in this earlier export."
)
@output_option("A file for coco, coco-results, cvat, tps and csv; a new or empty folder for the others.")
def convert(annotations: Path, to: str, output: Path, **options: Any) -> None:
    """Write annotations in another format.

    ANNOTATIONS is a project, or a file, folder or zip in the COCO, Pascal VOC, YOLO, LabelMe, CVAT, TPS or ETHZ
    format. Records that cannot be used are named and left out, and the exit status is then 1. A note says what
    the format has no room for.
    """
    from shapestudio.io.formats.image_copies import has_file
    from shapestudio.io.formats.splits import is_split, part_of
    from shapestudio.workflows import converting

    with progress_bars() as progress:
        data = converting.convert(annotations, to, output, progress=progress, **options)
    objects = sum(len(image.annotations) for image in data.images)
    warn(f"Wrote {output}: {counted(objects, 'object')} in {counted(len(data.images), 'image')}.")
    if is_split(data.images):
        parts = Counter(map(part_of, data.images))
        warn(f"Images in each part: {', '.join(f'{part} {count:,}' for part, count in parts.most_common())}.")
    if missing := [image for image in data.images if not has_file(image)]:
        warn(
            f"{missing[0].path}: not found. The annotations of {len(missing)} of {len(data.images)} images "
            "were written without their image; --images gives the images' folder"
        )
    finish(data.skipped, data.notes)
