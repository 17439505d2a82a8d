"""Writing a data set in any format, whole or not at all."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from shapestudio.annotations import AnnotatedImage, DataSet
from shapestudio.errors import InputError
from shapestudio.io.atomic import check_new_folder, check_not_a_folder, new_folder, write_atomically
from shapestudio.io.formats import labelme, masks, table
from shapestudio.io.formats.categories import CATEGORY_ID, Categories
from shapestudio.io.formats.coco_writing import EachImage, coco_pieces, result_pieces, write_coco_folders
from shapestudio.io.formats.cvat_writing import write_cvat
from shapestudio.io.formats.exporting import Export, Files, inner_name
from shapestudio.io.formats.omissions import Content, omissions
from shapestudio.io.formats.records import CONTROL_CHARACTERS, check_file_name
from shapestudio.io.formats.tps_writing import write_tps
from shapestudio.io.formats.voc_writing import write_voc
from shapestudio.io.formats.yolo_writing import write_yolo
from shapestudio.io.images import IMAGE_SUFFIXES, image_bytes, image_size
from shapestudio.io.stamps import Stamp, stamped
from shapestudio.progress import Progress, silent

STREAMED_FORMATS: dict[str, Callable[[Export, EachImage], Iterator[bytes]]] = {
    "coco": coco_pieces,
    "coco-results": result_pieces,
}


@dataclass(frozen=True)
class ExportFormat:
    title: str
    suffix: str | None
    """That of the one file that is written, or None if the target is a folder."""
    write: Callable[[Export], bytes | Files]
    room: Collection[Content]
    is_for_training: bool = False
    """A trainer reads it as it is, and expects a split."""

    @property
    def is_folder(self) -> bool:
        return self.suffix is None

    @property
    def holds_split(self) -> bool:
        return Content.SPLIT in self.room or Content.SPLIT_FOLDERS in self.room


def _whole(to: str, export: Export) -> bytes:
    return b"".join(STREAMED_FORMATS[to](export, (image.annotations for image, _, _ in export.each_image())))


_YOLO = (Content.SPLIT_FOLDERS, Content.CLASS_NUMBERS)
_MARKS = (Content.SCORES, Content.CROWDS, Content.ATTRIBUTES)
_SHAPES = (*_MARKS, Content.POLYGONS, Content.STROKES, Content.KEYPOINTS, Content.GROUPS, Content.TAGS)
_TPS = (
    Content.KEYPOINTS,
    Content.KEYPOINT_SCORES,
    Content.POLYGONS,
    Content.STROKES,
    Content.ATTRIBUTES,
    Content.SCALE,
)
_NOT_IN_RESULTS = {
    Content.SCALE,
    Content.CROWDS,
    Content.TAGS,
    Content.SPLIT,
    Content.LABEL_STYLES,
    Content.OTHER_FIELDS,
}

EXPORT_FORMATS = {
    "coco": ExportFormat("COCO", ".json", partial(_whole, "coco"), tuple(Content)),
    "coco-folders": ExportFormat("COCO with images", None, write_coco_folders, tuple(Content), is_for_training=True),
    "coco-results": ExportFormat(
        "COCO results", ".json", partial(_whole, "coco-results"), set(Content) - _NOT_IN_RESULTS
    ),
    "voc": ExportFormat("Pascal VOC", None, write_voc, (*_MARKS, Content.POLYGONS, Content.SPLIT)),
    "yolo": ExportFormat("YOLO boxes", None, partial(write_yolo, rows="boxes"), _YOLO, is_for_training=True),
    "yolo-polygons": ExportFormat(
        "YOLO polygons", None, partial(write_yolo, rows="polygons"), (*_YOLO, Content.POLYGONS), is_for_training=True
    ),
    "yolo-obb": ExportFormat(
        "YOLO oriented boxes", None, partial(write_yolo, rows="oriented"), _YOLO, is_for_training=True
    ),
    "yolo-pose": ExportFormat(
        "YOLO pose",
        None,
        partial(write_yolo, rows="pose"),
        (*_YOLO, Content.KEYPOINTS, Content.MIRRORING),
        is_for_training=True,
    ),
    "labelme": ExportFormat("LabelMe", None, labelme.write_labelme, (*_SHAPES, Content.DETAILS, Content.SPLIT_FOLDERS)),
    "cvat": ExportFormat("CVAT for images", ".xml", write_cvat, (*_SHAPES, Content.SPLIT, Content.LABEL_STYLES)),
    "tps": ExportFormat("TPS landmarks", ".tps", write_tps, _TPS),
    "masks": ExportFormat("PNG masks", None, masks.write_masks, (Content.POLYGONS, Content.SPLIT_FOLDERS)),
    "csv": ExportFormat("CSV table", ".csv", table.write_csv, (*_MARKS, Content.DETAILS, Content.TAGS, Content.SPLIT)),
}


def write_annotations(
    data: DataSet,
    to: str,
    path: Path,
    *,
    may_validate_on_training: bool = False,
    stamp: Stamp | None = None,
    progress: Progress = silent,
) -> tuple[str, ...]:
    """Write `data` in one of `EXPORT_FORMATS`, and return lines that say what could not be written as it was.

    Images that are unfinished and have no annotations are left out. A file is replaced. A folder must be new or empty.
    """
    chosen = choose_format(to, path)
    export = _prepared(data, data.images, path, progress, keep_annotations=True)
    export = replace(export, may_validate_on_training=may_validate_on_training)
    with ExitStack() as undo:
        content = chosen.write(export if chosen.is_folder else _with_images_unpacked(export, to, undo))
        if isinstance(content, bytes):
            write_atomically(path, stamped(content, stamp))
        else:
            _write_folder(path, content)
        undo.pop_all()
    if lost := omissions(export, chosen.room):
        export.notes.append(f"{chosen.title} has no room for these, which were left out: {lost}")
    return _notes(export, chosen)


def stream_annotations(
    data: DataSet,
    results: Callable[[], Iterable[AnnotatedImage]],
    to: str,
    path: Path,
    *,
    stamp: Stamp | None = None,
    drafts: Path | None = None,
) -> tuple[str, ...]:
    """As `write_annotations` in one of `STREAMED_FORMATS`, with `results` in place of the data set's images.

    They are gone through twice, and never held all at once.
    """
    with ExitStack() as undo:
        export = _with_images_unpacked(_prepared(data, results(), path, silent, keep_annotations=False), to, undo)
        annotations = (image.annotations for image in filter(_is_touched, results()))
        write_atomically(path, stamped(STREAMED_FORMATS[to](export, annotations), stamp), drafts=drafts)
        undo.pop_all()
    return _notes(export, EXPORT_FORMATS[to])


def choose_format(to: str, path: Path, among: Collection[str] = EXPORT_FORMATS) -> ExportFormat:
    """Refuses a target that cannot take this format, so that a caller can ask before any long work."""
    if to not in among:
        raise InputError(f"{to}: is not a format; choose from {', '.join(among)}")
    chosen = EXPORT_FORMATS[to]
    if path.suffix.lower() in (*IMAGE_SUFFIXES, ".zip", ".shapestudio", ".shapemodel"):
        wanted = "a folder" if chosen.is_folder else f"a {chosen.suffix} file"
        raise InputError(f"{path}: {chosen.title} is written as {wanted}, not as a {path.suffix} file")
    (check_new_folder if chosen.is_folder else check_not_a_folder)(path)
    return chosen


def _is_touched(image: AnnotatedImage) -> bool:
    return image.finished or bool(image.annotations)


def _prepared(
    data: DataSet, images: Iterable[AnnotatedImage], path: Path, progress: Progress, *, keep_annotations: bool
) -> Export:
    classes, referred_to, touched = dict.fromkeys(data.classes), set(), []
    for image in filter(_is_touched, images):
        check_file_name(image)
        for one in image.annotations:
            classes[one.label] = None
            referred_to.add(one.extra.get(CATEGORY_ID))
        kept = image.annotations if keep_annotations else ()
        touched.append(replace(image, size=image.size or image_size(image), annotations=kept))
    for name in filter(CONTROL_CHARACTERS.search, classes):
        raise InputError(f"{path}: the class {name!r} holds a character that annotation files cannot; rename it")
    categories = Categories(list(classes), data.categories, referred_to - {None})
    return Export(touched, list(classes), categories, data.extra, path, progress)


def _notes(export: Export, chosen: ExportFormat) -> tuple[str, ...]:
    changed = {
        Content.IMAGE_IDS: sum(
            one.source_id not in (None, new) for one, new in zip(export.images, export.image_ids, strict=True)
        ),
        Content.CATEGORY_IDS: export.categories.changed_ids,
        Content.CLASS_NUMBERS: export.categories.changed_numbers,
    }
    for kind, total in changed.items():
        if total and kind in chosen.room:
            export.notes.append(f"{kind} that were already taken were replaced ({total:,})")
    return tuple(f"{export.target}: {line}" for line in export.notes)


def _write_folder(path: Path, files: Files) -> None:
    with new_folder(path) as draft:
        for name, content in files:
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).write_bytes(content)


def _with_images_unpacked(export: Export, to: str, undo: ExitStack) -> Export:
    """A single file has no room for embedded images, so they go into a folder beside it."""
    if to == "coco-results":
        return export
    folder = export.target.parent / f"{export.target.stem}_images"
    embedded: Sequence[AnnotatedImage] = [image for image in export.images if image.embedded is not None]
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
