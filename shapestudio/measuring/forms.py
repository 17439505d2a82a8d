"""What the objects' outlines and landmarks say, whatever the scale. This is the slow part of measuring."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from shapestudio.annotations import Annotation
from shapestudio.detection.rigid.report import PartReport
from shapestudio.geometry.masks import closed_rings
from shapestudio.landmarks.outline_points import corresponding_points
from shapestudio.landmarks.sides import counterparts
from shapestudio.measuring.request import AUTO, LANDMARKS, OUTLINE
from shapestudio.measuring.shape_space import (
    LEAST_OBJECTS,
    LEAST_POINTS,
    ShapeSpace,
    centroid_sizes,
    mirror_images,
    shape_space,
)
from shapestudio.measuring.sizes import Sizes, outline_sizes
from shapestudio.progress import Progress, Step, silent


class ClassLandmarks(NamedTuple):
    rows: np.ndarray
    """(m,): which of all objects are the class's."""
    names: tuple[str, ...]
    points: np.ndarray
    """(m, k, 2), NaN where one is missing."""


@dataclass(frozen=True, eq=False)
class Comparison:
    """A shape space, and the objects that are in it."""

    labels: tuple[str, ...]
    basis: str
    names: tuple[str, ...]
    """Of its points."""
    rows: np.ndarray
    """(m,), rising: which of all objects have a whole shape."""
    mirrored: np.ndarray
    """(m,): it was turned over to match the others."""
    doubtful: np.ndarray
    """(m,): its outline would match nearly as well the other way round."""
    space: ShapeSpace

    @property
    def contents(self) -> str:
        points = "landmarks" if self.basis == LANDMARKS else "outline points"
        return f"{len(self.rows):,} objects with {len(self.names)} {points}"

    def place_of(self, row: int) -> int | None:
        place = int(np.searchsorted(self.rows, row))
        return place if place < len(self.rows) and self.rows[place] == row else None


@dataclass(frozen=True, eq=False)
class Forms:
    annotations: Sequence[Annotation]
    sizes: Sizes
    landmarks: Mapping[str, ClassLandmarks]
    """By class."""
    comparisons: tuple[Comparison, ...]
    """No object is in two."""

    @cached_property
    def parts(self) -> list[PartReport | None]:
        """For each object, its report if it is a rigid part."""
        return [PartReport.of(one) for one in self.annotations]


def forms_of(
    annotations: Sequence[Annotation],
    names: Mapping[str, Sequence[str]],
    *,
    basis: str = AUTO,
    together: bool = False,
    progress: Progress = silent,
) -> Forms:
    """`names` are those of each class's landmarks. With `together`, all classes share one shape space."""
    sizes = outline_sizes(
        [closed_rings(one.polygons, one.strokes) if one.has_outline else () for one in annotations], progress
    )
    members = defaultdict(list)
    for row, one in enumerate(annotations):
        members[one.label].append(row)
    landmarks = {label: _landmarks(annotations, rows, names.get(label, ())) for label, rows in members.items()}
    comparisons, groups = [], [landmarks] if together else [{label: own} for label, own in landmarks.items()]
    for done, classes in enumerate(groups if annotations else ()):
        progress(Step("Comparing shapes", done, len(groups)))
        comparisons.append(_compared(annotations, classes, sizes, basis))
    return Forms(annotations, sizes, landmarks, tuple(filter(None, comparisons)))


def _landmarks(annotations: Sequence[Annotation], rows: Sequence[int], names: Sequence[str]) -> ClassLandmarks:
    """Those that the class does not name are called by their number."""
    given = {place: own for place, row in enumerate(rows) if (own := annotations[row].keypoints) is not None}
    table = np.zeros((len(rows), max([len(names), *map(len, given.values())]), 3))
    for place, own in given.items():
        table[place, : len(own)] = own
    names = [*names, *map(str, range(len(names) + 1, table.shape[1] + 1))]
    distinct = tuple(name if name not in names[:at] else f"{name} {at + 1}" for at, name in enumerate(names))
    return ClassLandmarks(np.array(rows), distinct, np.where(table[..., 2:] > 0, table[..., :2], np.nan))


def _compared(
    annotations: Sequence[Annotation], classes: Mapping[str, ClassLandmarks], sizes: Sizes, basis: str
) -> Comparison | None:
    rows = np.sort(np.concatenate([own.rows for own in classes.values()]))
    outlined = rows[np.isfinite(sizes.area[rows])]
    names, marked, shapes = _whole_landmarks(list(classes.values()))
    # A few examples with landmarks must not stand for many objects with outlines.
    if basis == LANDMARKS or (basis == AUTO and len(marked) >= max(LEAST_OBJECTS, len(outlined) / 2)):
        if len(marked) < LEAST_OBJECTS:
            return None
        basis, rows, doubtful = LANDMARKS, marked, np.zeros(len(marked), bool)
        # What has a left and a right looks alike in a mirror, so there a mirror image means exchanged names.
        has_sides = counterparts(names) != tuple(range(len(names)))
        mirrored = np.zeros(len(marked), bool) if has_sides else mirror_images(shapes)
    else:
        if len(outlined) < LEAST_OBJECTS:
            return None
        found = corresponding_points([annotations[row] for row in outlined])
        whole = np.isfinite(found.points).all(axis=(1, 2))
        rows, shapes, mirrored, doubtful = (
            one[whole] for one in (outlined, found.points, found.mirrored, found.doubtful)
        )
        doubtful &= np.isfinite(sizes.angle[rows])  # What is round has no head to mistake.
        basis, names = OUTLINE, tuple(f"p{number + 1}" for number in range(shapes.shape[1]))
    if len(rows) < LEAST_OBJECTS:
        return None
    space = shape_space(np.where(mirrored[:, None, None], shapes * (-1, 1), shapes))
    return Comparison(tuple(classes), basis, names, rows, mirrored, doubtful, space)


def _whole_landmarks(classes: Sequence[ClassLandmarks]) -> tuple[tuple[str, ...], np.ndarray, np.ndarray]:
    """The names that all these classes have, the objects that lack none of those, and their points."""
    classes = [own for own in classes if own.names]
    names = tuple(name for name in classes[0].names if all(name in own.names for own in classes)) if classes else ()
    if len(names) < LEAST_POINTS:
        return (), np.empty(0, int), np.empty((0, 0, 2))
    rows = np.concatenate([own.rows for own in classes])
    shapes = np.concatenate([own.points[:, list(map(own.names.index, names))] for own in classes])
    whole = np.flatnonzero(centroid_sizes(shapes) > 0)
    whole = whole[rows[whole].argsort()]
    return names, rows[whole], shapes[whole]
