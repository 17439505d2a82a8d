"""Finding out which boxes are rotations and mirror images of each other, and which show another view."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import cv2
import numpy as np

from shapestudio.detection.scanning import cell_grid, describe
from shapestudio.features.cells import ORIENTATIONS
from shapestudio.features.frames import object_size
from shapestudio.geometry.boxes import Box
from shapestudio.geometry.placement import Placement, Pose
from shapestudio.geometry.strokes import unit
from shapestudio.learning.examples import each, spread
from shapestudio.learning.windows import Window, mean_box
from shapestudio.progress import Progress, silent

ANGLES, RADII = 72, 16
ALIKE = 0.45
"""Figures that agree less than this at their best angle say nothing about turning."""
TURNING_GAINS = ((2, 0.16), (8, 0.035))
"""A class turns if, for either pair, figures agree that much better when they may turn beyond so many `ANGLES`."""
COMPARED = 40
FACING_EVIDENCE = 0.06
FEWEST_IN_A_VIEW = 8
MOST_VIEWS = 3
VIEW_GAIN = 0.1


@dataclass(frozen=True, eq=False)
class Member:
    """A training box, with the pose in which it shows its view."""

    window: Window
    angle: float
    """Radians, clockwise."""
    mirrored: bool
    upright: Box
    """Its box once it is turned upright, centred where it lies in the image."""

    @property
    def source(self) -> str:
        return self.window.source

    @property
    def box(self) -> Box:
        """As it was drawn."""
        return self.window.box

    def placement(self, model_box: Box) -> Placement:
        fitted = Placement.fitting(model_box, self.upright)
        return Pose(self.angle, self.mirrored, fitted.stretch).at(fitted.x, fitted.y, fitted.size)


def find_views(windows: Sequence[Window], progress: Progress = silent) -> list[list[Member]]:
    """The boxes in groups, the largest first."""
    members = _turned(windows, progress) or [Member(window, 0.0, False, window.box) for window in windows]
    box = mean_box([member.upright for member in members])
    looks, flipped = np.stack(list(each(partial(_looks, box), members, "Comparing the boxes", progress)), axis=1)
    if not any(member.angle for member in members):
        against = _facing(looks - flipped)
        looks[against] = flipped[against]
        members = [replace(member, mirrored=bool(flip)) for member, flip in zip(members, against, strict=True)]
    aspects = np.log([member.upright.width / member.upright.height for member in members])
    return [[members[i] for i in group] for group in _group(looks, aspects)]


def _turned(windows: Sequence[Window], progress: Progress) -> list[Member]:
    """Each box turned to lie like the others; or nothing, if they agree about as well as they are."""
    if len(windows) < 2:
        return []
    spectra = np.fft.rfft(list(each(_polar, windows, "Comparing the boxes", progress)), axis=1)
    sample = np.array(spread(range(len(windows)), COMPARED))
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
        mirrored, steps = np.divmod((scores - np.array([[0], [0.02]])).reshape(len(windows), -1).argmax(axis=1), ANGLES)
        back = spectra * np.exp(2j * np.pi * steps[:, None, None] * np.arange(spectra.shape[1])[:, None] / ANGLES)
        reference = np.where(mirrored[:, None, None], back.conj(), back).mean(axis=0)
    axis = _own_direction(reference, np.exp(2j * np.pi * np.where(mirrored, ANGLES / 2 - steps, steps) / ANGLES))
    angles = np.angle(np.exp(1j * (2 * np.pi * steps / ANGLES + np.where(mirrored, np.pi - axis, axis))))
    return [_member(*pose) for pose in zip(windows, angles.tolist(), mirrored.astype(bool).tolist(), strict=True)]


def _own_direction(reference: np.ndarray, turns: np.ndarray) -> float:
    """The direction in the reference that is to be level: the usual one, or else that of its longest axis."""
    if abs(turns.mean()) > 0.7:
        return -float(np.angle(turns.mean()))
    mass = np.fft.irfft(reference, ANGLES, axis=0) @ np.arange(RADII) ** 2
    return float(np.angle(mass @ np.exp(4j * np.pi * np.arange(ANGLES) / ANGLES)) / 2)


def _polar(window: Window) -> np.ndarray:
    """The figure and its inner edges around its centroid, (ANGLES, RADII), as a unit vector that ignores circles."""
    mask = window.figure.mask
    moments = cv2.moments(mask, binaryImage=True)
    if moments["m00"] < 16:
        return np.zeros((ANGLES, RADII))
    centre = (moments["m10"] / moments["m00"], moments["m01"] / moments["m00"])
    reach = 2.2 * np.sqrt((moments["mu20"] + moments["mu02"]) / moments["m00"])
    picture = cv2.GaussianBlur(mask * (1 + window.contours.boundaries), (0, 0), reach / RADII / 1.5)
    polar = cv2.warpPolar(picture, (RADII, ANGLES), centre, reach, cv2.INTER_LINEAR | cv2.WARP_FILL_OUTLIERS)
    polar = (polar - polar.mean(axis=0)) * np.sqrt(np.arange(RADII) + 0.5)
    # A round figure has next to nothing left, and that must not be blown up into evidence.
    return polar / np.hypot(np.linalg.norm(polar), 8)


def _agreement(spectra: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """(n, 2, ANGLES): each figure's correlation with the reference at every angle, as it is and reflected."""
    return np.fft.irfft(np.stack([spectra * reference.conj(), spectra * reference], axis=1).sum(axis=3), ANGLES)


