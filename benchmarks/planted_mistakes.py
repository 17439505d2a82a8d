"""Mistakes of five kinds, planted in a data set's annotations at random."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely
from shapely import affinity

from shapestudio.annotations import AnnotatedImage, Annotation
from shapestudio.geometry.boxes import Box

PLANTED = "planted"
"""In an annotation's `extra`: the kind of its mistake."""
KINDS = ("class", "outline", "size", "duplicate", "missing")


def sample(images: Sequence[AnnotatedImage], most: int, random: np.random.Generator) -> list[AnnotatedImage]:
    """Whole images, until they hold this many objects."""
    shuffled = [images[index] for index in random.permutation(len(images))]
    return shuffled[: np.searchsorted(np.cumsum([len(one.annotations) for one in shuffled]), most) + 1]


def plant(
    images: Sequence[AnnotatedImage], share: float, random: np.random.Generator
) -> tuple[list[AnnotatedImage], list[list[Annotation]]]:
    """The images with each kind of mistake in about this share of the objects, and the objects that each has lost."""
    labels = sorted({one.label for image in images for one in image.annotations})
    spoiled, lost = [], []
    for image in images:
        kept: list[Annotation] = []
        lost.append([])
        for one in image.annotations:
            kind = (*KINDS, "")[min(int(random.random() / share), len(KINDS))]
            other = str(random.choice([label for label in labels if label != one.label] or labels))
            if kind == "missing":
                lost[-1].append(one)
            elif kind == "class" and other != one.label:
                kept.append(_marked(replace(one, label=other), kind))
            elif kind == "outline" and one.polygons:
                kept.append(_marked(_badly_outlined(one, image.size, random), kind))
            elif kind == "size":
                kept.append(_marked(_badly_boxed(one, image.size, random), kind))
            elif kind == "duplicate":
                shift = random.normal(0, 0.05, 2) * (one.box.width, one.box.height)
                copy = _moved(replace(one, label=random.choice([one.label, other])), 1, shift, image.size)
                kept += [one, _marked(copy, kind)]
            else:
                kept.append(one)
        spoiled.append(replace(image, annotations=tuple(kept)))
    return spoiled, lost


def _marked(one: Annotation, kind: str) -> Annotation:
    return replace(one, extra={PLANTED: kind})


def _moved(one: Annotation, scale: float | np.ndarray, shift: np.ndarray, size: tuple[int, int]) -> Annotation:
    def move(points: np.ndarray) -> np.ndarray:
        return np.clip((points - one.box.centre) * scale + one.box.centre + shift, 0, size)

    return replace(one, box=Box.around(move(one.box.corners)), polygons=tuple(map(move, one.polygons)))


def _badly_boxed(one: Annotation, size: tuple[int, int], random: np.random.Generator) -> Annotation:
    """Half or twice as large, along one side or both, or a speck from a slip of the hand."""
    scale = np.array([(2, 2), (0.5, 0.5), (2, 1), (1, 0.5), (0.2, 0.2)][random.integers(5)])
    return _moved(one, random.permutation(scale), np.zeros(2), size)


def _badly_outlined(one: Annotation, size: tuple[int, int], random: np.random.Generator) -> Annotation:
    """With a part cut off, a blob added, or shifted. The box follows in half of the cases."""
    region = shapely.union_all([shapely.Polygon(ring).buffer(0) for ring in one.polygons])
    angle, reach = random.uniform(0, 2 * np.pi), np.sqrt(region.area)
    way, (x, y) = np.array([np.cos(angle), np.sin(angle)]), region.centroid.coords[0]
    match random.integers(3):
        case 0:
            half = shapely.box(x + 0.15 * reach, y - 1e4, x + 1e4, y + 1e4)
            region -= affinity.rotate(half, angle, (x, y), use_radians=True)
        case 1:
            points = shapely.get_coordinates(region)
            region |= shapely.Point(points[(points @ way).argmax()]).buffer(0.5 * reach)
        case _:
            region = affinity.translate(region, *(0.25 * reach * way))
    pieces = [piece for piece in shapely.get_parts(region & shapely.box(0, 0, *size)) if piece.area]
    rings = tuple(np.array(piece.exterior.coords[:-1]) for piece in pieces) or one.polygons
    return replace(one, polygons=rings, box=Box.around(np.vstack(rings)) if random.random() < 0.5 else one.box)
