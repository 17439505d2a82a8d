"""Finding out whether the boxes show their object at different angles, and at which."""

from collections.abc import Sequence

import cv2
import numpy as np

from shapestudio.features.frames import object_size
from shapestudio.geometry.boxes import Box
from shapestudio.geometry.placement import Stance
from shapestudio.learning.examples import each, spread
from shapestudio.learning.members import Member
from shapestudio.learning.training_boxes import TrainingBox
from shapestudio.progress import Progress

ANGLES, RADII = 72, 16
"""Of the polar picture: steps of 5°, and rings about as wide as those steps are long."""
ALIKE = 0.45
"""Figures that agree less than this at their best angle say nothing about turning."""
TURNING_GAINS = ((2, 0.16), (8, 0.035))
"""A class turns if, for either pair, figures agree that much better when they may turn beyond so many `ANGLES`."""
COMPARED = 40
"""The most boxes that are compared in all pairs."""


def turned_alike(training_boxes: Sequence[TrainingBox], progress: Progress) -> list[Member]:
    """Each box turned to lie like the others; or nothing, if they agree about as well as they are."""
    if len(training_boxes) < 2:
        return []
    spectra = np.fft.rfft(list(each(_polar, training_boxes, "Comparing the boxes", progress)), axis=1)
    sample = np.array(spread(range(len(training_boxes)), COMPARED))
    agreement = np.array([_agreement(spectra[sample], spectra[i]) for i in sample])
    # A reflection turns a figure upside down; half a turn more makes it the plain mirror image.
    agreement[:, :, 1] = np.roll(agreement[:, :, 1], ANGLES // 2, axis=2)
    others = ~np.eye(len(sample), dtype=bool)
    free = agreement.max(axis=(2, 3)) * others
    # Two views may resemble each other when one is turned, but less than each resembles its own kind.
    alike = (free > ALIKE) & (free > 0.8 * free.max(axis=1, keepdims=True))

    def gain(beyond: int) -> float:
        within = agreement[..., np.r_[-beyond : beyond + 1]].max(axis=(2, 3))
        return float(((free - within) * alike)[others].mean())

    if all(gain(beyond) < needed for beyond, needed in TURNING_GAINS):
        return []

    reference = spectra[sample[free.sum(axis=1).argmax()]]
    for _ in range(3):
        scores = _agreement(spectra, reference)
        mirrored, steps = np.divmod(
            (scores - np.array([[0], [0.02]])).reshape(len(training_boxes), -1).argmax(axis=1), ANGLES
        )
        back = spectra * np.exp(2j * np.pi * steps[:, None, None] * np.arange(spectra.shape[1])[:, None] / ANGLES)
        reference = np.where(mirrored[:, None, None], back.conj(), back).mean(axis=0)
    axis = _own_direction(reference, np.exp(2j * np.pi * np.where(mirrored, ANGLES / 2 - steps, steps) / ANGLES))
    angles = np.angle(np.exp(1j * (2 * np.pi * steps / ANGLES + np.where(mirrored, np.pi - axis, axis))))
    return [
        _member(*stance) for stance in zip(training_boxes, angles.tolist(), mirrored.astype(bool).tolist(), strict=True)
    ]


def _own_direction(reference: np.ndarray, turns: np.ndarray) -> float:
    """The direction in the reference that is to be level: the usual one, or else that of its longest axis."""
    if abs(turns.mean()) > 0.7:
        return -float(np.angle(turns.mean()))
    mass = np.fft.irfft(reference, ANGLES, axis=0) @ np.arange(RADII) ** 2
    return float(np.angle(mass @ np.exp(4j * np.pi * np.arange(ANGLES) / ANGLES)) / 2)


def _polar(training_box: TrainingBox) -> np.ndarray:
    """The figure and its inner edges around its centroid, (ANGLES, RADII), as a unit vector that ignores circles."""
    mask = training_box.figure.mask
    moments = cv2.moments(mask, binaryImage=True)
    if moments["m00"] < 16:
        return np.zeros((ANGLES, RADII))
    centre = (moments["m10"] / moments["m00"], moments["m01"] / moments["m00"])
    reach = 2.2 * np.sqrt((moments["mu20"] + moments["mu02"]) / moments["m00"])
    picture = cv2.GaussianBlur(mask * (1 + training_box.contours.boundaries), (0, 0), reach / RADII / 1.5)
    polar = cv2.warpPolar(picture, (RADII, ANGLES), centre, reach, cv2.INTER_LINEAR | cv2.WARP_FILL_OUTLIERS)
    polar = (polar - polar.mean(axis=0)) * np.sqrt(np.arange(RADII) + 0.5)
    # A round figure has next to nothing left, and that must not be blown up into evidence.
    return polar / np.hypot(np.linalg.norm(polar), 8)


def _agreement(spectra: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """(n, 2, ANGLES): each figure's correlation with the reference at every angle, as it is and reflected."""
    return np.fft.irfft(np.stack([spectra * reference.conj(), spectra * reference], axis=1).sum(axis=3), ANGLES)


def _member(training_box: TrainingBox, angle: float, mirrored: bool) -> Member:
    turn = Stance(angle, mirrored).at(0, 0, 1)
    pixels = np.argwhere(training_box.figure.mask)[:, ::-1] + 0.5
    points = training_box.contours.frame.to_image(pixels) if len(pixels) >= 16 else training_box.box.corners
    extent = Box.around(turn.to_model(points))
    extent = extent.grown(0.02 * object_size(extent))
    x, y = turn.to_image(extent.centre)
    return Member(training_box, angle, mirrored, Box.centred(x, y, extent.width, extent.height))
