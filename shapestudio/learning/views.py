"""The shape and the silhouette of one view."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from shapestudio.detection.combined.silhouette import CELL, Silhouette
from shapestudio.detection.template import Template
from shapestudio.features.frames import CROP_MARGIN, CROP_SIZE, Frame, object_size
from shapestudio.features.upright import upright_contours
from shapestudio.geometry.boxes import Box
from shapestudio.geometry.placement import Stance
from shapestudio.learning.members import Member
from shapestudio.learning.training_boxes import TrainingBox
from shapestudio.matching.rpm import Match

COARSE_STEP = 5
SHARPENING = 1.6
"""The mean of many masks is softer than the guides that the figure network knows."""


def upright_box(member: Member) -> TrainingBox:
    """The member's training box as if the object had been photographed in its view's own stance."""
    if not member.angle and not member.mirrored:
        return member.training_box
    box, size = member.upright, object_size(member.upright)
    width, height = (round(CROP_SIZE * (side / size + 2 * CROP_MARGIN)) for side in (box.width, box.height))
    placement = Stance(member.angle, member.mirrored).at(box.centre[0], box.centre[1], size)
    contours = upright_contours(
        member.training_box.contours, placement, (width, height), CROP_SIZE, keep_boundaries=True
    )
    sides = (CROP_SIZE * side / size for side in (box.width, box.height))
    figure = member.training_box.figure.resampled(
        contours.frame,
        (height, width),
        lambda points: placement.to_image((points - (width / 2, height / 2)) / CROP_SIZE),
    )
    upright = Box.centred(width / 2, height / 2, *sides)
    return replace(member.training_box, box=upright, contours=contours, known_figure=figure)


def mean_silhouette(
    template: Template,
    masks: Sequence[tuple[Frame, np.ndarray]],
    matches: Sequence[Match],
    worths: np.ndarray | float = 1.0,
) -> Silhouette:
    """The masks, each in its frame's working pixels, carried back to the mean shape by its match."""
    rows, columns = (int((side + 0.3) / CELL / COARSE_STEP) + 1 for side in (template.box.height, template.box.width))
    xs, ys = ((np.arange(count) - (count - 1) / 2) * CELL * COARSE_STEP for count in (columns, rows))
    grid = np.dstack(np.meshgrid(xs, ys)).reshape(-1, 2)
    basis = template.shape.basis.at(grid)
    total = np.zeros((rows * COARSE_STEP, columns * COARSE_STEP), np.float32)
    weights = worths * (np.array([match.masses.mean() for match in matches]) ** 2 + 1e-6)
    for (frame, mask), match, weight in zip(masks, matches, (weights / weights.sum()).tolist(), strict=True):
        places = frame.to_working(match.placement.to_image(basis @ match.coefficients[-1])) - 0.5
        dense = cv2.resize(places.astype(np.float32).reshape(rows, columns, 2), None, fx=COARSE_STEP, fy=COARSE_STEP)
        total += weight * cv2.remap(mask.astype(np.float32), dense, None, cv2.INTER_LINEAR)
    return Silhouette(cv2.GaussianBlur(np.clip(0.5 + SHARPENING * (total - 0.5), 0, 1), (0, 0), 1.0))
