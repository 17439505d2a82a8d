"""Reading files and folders as a project takes them in: nothing counts as a person's word that is not."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from shapestudio.annotations import AnnotatedImage, DataSet
from shapestudio.errors import InputError
from shapestudio.io.files import list_files
from shapestudio.io.formats import NoAnnotationsError, ethz, joined, read_annotations
from shapestudio.io.images import PHOTOGRAPH_SUFFIXES, list_images
from shapestudio.progress import Progress, silent
from shapestudio.project.importing import unmarked
from shapestudio.project.project import read_project
from shapestudio.project.schema import PROJECT_SUFFIX


def is_photograph(path: Path) -> bool:
    return path.suffix.lower() in PHOTOGRAPH_SUFFIXES and not path.is_dir()


def is_project(path: Path) -> bool:
    return path.suffix.lower() == PROJECT_SUFFIX and not path.is_dir()


def read_marks(source: Path, *, images: Path | None = None, progress: Progress = silent) -> DataSet:
    """A project, or annotations in any format. A model's detections become proposals."""
    if is_project(source):
        return replace(read_project(source), sources=())
    data = read_annotations(
        source,
        images=images,
        keep_missing=True,
        unlabelled_are_negatives=False,
        detections_are_proposals=True,
        progress=progress,
    )
    # The readers take a single file as it is. Where a model found nothing, there may still be something.
    are_detections = [one.is_detection for image in data.images for one in image.annotations]
    is_models_alone = bool(are_detections) and all(are_detections)
    return replace(data, images=tuple(_as_proposed(image, is_models_alone) for image in data.images))


def read_folder(folder: Path, *, annotations: bool, progress: Progress = silent) -> DataSet:
    """A folder's photographs, with the annotations that lie in it if those are wanted."""
    unlisted: list[str] = []
    photographs = replace(unmarked(list_images(folder, unlisted), folder), skipped=tuple(unlisted))
    try:
        data = read_marks(folder, progress=progress) if annotations else DataSet((), ())
    except NoAnnotationsError:
        return photographs
    except InputError as error:
        return replace(photographs, skipped=(str(error), *unlisted))
    if list_files(folder, [ethz.SUFFIX]):
        # ETHZ's reader lists every photograph. The other image files are edge maps and outlines.
        return data
    images = {image.path: image for image in (*photographs.images, *data.images)}
    return replace(data, images=tuple(images.values()), skipped=tuple(dict.fromkeys([*data.skipped, *unlisted])))


def read_paths(paths: Sequence[Path], *, progress: Progress = silent) -> DataSet:
    """Photographs, folders, projects and annotation files. Among several, a bad one is skipped."""
    parts = []
    for path in paths:
        try:
            if path.is_dir():
                parts.append(read_folder(path, annotations=True, progress=progress))
            else:
                parts.append(
                    unmarked([path], path.parent) if is_photograph(path) else read_marks(path, progress=progress)
                )
        except InputError as error:
            if len(paths) == 1:
                raise
            parts.append(DataSet((), (), (str(error),)))
    return joined(parts)


def _as_proposed(image: AnnotatedImage, is_models_alone: bool) -> AnnotatedImage:
    found = tuple(one for one in image.annotations if one.is_detection)
    if not (found or is_models_alone):
        return image
    own = tuple(one for one in image.annotations if not one.is_detection)
    return replace(image, annotations=own, proposals=(*image.proposals, *found), finished=False)
