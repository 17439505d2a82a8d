"""Images and what is marked on them: the records that formats, projects, learning and evaluation share."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from shapestudio.geometry.boxes import Box

SPLITS = ("train", "val", "test")
DOUBTFUL = 0.5
"""A proposed keypoint with a lower score is more likely misplaced than not."""
_SAME_POINT = 0.05
"""Pixels, for the rounding of files."""


@dataclass(frozen=True, eq=False)
class Annotation:
    """One object, in pixels of the image after EXIF rotation."""

    label: str
    box: Box
    polygons: tuple[np.ndarray, ...] = ()
    """Its silhouette: rings (n, 2) whose last point joins the first. A hole is cut in through a slit."""
    strokes: tuple[np.ndarray, ...] = ()
    """Its outline: curves (n, 2), which may be open."""
    score: float | None = None
    """In [0, 1] where a model found or outlined it; None for a person's."""
    details: Mapping[str, float | int | bool] = field(default_factory=dict)
    """More that a model says of it, such as the view or the angle.

    `traced` means that the score is only its outline's, and `automatic` that a model drew the outline.
    """
    model_points: np.ndarray | None = None
    """(k, 2): where each point of the model's shape was matched. Points of one view correspond between objects."""
    pose: np.ndarray | None = None
    """(2, 3): the affine map from the model's plane to pixels."""
    keypoints: np.ndarray | None = None
    """(n, 3): x, y, and 0 if it is not marked, 1 if it is hidden, 2 if it is visible. Its category names them."""
    clicks: np.ndarray | None = None
    """(n, 3): x, y, and 1 to add to the outline or 0 to remove from it, in the order in which they were made."""
    crowd: bool = False
    """A region of many objects that were not told apart."""
    attributes: Mapping[str, Any] = field(default_factory=dict)
    """What a person says of it, as JSON values. Several formats know `occluded`, `truncated` and `difficult`."""
    extra: Mapping[str, Any] = field(default_factory=dict)
    """The other fields of its COCO record, which are carried as they are. A rigid part's report is among them."""
    keypoint_scores: tuple[float | None, ...] = ()
    """For each keypoint, the confidence in [0, 1] of a proposed one, or None for a person's. Empty if all are."""
    outline_points: np.ndarray | None = None
    """(k, 2): points of its outline that correspond between all objects of a model. A project does not keep them."""

    @property
    def transform(self) -> np.ndarray | None:
        """Of a rigid part: (2, 3), from its drawing's own coordinates to pixels."""
        return np.array(self.extra["transform"], float) if self._is_part else None

    @property
    def deviation(self) -> float | None:
        """Of a rigid part: its worst departure from the drawing, in pixels."""
        return self.extra["deviation"] if self._is_part else None

    @property
    def _is_part(self) -> bool:
        return {"transform", "deviation", "inspection"} <= self.extra.keys()

    @property
    def is_difficult(self) -> bool:
        """Converters from Pascal VOC put its flag in any of these places."""
        flags = self.attributes.get("difficult"), self.extra.get("difficult"), self.extra.get("ignore")
        return any(flag in (True, "true", "True", "1") for flag in flags)

    @property
    def is_ignored(self) -> bool:
        """It is neither learned from nor counted as a miss, and is no background either."""
        return self.crowd or self.is_difficult

    @property
    def has_outline(self) -> bool:
        """Converters give a bare box its four corners as a polygon, which says no more than the box."""
        if len(self.polygons) == 1 and len(self.polygons[0]) <= 5 and not self.strokes:
            apart = np.abs(self.polygons[0][:, None] - self.box.corners).max(axis=2)
            return bool(max(apart.min(axis=0).max(), apart.min(axis=1).max()) > _SAME_POINT)
        return bool(self.polygons or self.strokes)

    @property
    def has_drawn_outline(self) -> bool:
        """A person made or corrected its outline."""
        return self.has_outline and self.score is None and not self.details.get("automatic")

    @property
    def is_detection(self) -> bool:
        """A model placed its box."""
        return self.score is not None and not self.details.get("traced")

    @property
    def placed_keypoints(self) -> np.ndarray | None:
        """Its keypoints with the proposed ones unmarked; None if a person has placed none."""
        if self.keypoints is None:
            return None
        placed = self.keypoints.copy()
        placed[[place for place, score in enumerate(self.keypoint_scores) if score is not None]] = 0
        return placed if placed.any() or not self.keypoint_scores else None

    def completed_by(self, other: "Annotation") -> "Annotation":
        """With the other's keypoints, if it has none, or only proposed ones where the other has a person's."""
        is_better = self.placed_keypoints is None and other.placed_keypoints is not None
        if self.keypoints is None or is_better:
            return replace(self, keypoints=other.keypoints, keypoint_scores=other.keypoint_scores)
        return self

    def outlined_as(self, other: "Annotation") -> "Annotation":
        """With the other's outline and match. A detection keeps its score; a person's box gets that of the outline."""
        details = {name: value for name, value in self.details.items() if name != "automatic"} | dict(other.details)
        if other.score is not None and not self.is_detection:
            details["traced"] = True
        return replace(
            self,
            polygons=other.polygons,
            strokes=other.strokes,
            score=self.score if self.is_detection else other.score,
            details={name: value for name, value in details.items() if name != "traced" or not self.is_detection},
            model_points=other.model_points,
            pose=other.pose,
            outline_points=other.outline_points,
        )