def _member(window: Window, angle: float, mirrored: bool) -> Member:
    turn = Pose(angle, mirrored).at(0, 0, 1)
    pixels = np.argwhere(window.figure.mask)[:, ::-1] + 0.5
    points = window.contours.frame.to_image(pixels) if len(pixels) >= 16 else window.box.corners
    extent = Box.around(turn.to_model(points))
    extent = extent.grown(0.02 * object_size(extent))
    x, y = turn.to_image(extent.centre)
    return Member(window, angle, mirrored, Box.centred(x, y, extent.width, extent.height))


def _looks(box: Box, member: Member) -> list[np.ndarray]:
    """Its edges, appearance and figure in the mean box, as it is and mirrored."""
    window, fitted, grid = member.window, member.placement(box), cell_grid(box)
    cells = window.contours.cells
    mask = cv2.GaussianBlur(window.figure.mask.astype(np.float32), (0, 0), 5)
    fine = np.dstack(np.meshgrid(np.linspace(box.left, box.right, 20), np.linspace(box.top, box.bottom, 20)))
    looks = []
    for placement in (fitted, replace(fitted, mirrored=not fitted.mirrored)):
        figure = cv2.remap(
            mask, window.contours.frame.to_working(placement.stretched(fine)).astype(np.float32), None, cv2.INTER_LINEAR
        )
        described = describe(cells, grid, placement)[1:-1, 1:-1]
        looks.append(
            np.concatenate(
                [unit(part.ravel()) for part in (*np.split(described, [ORIENTATIONS], axis=2), figure - 0.5)]
            )
            / np.sqrt(3)
        )
    return looks


def _facing(asymmetries: np.ndarray) -> np.ndarray:
    """Which boxes face against the majority. None do if the class looks the same both ways."""
    gram = unit(asymmetries) @ unit(asymmetries).T
    np.fill_diagonal(gram, 0)
    signs = np.where(np.linalg.eigh(gram)[1][:, -1] < 0, -1, 1)
    signs *= 1 if signs.sum() >= 0 else -1
    support = gram @ signs / max(len(signs) - 1, 1)
    against = support < -FACING_EVIDENCE
    chance = 0.25 / np.sqrt(len(signs))
    if np.mean(support * signs) < max(FACING_EVIDENCE, chance) or against.mean() < 0.1:
        return np.zeros(len(signs), bool)
    return support < 0 if np.mean(support < 0) <= 0.5 else support > 0


def _group(looks: np.ndarray, aspects: np.ndarray) -> list[np.ndarray]:
    """More views are taken while they bring a box clearly nearer to the mean of the others in its view."""
    points = np.column_stack([looks, aspects])
    points -= points.mean(axis=0)
    gram = points @ points.T
    best, lowest = np.zeros(len(points), int), _scatter(gram, np.zeros(len(points), int))
    for count in range(2, min(MOST_VIEWS, len(points) // FEWEST_IN_A_VIEW) + 1):
        # The leading direction of variation gives a start that needs no luck.
        labels = np.argsort(np.argsort(np.linalg.eigh(gram)[1][:, -1])) * count // len(points)
        for _ in range(10):
            shares = np.eye(count)[labels] / np.maximum(np.bincount(labels, minlength=count), 1)
            moved = (np.diag(shares.T @ gram @ shares) - 2 * gram @ shares).argmin(axis=1)
            if np.bincount(moved, minlength=count).min() < FEWEST_IN_A_VIEW:
                break
            labels = moved
        if _scatter(gram, labels) < (1 - VIEW_GAIN) * lowest:
            best, lowest = labels, _scatter(gram, labels)
    return sorted((np.flatnonzero(best == label) for label in np.unique(best)), key=len, reverse=True)


def _scatter(gram: np.ndarray, labels: np.ndarray) -> float:
    """Σ squared distances of each point from the mean of the others in its group."""
    total = 0.0
    for label in np.unique(labels):
        block = gram[np.ix_(labels == label, labels == label)]
        total += (np.trace(block) - block.sum() / len(block)) * (len(block) / max(len(block) - 1, 1)) ** 2
    return total
