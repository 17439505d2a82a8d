"""Which images and boxes each class is learned from, and which classes are learned together."""

import math
from collections.abc import Iterator, Mapping, Sequence
from statistics import median

from shapestudio.annotations import AnnotatedImage
from shapestudio.geometry.boxes import Box
from shapestudio.learning.examples import spread
from shapestudio.learning.odd_boxes import OddBox
from shapestudio.outlining.objects import CROWD
from shapestudio.settings import LearnSettings

MOST_BOXES = 300
"""More boxes than this no longer change a model, so an even sample of them is used."""
FEWEST_SHARED = 24
"""With `combined` the classes share those boxes, but each may have this many."""
SHAPE_BOXES = 12, 100, 30
"""Of its boxes, a combined model's shapes are learned from its share of the second, within the first and the third."""
ENOUGH_FOR_SHAPES = 20, 3
"""And from at most the first number, or its boxes over the second. Only a large class has more views to show."""
MOST_NEGATIVES = 100
"""Images without the class. More of them add time, and hardly any new kind of clutter."""
MOST_AT_ONCE = 300, 700
"""Images and boxes. Classes share their analyses up to these numbers, each of which is about a gigabyte."""

Selection = dict[AnnotatedImage, list[Box]]
"""The images that a class is learned from, each with its boxes that are."""


def images_by_class(images: Sequence[AnnotatedImage], labels: Sequence[str]) -> dict[str, list[AnnotatedImage]]:
    having: dict[str, list[AnnotatedImage]] = {label: [] for label in labels}
    for image in images:
        for label in having.keys() & {one.label for one in image.annotations}:
            having[label].append(image)
    return having


def in_groups(
    having: Mapping[str, Sequence[AnnotatedImage]],
    images: Sequence[AnnotatedImage],
    settings: LearnSettings,
    odd: Mapping[str, Sequence[OddBox]],
) -> Iterator[dict[str, Selection]]:
    """As many classes at a time as there is room for."""
    finished = [image for image in images if image.finished and settings.method == "window"]
    most = max(MOST_BOXES // max(len(having), 1), FEWEST_SHARED) if settings.method == "combined" else MOST_BOXES
    group: dict[str, Selection] = {}
    held: set[AnnotatedImage] = set()
    boxes = 0
    for label, own in having.items():
        selection = _select(label, own, finished, most, {(one.image, one.box) for one in odd[label]})
        count = sum(map(len, selection.values()))
        if group and (len(held.union(selection)) > max(MOST_AT_ONCE[0], len(held)) or boxes + count > MOST_AT_ONCE[1]):
            yield group
            group, held, boxes = {}, set(), 0
        group[label], boxes = selection, boxes + count
        held.update(selection)
    yield group


def by_image(selections: Mapping[str, Selection]) -> dict[AnnotatedImage, dict[str, list[Box]]]:
    wanted: dict[AnnotatedImage, dict[str, list[Box]]] = {}
    for label, selection in selections.items():
        for image, boxes in selection.items():
            wanted.setdefault(image, {})[label] = boxes
    return wanted


def for_shapes(selection: Selection, classes: int) -> Selection:
    """Of a crowd, neighbours are taken, so that they are outlined as a crowd, as they will be later."""
    (fewest, shared, most), given = SHAPE_BOXES, sum(map(len, selection.values()))
    count = min(max(shared // classes, fewest), most, max(ENOUGH_FOR_SHAPES[0], given // ENOUGH_FOR_SHAPES[1]))
    if given <= count:
        return selection
    if median(map(len, selection.values())) < CROWD:
        return _gathered(spread([(image, box) for image, boxes in selection.items() for box in boxes], count))
    crowded = spread([image for image, boxes in selection.items() if len(boxes) >= CROWD], count // CROWD)
    nearest = {
        image: sorted(boxes, key=lambda box: math.dist(box.centre, boxes[len(boxes) // 2].centre))
        for image, boxes in ((image, selection[image]) for image in crowded)
    }
    return {image: boxes[: count // len(crowded)] for image, boxes in nearest.items()}


def _select(
    label: str,
    having: Sequence[AnnotatedImage],
    finished: Sequence[AnnotatedImage],
    most: int,
    odd: set[tuple[str, Box]],
) -> Selection:
    """An image that holds only crowds or difficult objects of the class is left out."""
    boxes = [(image, box) for image in having for box in image.boxes(label) if (image.name, box) not in odd]
    selection, occupied = _gathered(spread(boxes, most)), set(having)
    negatives = spread([image for image in finished if image not in occupied], MOST_NEGATIVES) if selection else []
    return selection | {image: [] for image in negatives}


def _gathered(boxes: Sequence[tuple[AnnotatedImage, Box]]) -> Selection:
    selection: Selection = {}
    for image, box in boxes:
        selection.setdefault(image, []).append(box)
    return selection
