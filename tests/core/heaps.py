"""Rendered parts on a tray: apart, touching, and on top of each other."""

import cv2
import numpy as np

from shapestudio.annotations import Annotation
from shapestudio.geometry.boxes import Box
from shapestudio.workflows.synthetic import SyntheticImage


def rim(radius, teeth=0, angle=0.0):
    angles = np.linspace(0, 2 * np.pi, 240, endpoint=False)
    radii = radius * (1 - 0.09 * bool(teeth) * (1 - np.tanh(4 * np.sin(teeth * angles))))
    return radii[:, None] * np.column_stack([np.cos(angles + angle), np.sin(angles + angle)])


def tray(centres, radius, *, teeth=0, size=(640, 480), seed=0):
    """Washers, or gears. Later ones lie on earlier ones. Also returns the share of each that shows."""
    rng = np.random.default_rng(seed)
    rgb = np.clip(rng.normal((70, 90, 110), 4, (size[1], size[0], 3)), 0, 255).astype(np.uint8)
    owners, objects, areas = np.full(size[::-1], -1), [], []
    for index, centre in enumerate(centres):
        own = radius * rng.uniform(0.95, 1.05)
        rings = [centre + rim(own, teeth, rng.uniform(0, 7)), centre + rim(own * (0.25 if teeth else 0.5))]
        corners = [np.round((ring - 0.5) * 16).astype(np.int32) for ring in rings]
        cv2.fillPoly(rgb, corners, [int(rng.integers(170, 215))] * 3, cv2.LINE_AA, 4)
        cv2.polylines(rgb, corners, True, (45, 45, 45), 1, cv2.LINE_AA, 4)
        mask = cv2.fillPoly(np.zeros(size[::-1], np.uint8), corners, 1, cv2.LINE_8, 4) > 0
        owners[mask] = index
        areas.append(mask.sum())
        objects.append(Annotation("fish", Box.around(rings[0]).clipped(*size)))
    return SyntheticImage(rgb, tuple(objects)), np.bincount(owners[owners >= 0], minlength=len(areas)) / areas


def rows(across, down, step, *, start=70, seed=0, shake=0.0):
    places = np.dstack(np.meshgrid(np.arange(across), np.arange(down))).reshape(-1, 2) * step + start
    return places + np.random.default_rng(seed).uniform(-shake, shake, places.shape)
