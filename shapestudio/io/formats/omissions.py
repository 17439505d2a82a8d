"""What a data set holds that a format has no room for."""

from collections import Counter
from collections.abc import Collection, Iterator
from enum import StrEnum

from shapestudio.annotations import SPLITS, AnnotatedImage, Annotation, Category
from shapestudio.geometry.scale import PIXEL_SIZE
from shapestudio.io.formats.categories import CATEGORY_ID
from shapestudio.io.formats.exporting import AS_READ, FLIP_ORDER, GROUP_ID, OWN_INFO, SEARCHED, Export, silhouette
from shapestudio.io.formats.splits import in_split_folders, split_named

_MOST_NAMED = 40
"""Fields are a user's own, so there may be any number of kinds."""


class Content(StrEnum):
    """What not every format holds."""

    POLYGONS = "polygons"
    STROKES = "open strokes"
    SCORES = "scores"
    DETAILS = "details of matches"
    MATCHES = "model points and poses"
    KEYPOINTS = "keypoints"
    KEYPOINT_SCORES = "which keypoints are only proposed"
    MIRRORING = "the order of mirrored keypoints"
    CLICKS = "clicks"
    CROWDS = "crowds"
    ATTRIBUTES = "attributes"
    GROUPS = "groups"
    TAGS = "tags"
    SCALE = "scales"
    SPLIT_FOLDERS = "the split as folders"
    SPLIT = "the split"
    CATEGORY_IDS = "category ids"
    CLASS_NUMBERS = "YOLO class numbers"
    LABEL_STYLES = "the labels' colours and attribute lists"
    IMAGE_IDS = "image ids"
    OBJECT_FIELDS = "other fields of objects"
    OTHER_FIELDS = "other fields"


def omissions(export: Export, room: Collection[Content]) -> str:
    """A list in words, such as "keypoints (3), attributes: occluded (2)"; or empty."""
    found = Counter[tuple[Content, str]]()
    for image in export.images:
        found.update(_of_image(image))
        for annotation in image.annotations:
            found.update(_of_annotation(annotation))
    for place, category in enumerate(export.categories.listed):
        found.update(_of_category(category, place))
    found.update(_of_whole(export, Content.SPLIT_FOLDERS in room))
    lost = [f"{name or kind} ({total:,})" for (kind, name), total in found.items() if kind not in room]
    return ", ".join(lost[:_MOST_NAMED]) + (f" and {len(lost) - _MOST_NAMED} more" if len(lost) > _MOST_NAMED else "")


def _of_annotation(one: Annotation) -> Iterator[tuple[Content, str]]:
    present = {
        Content.POLYGONS: (is_closed := bool(silhouette(one))),
        Content.STROKES: bool(one.strokes) and not is_closed,
        Content.SCORES: one.is_detection,
        Content.DETAILS: bool(one.details.keys() - {"traced", "automatic"}),
        Content.MATCHES: one.model_points is not None,
        Content.KEYPOINTS: one.keypoints is not None and one.keypoints.any(),
        Content.KEYPOINT_SCORES: any(one.keypoint_scores),
        Content.CLICKS: one.clicks is not None and one.clicks.size,
        Content.CROWDS: one.crowd,
        Content.GROUPS: GROUP_ID in one.extra,
    }
    yield from ((kind, "") for kind, is_there in present.items() if is_there)
    yield from ((Content.ATTRIBUTES, f"the attribute {name!r}") for name, value in one.attributes.items() if value)
    fields = one.extra.keys() - {AS_READ, CATEGORY_ID, GROUP_ID}
    yield from ((Content.OBJECT_FIELDS, f"the objects' {name!r}") for name in sorted(fields) if one.extra[name])


def _of_image(image: AnnotatedImage) -> Iterator[tuple[Content, str]]:
    if image.tags:
        yield Content.TAGS, ""
    if image.source_id is not None:
        yield Content.IMAGE_IDS, ""
    for name in (name for name, value in image.extra.items() if value):
        yield (Content.SCALE, "") if name == PIXEL_SIZE else (Content.OTHER_FIELDS, f"the images' {name!r}")


def _of_category(category: Category, place: int) -> Iterator[tuple[Content, str]]:
    if category.id not in (place + 1, (category.number or 0) + 1):
        yield Content.CATEGORY_IDS, ""
    if category.number != place:
        yield Content.CLASS_NUMBERS, ""
    for name in (name for name, value in category.extra.items() if value):
        kind = Content.LABEL_STYLES if name in ("color", "attributes") else Content.OTHER_FIELDS
        yield kind, f"the classes' {name!r}"


def _of_whole(export: Export, has_split_folders: bool) -> Iterator[tuple[Content, str]]:
    names = in_split_folders(export.images, [image.name for image in export.images])
    for image, name in zip(export.images, names, strict=True):
        shown = has_split_folders and image.split in SPLITS and split_named(*name.split("/")[:-1]) == image.split
        if image.split and not shown:
            yield Content.SPLIT, f"the split {image.split!r}"
    for name, value in export.extra.items():
        if value and value != OWN_INFO and name != SEARCHED:
            yield Content.MIRRORING if name == FLIP_ORDER else Content.OTHER_FIELDS, f"the file's {name!r}"
