"""The seldom-used fields of records as JSON values, for stores that have no column for each."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from shapestudio.annotations import AnnotatedImage, Annotation, Category

_ARRAYS = {"model_points": 2, "pose": 3, "keypoints": 3, "clicks": 3, "outline_points": 2}
"""With the number of columns of each."""


def pack_annotation(annotation: Annotation) -> dict[str, Any]:
    """All but the label, box, curves, score and details. What is empty is absent."""
    arrays = {name: array.tolist() for name in _ARRAYS if (array := getattr(annotation, name)) is not None}
    others = {"crowd": annotation.crowd, "attributes": dict(annotation.attributes), "extra": dict(annotation.extra)}
    others["keypoint_scores"] = list(annotation.keypoint_scores)
    return arrays | {name: value for name, value in others.items() if value}


def unpack_annotation(packed: Mapping[str, Any]) -> dict[str, Any]:
    """Keyword arguments for `Annotation`."""
    arrays = {name: np.array(packed[name], float).reshape(-1, _ARRAYS[name]) for name in _ARRAYS.keys() & packed}
    return {**packed, **arrays, "keypoint_scores": tuple(packed.get("keypoint_scores", ()))}


def pack_image(image: AnnotatedImage) -> dict[str, Any]:
    """The split, tags and extra fields. What is empty is absent."""
    fields = {"split": image.split, "tags": list(image.tags), "extra": dict(image.extra)}
    return {name: value for name, value in fields.items() if value}


def unpack_image(packed: Mapping[str, Any]) -> dict[str, Any]:
    """Keyword arguments for `AnnotatedImage`."""
    return {**packed, "tags": tuple(packed.get("tags", ()))}


def pack_category(category: Category) -> dict[str, Any]:
    return asdict(category)


def unpack_category(packed: Mapping[str, Any]) -> Category:
    return Category(**{**packed, "keypoints": tuple(packed.get("keypoints", ()))})
