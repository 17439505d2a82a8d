"""A finder's edge is a pixel or so off, which is several percent of an area. A crisp edge can be found far better.

Blur spreads an edge evenly to both sides, so it lies where the colour is halfway between the object's and the
background's. That holds only for a clean step, as between a specimen and its backdrop. Other outlines stay.
"""

import cv2
import numpy as np

from shapestudio.geometry import strokes as curves
from shapestudio.geometry.boxes import Box
from shapestudio.geometry.masks import ring_area
from shapestudio.geometry.outline import Outline
from shapestudio.geometry.rings import join_rings
from shapestudio.outlining.figures import Outlined
from shapestudio.outlining.request import Request

SMALLEST = 40
"""Pixels of an object's longer side. The two edges of a smaller one are not far enough apart to tell."""
FINEST = 300
"""Pixels of that side. A larger object is more blurred, and its finder further off, so the distances below grow."""
ACROSS = np.linspace(-5.5, 5.5, 23)
"""Pixels from the outline at which colours are read."""
SLOPE = 3.25
"""Pixels from the edge beyond which its blur has ended."""
SPACING = 1.5
"""Pixels between the places where that is done."""
LEAST_CONTRAST = 20.0
"""Of 255, over the three colours."""
ROUGH = 0.16
"""Of the contrast. Colours that stray this far from those of a plain step show none."""
CRISP_SHARE = 0.8
"""So much of the outline must be a clean step for any of it to be trusted."""
THINNEST = 0.4
"""Pixels: the least mean width of a piece or a hole."""
SIMPLIFICATION = 0.08
"""Pixels."""


def on_crisp_edges(found: Outlined | None, rgb: np.ndarray, request: Request) -> Outlined | None:
    """What a person has drawn or taught goes before the pixels, and so does a click near the edge."""
    if found is None or request.polygons or request.style.drawn or not found.outline.polygons:
        return found
    extent = Box.around(np.concatenate(found.outline.polygons))
    if max(extent.width, extent.height) < SMALLEST or not all(map(curves.is_closed, found.outline.strokes)):
        return found
    unit = max(1, max(extent.width, extent.height) / FINEST)
    left, top, right, bottom = map(round, extent.grown(3 * ACROSS[-1] * unit).clipped(rgb.shape[1], rgb.shape[0]))
    crop, corner = rgb[top:bottom, left:right], np.array([left, top])
    fits = [_fitted(ring - corner, crop, unit, request.clicks[:, :2] - corner) for ring in found.outline.strokes]
    if np.concatenate([trust for _, trust in fits]).mean() < CRISP_SHARE:
        return found
    rings = [curves.simplify(ring + corner, SIMPLIFICATION * unit) for ring, _ in fits]
    # Both sides of a thin gap may have moved onto one edge, which leaves nothing of the gap.
    rings = [ring for ring in rings if ring_area(ring) > THINNEST / 2 * curves.length(ring)] or rings
    outline = Outline(tuple(rings), _polygons(rings)).clipped((rgb.shape[1], rgb.shape[0]))
    return found._replace(outline=outline)


def _fitted(ring: np.ndarray, rgb: np.ndarray, unit: float, clicks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The closed stroke on the edge, and how far each of its points was on a clean step."""
    ring = curves.resample(ring, min(SPACING * unit, curves.length(ring) / 8))
    ring[-1] = ring[0]
    normals = curves.tangents(curves.smooth(ring, 4))[:-1, ::-1] * (unit, -unit)
    points = ring[:-1]
    is_free = curves.distances(points, clicks).min(axis=1, initial=np.inf) > ACROSS[-1] * unit
    # The first look is centred on the finder's edge, so it sees one side impurely and falls short.
    for tolerance in (2 * ROUGH, ROUGH):
        offsets, roughness = _steps(rgb, points, normals)
        trust = np.clip(3 * (1 - roughness / tolerance), 0, 1)
        moved = points + offsets[:, None] * normals
        # Each point takes its own place where that is sure, and else moves as its sure neighbours do.
        near = _averaged(trust * offsets, 12) / np.maximum(_averaged(trust, 12), 0.1)
        points = np.where(is_free[:, None], moved + ((1 - trust) * (near - offsets))[:, None] * normals, points)
    smooth = _averaged(points, 3)
    points = smooth + _averaged(points - smooth, 3)
    return np.vstack([points, points[:1]]), trust


def _steps(rgb: np.ndarray, points: np.ndarray, normals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How many normals from each point the step lies, and how far the colours there are from a plain one."""
    places = (points[:, None] + ACROSS[:, None] * normals[:, None] - 0.5).astype(np.float32)
    colours = _averaged(
        cv2.remap(rgb, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE).astype(float), 1
    )
    first, last = colours[:, ACROSS < -SLOPE].mean(axis=1), colours[:, ACROSS > SLOPE].mean(axis=1)
    contrast = np.square(first - last).sum(axis=1) + 1e-6
    shares = np.einsum("ijk,ik->ij", colours - last[:, None], first - last) / contrast[:, None]
    # Only the middle of the slope counts, so that the texture on either side does not.
    offsets = (np.clip(2 * shares[:, np.abs(ACROSS) < SLOPE] - 0.5, 0, 1) - 0.5).sum(axis=1) * (ACROSS[1] - ACROSS[0])
    beyond = ACROSS - offsets[:, None]
    roughness = np.sqrt(np.square(shares - np.clip(0.5 - beyond / SLOPE, 0, 1)).mean(axis=1))
    return offsets, np.where(contrast > LEAST_CONTRAST**2, roughness, np.inf)


def _averaged(values: np.ndarray, passes: int) -> np.ndarray:
    """With their neighbours around the ring."""
    for _ in range(passes):
        around = np.concatenate([values[-1:], values, values[:1]])
        values = (around[:-2] + around[2:]) / 4 + values / 2
    return values


def _polygons(rings: list[np.ndarray]) -> tuple[np.ndarray, ...]:
    """A figure lists each piece before its holes, which run the other way round."""
    pieces: list[list[np.ndarray]] = []
    senses = [cv2.contourArea(ring.astype(np.float32), oriented=True) > 0 for ring in rings]
    for ring, sense in zip(rings, senses, strict=True):
        pieces += [[]] * (sense == senses[0])
        pieces[-1].append(ring[:-1])
    return tuple(map(join_rings, pieces))
