"""Sorting the boxes into views, and finding out which face the other way."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import cv2
import numpy as np

from shapestudio.detection.combined.scanning import Grid, describe
from shapestudio.features.cells import ORIENTATIONS
from shapestudio.geometry.boxes import Box
from shapestudio.geometry.strokes import unit
from shapestudio.learning.examples import each
from shapestudio.learning.members import Member
from shapestudio.learning.training_boxes import TrainingBox, mean_box
from shapestudio.learning.turning import turned_alike
from shapestudio.progress import Progress, silent

FACING_EVIDENCE = 0.06
"""The mean cosine between boxes' asymmetries below which a class is taken to look the same both ways."""
FEWEST_IN_A_VIEW = 8
"""Boxes. A view of fewer would learn less than it takes from the others."""
MOST_VIEWS = 3
"""Each view costs a scan of the image."""
VIEW_GAIN = 0.1
"""The share by which a further view must lower the boxes' scatter; splitting at random lowers it by nothing."""


def find_views(training_boxes: Sequence[TrainingBox], progress: Progress = silent) -> list[list[Member]]:
    """The boxes in groups, the largest first."""
    members = turned_alike(training_boxes, progress) or [Member(one, 0.0, False, one.box) for one in training_boxes]
    box = mean_box([member.upright for member in members])
    looks, flipped = np.stack(list(each(partial(_looks, box), members, "Comparing the boxes", progress)), axis=1)
    if not any(member.angle for member in members):
        against = _facing(looks - flipped)
        looks[against] = flipped[against]
        members = [replace(member, mirrored=bool(flip)) for member, flip in zip(members, against, strict=True)]
    aspects = np.log([member.upright.width / member.upright.height for member in members])
    return [[members[i] for i in group] for group in _group(looks, aspects)]


def _looks(box: Box, member: Member) -> list[np.ndarray]:
    """Its edges, appearance and figure in the mean box, as it is and mirrored."""
    training_box, fitted, grid = member.training_box, member.placement(box), Grid.over(box)
    cells = training_box.contours.cells
    mask = cv2.GaussianBlur(training_box.figure.mask.astype(np.float32), (0, 0), 5)
    fine = np.dstack(np.meshgrid(np.linspace(box.left, box.right, 20), np.linspace(box.top, box.bottom, 20)))
    looks = []
    for placement in (fitted, replace(fitted, mirrored=not fitted.mirrored)):
        places = training_box.contours.frame.to_working(placement.stretched(fine)).astype(np.float32)
        figure = cv2.remap(mask, places, None, cv2.INTER_LINEAR) - 0.5
        edges, appearance = np.split(describe(cells, grid, placement)[1:-1, 1:-1], [ORIENTATIONS], axis=2)
        looks.append(np.concatenate([unit(part.ravel()) for part in (edges, appearance, figure)]) / np.sqrt(3))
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
