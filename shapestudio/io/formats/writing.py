"""Writing a data set in any format, whole or not at all."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from shapestudio.annotations import AnnotatedImage, DataSet
from shapestudio.errors import InputError
from shapestudio.io.atomic import check_new_folder, check_not_a_folder, new_folder, write_atomically
from shapestudio.io.formats import coco, cvat, labelme, masks, table, voc, yolo
from shapestudio.io.formats.exporting import Export, Files, inner_name
from shapestudio.io.formats.records import CONTROL_CHARACTERS, check_file_name
from shapestudio.io.images import IMAGE_SUFFIXES, image_bytes, image_size
from shapestudio.progress import Progress, silent


@dataclass(frozen=True)
class ExportFormat:
    title: str
    suffix: str | None
    """That of the one file that is written, or None if the target is a folder."""
    write: Callable[[Export], bytes | Files]

    @property
    def is_folder(self) -> bool:
        return self.suffix is None


EXPORT_FORMATS = {
    "coco": ExportFormat("COCO", ".json", coco.write_coco),
    "voc": ExportFormat("Pascal VOC", None, voc.write_voc),
    "yolo": ExportFormat("YOLO boxes", None, partial(yolo.write_yolo, polygons=False)),
    "yolo-polygons": ExportFormat("YOLO polygons", None, partial(yolo.write_yolo, polygons=True)),
    "labelme": ExportFormat("LabelMe", None, labelme.write_labelme),
    "cvat": ExportFormat("CVAT for images", ".xml", cvat.write_cvat),
    "masks": ExportFormat("PNG masks", None, masks.write_masks),
    "csv": ExportFormat("CSV table", ".csv", table.write_csv),
}


def write_annotations(data: DataSet, to: str, path: Path, *, progress: Progress = silent) -> None:
    """Write `data` in one of `EXPORT_FORMATS`, leaving out images that are unfinished and have no annotations.

    A file is replaced. A folder must be new or empty.
    """
    chosen = choose_format(to, path)
    export = _prepared(list(filter(_is_touched, data.images)), data.classes, path, progress)
    with ExitStack() as undo:
        content = chosen.write(export if chosen.is_folder else _with_images_unpacked(export, undo))
        if isinstance(content, bytes):
            write_atomically(path, content)
        else:
            _write_folder(path, content)
        undo.pop_all()


def stream_coco(
    results: Callable[[], Iterable[AnnotatedImage]], classes: Sequence[str], path: Path, *, drafts: Path | None = None
) -> None:
    """Write what `write_annotations` would, from images that are gone through twice and never held all at once."""
    labels, bare = dict.fromkeys(classes), []
    for image in filter(_is_touched, results()):
        labels |= dict.fromkeys(one.label for one in image.annotations)
        bare.append(replace(image, annotations=()))
    with ExitStack() as undo:
        export = _with_images_unpacked(_prepared(bare, list(labels), path, silent), undo)
        annotations = (image.annotations for image in filter(_is_touched, results()))
        write_atomically(path, coco.coco_pieces(export, annotations), drafts=drafts)
        undo.pop_all()


def choose_format(to: str, path: Path) -> ExportFormat:
    """Refuses a target that cannot take this format, so that a caller can ask before any long work."""
    if to not in EXPORT_FORMATS:
        raise InputError(f"{to}: is not a format; choose from {', '.join(EXPORT_FORMATS)}")
    chosen = EXPORT_FORMATS[to]
    if path.suffix.lower() in (*IMAGE_SUFFIXES, ".zip", ".shapestudio", ".shapemodel"):
        wanted = "a folder" if chosen.is_folder else f"a {chosen.suffix} file"
        raise InputError(f"{path}: {chosen.title} is written as {wanted}, not as a {path.suffix} file")
    (check_new_folder if chosen.is_folder else check_not_a_folder)(path)
    return chosen


def _is_touched(image: AnnotatedImage) -> bool:
    return image.finished or bool(image.annotations)


def _prepared(touched: Sequence[AnnotatedImage], known: Sequence[str], path: Path, progress: Progress) -> Export:
    images = [image if image.size else replace(image, size=image_size(image)) for image in touched]
    classes = list(dict.fromkeys([*known, *(one.label for image in images for one in image.annotations)]))
    for image in images:
        check_file_name(image)
    for name in filter(CONTROL_CHARACTERS.search, classes):
        raise InputError(f"{path}: the class {name!r} holds a character that annotation files cannot; rename it")
    return Export(images, classes, path, progress)


def _write_folder(path: Path, files: Files) -> None:
    with new_folder(path) as draft:
        for name, content in files:
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).write_bytes(content)


def _with_images_unpacked(export: Export, undo: ExitStack) -> Export:
    """A single file has no room for embedded images, so they go into a folder beside it."""
    folder = export.target.parent / f"{export.target.stem}_images"
    embedded = [image for image in export.images if image.embedded is not None]
    replace(export, images=embedded).check_distinct(map(inner_name, embedded))

    def unpacked(image: AnnotatedImage) -> AnnotatedImage:
        if image.embedded is None:
            return image
        copy = replace(image, path=folder / inner_name(image), embedded=None)
        if not copy.path.exists():
            write_atomically(copy.path, image.embedded)
            undo.callback(copy.path.unlink)
        elif image_bytes(copy) != image.embedded:
            raise InputError(f"{copy.path}: already exists, and differs from the embedded image of that name")
        return copy

    return replace(export, images=[unpacked(image) for image in export.images])
