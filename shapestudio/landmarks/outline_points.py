"""A fixed number of points on every outline, each at the same place of the anatomy on all objects of a class.

They come from the outline as it is, whoever drew it. Points are complex numbers here, so that a product turns them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from shapestudio.annotations import Annotation
from shapestudio.errors import require
from shapestudio.geometry.complex_points import as_complex, as_points
from shapestudio.landmarks.rings import evenly_spaced, outer_ring

POINTS = 100
FINE = 3 * POINTS
"""The places on an outline among which its points are chosen."""
MOST_AVERAGED = 200
"""More outlines no longer change the mean."""
AT_ONCE = 2000
"""Outlines. It bounds the memory."""
ON_OUTLINE = 0.06
"""In radii of the mean outline: a landmark that is as near lies on it."""
NOISE = 0.001
"""A misfit, as a share of the variance, that the drawing of an outline explains."""
CLEARLY = 2.0
"""An alignment whose misfit is this many times that of the best is no rival to it."""
TURNED = 1.3
"""The misfit of a half turn counts so many times, so that objects which fit either way stay as they lie."""


class Correspondence(NamedTuple):
    points: np.ndarray
    """(n, POINTS, 2) in pixels. NaN for an object without a closed outline."""
    mirrored: np.ndarray
    """(n,): it is a mirror image of the mean, so its points run anticlockwise."""
    doubtful: np.ndarray
    """(n,): it fits nearly as well when turned, and has no landmarks that decide."""


class _Objects(NamedTuple):
    """Each centred on its outline and scaled to a radius of 1."""

    rings: np.ndarray
    landmarks: np.ndarray
    """NaN where one is missing."""
    centres: np.ndarray
    radii: np.ndarray
    turns: np.ndarray
    """Of length 1: the way in which a model found it to lie."""
    mirrored: np.ndarray


@dataclass(frozen=True, eq=False)
class MeanOutline:
    points: np.ndarray
    """(POINTS, 2), clockwise, centred, and with a root mean square radius of 1."""
    landmarks: np.ndarray
    """(n, 3): x, y, and 0 if no object had it."""

    def __post_init__(self) -> None:
        require(self.points.shape == (POINTS, 2) and self.landmarks.shape[1:] == (3,), "the mean outline")

    def points_on(self, annotations: Sequence[Annotation]) -> Correspondence:
        count = len(annotations)
        found = Correspondence(np.full((count, POINTS, 2), np.nan), np.zeros(count, bool), np.zeros(count, bool))
        for start in range(0, count, AT_ONCE):
            places, objects = _gathered(annotations[start : start + AT_ONCE], len(self.landmarks))
            if len(places):
                points, mirrored, doubtful, _ = _matched(objects, as_complex(self.points), _marked(self.landmarks))
                found.points[start + places] = as_points(points * objects.radii + objects.centres)
                found.mirrored[start + places], found.doubtful[start + places] = mirrored, doubtful
        return found


def corresponding_points(annotations: Sequence[Annotation]) -> Correspondence:
    """For objects of one class, by their own mean outline."""
    if mean := mean_outline(annotations):
        return mean.points_on(annotations)
    count = len(annotations)
    return Correspondence(np.full((count, POINTS, 2), np.nan), np.zeros(count, bool), np.zeros(count, bool))


def mean_outline(annotations: Sequence[Annotation]) -> MeanOutline | None:
    """It lies as most of the objects do. None if none has a closed outline."""
    outlined = [one for one in annotations if one.has_outline]
    sample = outlined[:: len(outlined) // MOST_AVERAGED + 1]
    count = max((len(one.keypoints) for one in sample if one.keypoints is not None), default=0)
    places, objects = _gathered(sample, count)
    if not len(places):
        return None
    # Outlines with the same proportions have the same spectrum, however they lie.
    spectra = np.abs(np.fft.fft(objects.rings))
    oddness = np.linalg.norm(spectra - np.median(spectra, axis=0), axis=1)
    first = np.lexsort((oddness, np.isnan(objects.landmarks).sum(axis=1)))[0]
    ring, landmarks = objects.rings[first, :: FINE // POINTS], objects.landmarks[first]
    for _ in range(3):
        points, mirrored, _, turns = _matched(objects, ring, landmarks)
        points, marks = (_flipped(one, mirrored) * turns[:, None].conj() for one in (points, objects.landmarks))
        seen = (~np.isnan(marks)).sum(axis=0)
        ring, landmarks = points.mean(axis=0), np.where(seen, np.nansum(marks, axis=0) / np.maximum(seen, 1), np.nan)
        if mirrored.mean() > 0.5:
            ring, landmarks, turns, mirrored = -ring[::-1].conj(), -landmarks.conj(), turns.conj(), ~mirrored
        usual = np.exp(1j * np.angle(turns[~mirrored].sum()))
        ring, landmarks = _from_its_start(evenly_spaced(ring, FINE) * usual, landmarks * usual)
    return MeanOutline(as_points(ring), np.column_stack([as_points(np.nan_to_num(landmarks)), ~np.isnan(landmarks)]))


def _from_its_start(ring: np.ndarray, landmarks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Normalised, and beginning at the first landmark on the outline, or else at the left end of the long axis."""
    centre, radius = ring.mean(), ring.std()
    ring, landmarks = (ring - centre) / radius, (landmarks - centre) / radius
    apart = np.abs(ring - landmarks[:, None])
    near = np.flatnonzero(apart.min(axis=1) < ON_OUTLINE)
    start = apart[near[0]].argmin() if len(near) else (ring * np.sqrt((ring**2).sum()).conj()).real.argmin()
    return np.roll(ring, -start)[:: FINE // POINTS], landmarks


def _gathered(annotations: Sequence[Annotation], count: int) -> tuple[np.ndarray, _Objects]:
    """The places of those that have a closed outline, and their measurements."""
    rings = {place: ring for place, one in enumerate(annotations) if (ring := outer_ring(one, FINE)) is not None}
    chosen = [annotations[place] for place in rings]
    keypoints = np.zeros((len(chosen), count, 3))
    for row, one in zip(keypoints, chosen, strict=True):
        if one.keypoints is not None:
            row[: len(one.keypoints)] = one.keypoints[:count]
    stack = np.reshape(list(rings.values()), (-1, FINE))
    centres, radii = stack.mean(axis=1, keepdims=True), stack.std(axis=1, keepdims=True)
    turns = np.exp(1j * np.radians([one.details.get("angle", 0) for one in chosen]))
    mirrored = np.array([one.details.get("mirrored", False) for one in chosen], bool)
    normalised = ((one - centres) / radii for one in (stack, _marked(keypoints)))
    return np.array(list(rings), int), _Objects(next(normalised), next(normalised), centres, radii, turns, mirrored)


def _marked(keypoints: np.ndarray) -> np.ndarray:
    return np.where(keypoints[..., 2] > 0, as_complex(keypoints), np.nan)


def _flipped(values: np.ndarray, mirrored: np.ndarray) -> np.ndarray:
    return np.where(mirrored[:, None], -values.conj(), values)


def _matched(objects: _Objects, ring: np.ndarray, landmarks: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each object's points, whether it is mirrored and doubtful, and the turn from the mean to it once unmirrored."""
    from shapestudio.landmarks.sliding import slide

    rows, mirrored, starts, turns, doubtful = np.arange(len(objects.rings))[:, None], *_posed(objects, ring, landmarks)
    order = (starts[:, None] + np.arange(FINE)) % FINE
    rings = objects.rings[rows, np.where(mirrored[:, None], FINE - 1 - order, order)]
    anchors = np.full((len(rings), POINTS), np.nan, complex)
    apart = np.abs(ring - landmarks[:, None])
    near = apart.min(axis=1) < ON_OUTLINE
    anchors[:, apart[near].argmin(axis=1)] = objects.landmarks[:, near]
    aligned, held = (_flipped(one, mirrored) * turns[:, None].conj() for one in (rings, anchors))
    slid = slide(*map(np.ascontiguousarray, (aligned, ring, held)))
    for _ in range(2):
        slid = np.where(np.isnan(held), (np.roll(slid, 1, axis=1) + 2 * slid + np.roll(slid, -1, axis=1)) / 4, slid)
    whole, part = np.divmod(slid + np.arange(0, FINE, FINE // POINTS), 1)
    before, after = (rings[rows, (whole.astype(int) + step) % FINE] for step in (0, 1))
    return before + part * (after - before), mirrored, doubtful, turns


def _posed(objects: _Objects, ring: np.ndarray, landmarks: np.ndarray) -> tuple[np.ndarray, ...]:
    """Procrustes fits of outline and landmarks together, from every starting point and on both sides.

    Gives whether each is mirrored, the place of its first point, its turn, and whether it is doubtful.
    """
    rows, mean = np.arange(len(objects.rings)), evenly_spaced(ring, FINE)
    rings = np.stack([objects.rings, -objects.rings[:, ::-1].conj()])
    products = np.fft.ifft(np.fft.fft(rings) * np.fft.fft(mean / mean.std()).conj()) / FINE
    shared = ~np.isnan(objects.landmarks * landmarks)
    ours = np.where(shared, np.stack([objects.landmarks, -objects.landmarks.conj()]), 0)
    theirs, count = np.where(shared, landmarks, 0), np.maximum(shared.sum(axis=1), 1)
    marked = (ours * theirs.conj()).sum(axis=2) / count
    spread = np.sqrt((np.abs(ours[0]) ** 2).sum(axis=1) * (np.abs(theirs) ** 2).sum(axis=1)) / count
    products += marked[..., None]
    misfits = 1 - np.abs(products / (1 + spread[:, None])) ** 2 + NOISE
    turns = np.exp(1j * np.angle(products))
    expected = np.stack([objects.turns, objects.turns.conj()])[..., None]
    # The preference picks among the fits that are best in their neighbourhood, and so bends none of them.
    is_best = (misfits <= np.roll(misfits, 1, axis=2)) & (misfits <= np.roll(misfits, -1, axis=2))
    weighed = np.where(is_best, misfits, np.inf) * (1 + (TURNED - 1) * np.abs(turns - expected) / 2)
    by_outline = weighed.min(axis=2) * np.where(np.stack([objects.mirrored, ~objects.mirrored]), CLEARLY, 1)
    by_landmarks = _landmark_misfits(ours, theirs, shared)
    is_decided = by_landmarks.max(axis=0) > CLEARLY * by_landmarks.min(axis=0)
    sides = np.where(is_decided, by_landmarks.argmin(axis=0), by_outline.argmin(axis=0))
    starts = weighed[sides, rows].argmin(axis=1)
    turn, misfit = turns[sides, rows, starts], misfits[sides, rows, starts]
    rivals = np.where(np.abs(turns[sides, rows] - turn[:, None]) > 1, misfits[sides, rows], np.inf).min(axis=1)
    return sides == 1, starts, turn, (rivals < CLEARLY * misfit) & (spread < ON_OUTLINE)


def _landmark_misfits(ours: np.ndarray, theirs: np.ndarray, shared: np.ndarray) -> np.ndarray:
    """(2, n): of the landmarks alone, plain and mirrored. Fewer than three, or a straight row, fit both ways."""
    count = np.maximum(shared.sum(axis=1, keepdims=True), 1)
    ours, theirs = (np.where(shared, one - one.sum(axis=-1, keepdims=True) / count, 0) for one in (ours, theirs))
    sizes = (np.abs(ours) ** 2).sum(axis=-1) * (np.abs(theirs) ** 2).sum(axis=-1)
    return 1 - np.abs((ours * theirs.conj()).sum(axis=-1)) ** 2 / np.maximum(sizes, 1e-12) + 5 * NOISE
