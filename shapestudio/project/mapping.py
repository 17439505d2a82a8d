"""Carrying all that is marked of an object to another place, size or angle."""

from dataclasses import replace

import numpy as np

from shapestudio.annotations import Annotation
from shapestudio.geometry.boxes import Box


def mapped(annotation: Annotation, matrix: np.ndarray) -> Annotation:
    """Under an affine map (2, 3) that keeps boxes upright."""

    def points(rows: np.ndarray) -> np.ndarray:
        """Further columns, such as whether a keypoint is visible, stay as they are."""
        return np.hstack([rows[:, :2] @ matrix[:, :2].T + matrix[:, 2], rows[:, 2:]])

    keypoints, pose = annotation.keypoints, annotation.pose
    return replace(
        annotation,
        box=Box.around(points(annotation.box.corners)),
        polygons=tuple(map(points, annotation.polygons)),
        strokes=tuple(map(points, annotation.strokes)),
        model_points=None if annotation.model_points is None else points(annotation.model_points),
        clicks=None if annotation.clicks is None else points(annotation.clicks),
        # One that is not marked has no place.
        keypoints=None if keypoints is None else np.where(keypoints[:, 2:] > 0, points(keypoints), keypoints),
        pose=None if pose is None else matrix @ np.vstack([pose, (0, 0, 1)]),
    )