@dataclass(frozen=True, eq=False)
class AnnotatedImage:
    path: Path
    """Where the file is, or should be."""
    name: str
    """How an annotation file lists it: a relative path with forward slashes."""
    size: tuple[int, int] | None = None
    """(width, height) after EXIF rotation, if known."""
    annotations: tuple[Annotation, ...] = ()
    finished: bool = True
    """Every object has its box, so the rest of the image is background."""
    source_id: int | str | None = None
    """Its id in the COCO file that it came from."""
    embedded: bytes | None = None
    """The image file's bytes, where the annotation file holds them in place of `path`."""
    proposals: tuple[Annotation, ...] = ()
    """A model's detections that lay in the same folder, and that nobody has accepted."""
    split: str = ""
    """One of `SPLITS`, another subset's name, or empty."""
    tags: tuple[str, ...] = ()
    """What a person says of the whole image."""
    extra: Mapping[str, Any] = field(default_factory=dict)
    """The other fields of its COCO record, such as `license`."""
    rejected: tuple[Annotation, ...] = ()
    """Proposals that a person has turned down: no object of that class is there, even if the image is unfinished."""

    def boxes(self, label: str) -> list[Box]:
        """Those of the class's objects that count."""
        return [one.box for one in self.annotations if one.label == label and not one.is_ignored]

    def occupied(self, label: str) -> list[Box]:
        """Where the class is, with its crowds and difficult objects."""
        return [one.box for one in self.annotations if one.label == label]


@dataclass(frozen=True)
class Category:
    """What an annotation file declares of a class. Several may share a name."""

    name: str
    id: int | str | None = None
    """COCO's."""
    number: int | None = None
    """YOLO's."""
    keypoints: tuple[str, ...] = ()
    """The names of its objects' keypoints."""
    extra: Mapping[str, Any] = field(default_factory=dict)
    """The other fields of its COCO record, such as `supercategory` and `skeleton`."""
    is_heading: bool = False
    """No object has it: Roboflow's parent of all classes, or `_background_`."""


@dataclass(frozen=True, eq=False)
class DataSet:
    images: tuple[AnnotatedImage, ...]
    classes: tuple[str, ...]
    skipped: tuple[str, ...] = ()
    """One line for each record or image that was left out, naming it and the cause."""
    notes: tuple[str, ...] = field(default=(), kw_only=True)
    """What else the user should hear, although nothing went wrong."""
    categories: tuple[Category, ...] = field(default=(), kw_only=True)
    """A class need not have one."""
    extra: Mapping[str, Any] = field(default_factory=dict, kw_only=True)
    """The other fields of its COCO file, such as `info` and `licenses`."""
    sources: tuple[Path, ...] = field(default=(), kw_only=True)
    """The annotation files and lists that it was read from."""
    lacks_images: bool = field(default=False, kw_only=True)
    """Some of what was skipped was for want of its image."""
