"""How many objects each class and each image has. Crowds are regions, and are not counted."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from shapestudio.annotations import SPLITS, AnnotatedImage
from shapestudio.evaluation.reports import Cell, Table


class Counts(NamedTuple):
    classes: Table
    """A row for each class, and a last one for all."""
    images: Table
    """A row for each image, with a column for each class."""


def count_objects(images: Sequence[AnnotatedImage], classes: Sequence[str], parts: Sequence[str] = ()) -> Counts:
    """`parts` has each image's part of the split, if there is one."""
    tallies = [Counter(one.label for one in image.annotations if not one.crowd) for image in images]
    labels = list(dict.fromkeys([*classes, *(label for tally in tallies for label in tally)]))
    outlined = Counter(one.label for image in images for one in image.annotations if one.has_outline and not one.crowd)
    objects, having, in_part = Counter[str](), Counter[str](), defaultdict[str, Counter[str]](Counter)
    for tally, part in zip(tallies, parts or [""] * len(images), strict=True):
        objects.update(tally)
        having.update(tally.keys())
        in_part[part].update(tally)
    used = [part for part in SPLITS if part in in_part]
    columns = [objects, having, outlined, *(in_part[part] for part in used)]
    by_class: list[tuple[Cell, ...]] = [(label, *(column[label] for column in columns)) for label in labels]
    by_class.append(("All classes", objects.total(), len(images), *(column.total() for column in columns[2:])))
    by_image = (
        (
            image.name,
            "yes" if image.finished else "no",
            *parts[row : row + 1],
            tally.total(),
            *map(tally.__getitem__, labels),
        )
        for row, (image, tally) in enumerate(zip(images, tallies, strict=True))
    )
    return Counts(
        Table("Objects of each class", ("Class", "Objects", "Images", "Outlined", *used), tuple(by_class)),
        Table(
            "Objects in each image", ("Image", "Finished", *["Part"] * bool(parts), "Objects", *labels), tuple(by_image)
        ),
    )
