"""One object gets one label: of several models' detections of the same object, the best stays."""

from collections.abc import Collection, Mapping, Sequence
from functools import cache
from typing import Protocol, TypeVar

import cv2
import numpy as np

from shapestudio.geometry.boxes import Box, overlaps

SAME_OBJECT = 0.5
"""Intersection over union, as in scoring: detections that overlap more could both be right for one true object."""


class Claim(Protocol):
    """A detection or an annotation."""

    @property
    def label(self) -> str: ...

    @property
    def box(self) -> Box: ...

    @property
    def score(self) -> float | None: ...

    @property
    def model_points(self) -> np.ndarray | None: ...


T = TypeVar("T", bound=Claim)


def compete(by_model: Sequence[Sequence[T]], companions: Mapping[str, Collection[str]] | None = None) -> list[list[T]]:
    """What remains of each model's detections in one image.

    Only overlap over the union counts, so an object inside a larger one stays. The matched shapes must overlap as well
    as the boxes, so objects that cross or lie side by side at a slant stay too. `companions` gives, for a class, those
    whose boxes people lay on the same place; they do not compete.
    """
    if sum(map(bool, by_model)) < 2:
        return [list(found) for found in by_model]
    claims = [one for found in by_model for one in found]
    owners = np.repeat(np.arange(len(by_model)), list(map(len, by_model)))
    boxes = np.array([one.box for one in claims])
    middles = (boxes[:, 0] + boxes[:, 2]) / 2
    across = np.argsort(middles)
    # A box that overlaps another by half has its middle inside that one.
    spans = np.searchsorted(middles[across], boxes[:, ::2])
    allowed = {frozenset((label, other)) for label, others in (companions or {}).items() for other in others}

    @cache
    def hull(index: int) -> np.ndarray:
        points = claims[index].model_points
        return cv2.convexHull((claims[index].box.corners if points is None else points).astype(np.float32))

    def are_one_object(first: int, second: int) -> bool:
        if frozenset((claims[first].label, claims[second].label)) in allowed:
            return False
        if claims[first].model_points is None or claims[second].model_points is None:
            return True
        shared = cv2.intersectConvexConvex(hull(first), hull(second))[0]
        return shared > SAME_OBJECT * (cv2.contourArea(hull(first)) + cv2.contourArea(hull(second)) - shared)

    kept = np.zeros(len(claims), bool)
    for index in sorted(range(len(claims)), key=lambda index: -(claims[index].score or 0)):
        near = across[slice(*spans[index])]
        near = near[kept[near] & (owners[near] != owners[index])]
        rivals = near[overlaps(boxes[index], boxes[near])[0] > SAME_OBJECT]
        kept[index] = not any(are_one_object(index, rival) for rival in rivals.tolist())
    return [[claims[i] for i in np.flatnonzero(kept & (owners == owner))] for owner in range(len(by_model))]
