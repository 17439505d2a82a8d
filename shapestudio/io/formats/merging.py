"""Putting together what several files say of one image, and several data sets."""

from collections.abc import Sequence
from dataclasses import replace

from shapestudio.annotations import AnnotatedImage, Annotation, Category, DataSet
from shapestudio.evaluation.neighbours import Neighbours

_ROUNDING = 1.5
"""How many pixels one box may differ by between two formats."""


def merged(first: AnnotatedImage, second: AnnotatedImage) -> tuple[AnnotatedImage, list[Annotation]]:
    """The first with what the second adds to it and to its objects, and the second's objects that it does not have."""
    annotations, others, paired = list(first.annotations), [], set()
    neighbours = Neighbours([one.box for one in annotations]) if annotations and second.annotations else None
    for one in second.annotations:
        near = sorted(neighbours.of(one.box)) if neighbours else []
        twin = next((index for index in near if index not in paired and _is_same(annotations[index], one)), None)
        if twin is None:
            others.append(one)
        else:
            paired.add(twin)
            annotations[twin] = _enriched(annotations[twin], one)
    image = replace(
        first,
        annotations=tuple(annotations),
        source_id=second.source_id if first.source_id is None else first.source_id,
        split=first.split or second.split,
        tags=tuple(dict.fromkeys(first.tags + second.tags)),
        extra={**second.extra, **first.extra},
    )
    return image, others


def joined(parts: Sequence[DataSet]) -> DataSet:
    """All their images. The first part that declares a class, or has a field, speaks for the others."""
    categories: dict[tuple[str, bool], list[Category]] = {}
    for part in parts:
        own: dict[tuple[str, bool], list[Category]] = {}
        for one in part.categories:
            own.setdefault((one.name, one.is_heading), []).append(one)
        categories |= {key: alike for key, alike in own.items() if key not in categories}
    return DataSet(
        tuple(image for part in parts for image in part.images),
        tuple(dict.fromkeys(name for part in parts for name in part.classes)),
        tuple(line for part in parts for line in part.skipped),
        notes=tuple(line for part in parts for line in part.notes),
        categories=tuple(one for alike in categories.values() for one in alike),
        extra={name: value for part in reversed(parts) for name, value in part.extra.items()},
        sources=tuple(path for part in parts for path in part.sources),
        lacks_images=any(part.lacks_images for part in parts),
    )


def _is_same(one: Annotation, other: Annotation) -> bool:
    return one.label == other.label and all(abs(a - b) <= _ROUNDING for a, b in zip(one.box, other.box, strict=True))


def _enriched(one: Annotation, other: Annotation) -> Annotation:
    """A person's outline goes before a model's, and that before none."""
    if (other.has_drawn_outline, other.has_outline) > (one.has_drawn_outline, one.has_outline):
        one = one.outlined_as(other)
    return replace(
        one.completed_by(other),
        clicks=other.clicks if one.clicks is None else one.clicks,
        crowd=one.crowd or other.crowd,
        attributes={**other.attributes, **one.attributes},
        extra={**other.extra, **one.extra},
    )
