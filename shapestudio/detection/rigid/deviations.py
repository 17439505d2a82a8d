"""How a fitted part departs from its drawing, and which stretches cannot be judged because they are hidden."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from shapestudio.detection.rigid.calipers import colours_at, read_edges
from shapestudio.detection.rigid.edges import Pyramid
from shapestudio.detection.rigid.fitting import Fit, faintest_edge
from shapestudio.detection.rigid.neighbours import Neighbours, off_image
from shapestudio.detection.rigid.report import State
from shapestudio.geometry.complex_points import as_points

_FURTHEST = 0.12
"""Of the part's size. An edge that is further from its place counts as missing."""
LIKE_CONTRAST = 0.4
"""An edge that is displaced, or extra, has at least this share of the contrast of the outline around it."""
_OTHER_COLOUR = 0.15
"""Of the step between part and ground. What differs from both by more is a third thing, which lies on top."""
_FADED = 0.3
"""Of the part's usual contrast. An edge that is this faint where it ends has run into a ground like the part."""
_LONG = 0.4
"""Of the part's size. A gap this long counts as covered if a foreign rim crosses just one of its ends."""
_WITNESSES = 8
"""So many samples on either side of the end of a gap say what lies there."""


@dataclass(frozen=True, eq=False)
class Departures:
    """One for each sample of the outline."""

    states: np.ndarray
    distances: np.ndarray
    """Pixels; positive where there is too much material, and NaN where it is hidden.

    For a missing edge, it is the distance to the nearest edge of the part that was found.
    """
    sound: np.ndarray
    """Where the part's own edge is near its place, so that the pose may rest on it."""
    screened: np.ndarray
    """Where it is hidden by something that is not one of the parts found."""


def find_departures(fit: Fit, pyramid: Pyramid, neighbours: Neighbours) -> Departures:
    resolved, misses = fit.expected.resolved, fit.misses
    close = _is_close(fit)
    hidden = off_image(fit.points, pyramid.size, 2 * fit.blur) | neighbours.above(fit.points, 2.5 * fit.blur)
    # On top of another part, a stray reading is that part's edge or this one's shadow, unless it is a strong one.
    stray = np.flatnonzero(np.abs(misses) > 0.4 * fit.blur)
    stray = stray[neighbours.below(fit.points[stray], 2 * fit.blur)]
    faint = np.abs(fit.readings.contrasts[stray]) < LIKE_CONTRAST * _usual_contrast(fit)
    hidden[stray] |= faint | neighbours.on_outlines(fit.edges[stray], fit.blur)
    sound = close & ~hidden
    # Edges that cross a gap by chance leave short islands in it.
    for island in _runs(fit, sound | ~resolved & ~hidden):
        if len(island) < 4 + 2 * fit.blur / max(fit.spacing, 1) and len(island) < _stroke(fit, island).size / 2:
            sound[island] = False
    distances, states = np.where(sound, misses, np.nan), np.where(hidden, State.HIDDEN, State.MEASURED)
    screened, judge = np.zeros(len(states), bool), _Judge(fit, pyramid, sound, hidden)
    gaps = [gap for gap in _runs(fit, ~sound & ~hidden) if resolved[gap].any()]
    for gap in sorted(gaps, key=lambda gap: (len(gap) == _stroke(fit, gap).size, -len(gap))):
        gap = gap[resolved[gap]]
        if judge.is_under(gap, screened):
            states[gap], screened[gap] = State.HIDDEN, True
        elif judge.is_faint(gap) or judge.is_a_neighbours(gap, neighbours):
            states[gap] = State.HIDDEN
        elif judge.is_displaced(gap):
            distances[gap] = misses[gap]
        elif judge.is_screened(gap):
            states[gap], screened[gap] = State.HIDDEN, True
        elif neighbours.below(fit.points[gap], 2 * fit.blur).mean() > 0.5 and judge.is_lost_on_a_part(gap):
            states[gap] = State.HIDDEN
        else:
            distances[gap], missing = judge.faults(gap)
            states[gap[missing]] = State.MISSING
    rims = _beside_screens(fit, states, screened) & (np.abs(np.nan_to_num(distances)) < 2.5 * fit.blur)
    states[rims], distances[rims], sound[rims] = State.HIDDEN, np.nan, False
    _fill_in(fit, states, distances)
    return Departures(states, distances, sound, screened)


def _beside_screens(fit: Fit, states: np.ndarray, screened: np.ndarray) -> np.ndarray:
    """Where the rim of a screen meets the outline, the two edges run together, as does all of a short stretch."""
    beside, reach = np.zeros(len(states), bool), round(3 * fit.blur / fit.spacing)
    for run in _runs(fit, states != State.HIDDEN) if screened.any() else ():
        stroke = _stroke(fit, run)
        for own, way in ((run, -1), (run[::-1], 1)):
            before = stroke[(own[0] - stroke[0] + way * np.arange(1, reach + 2)) % len(stroke)]
            beside[own[: len(own) if len(own) < 4 * reach else reach]] |= screened[before].any()
    return beside


def _usual_contrast(fit: Fit) -> float:
    """Against the plain ground, rather than against another part."""
    return float(np.percentile(np.abs(fit.readings.contrasts), 85))


def _is_close(fit: Fit) -> np.ndarray:
    """For each sample, whether its edge is where the others lead one to expect it."""
    misses = np.where(fit.expected.resolved, fit.misses, np.nan)
    usual = float(np.nanmedian(misses)) if np.isfinite(misses).any() else 0.0
    return np.abs(misses - usual) <= max(0.6 * fit.blur, 3.5 * np.nan_to_num(fit.steps[-1].spread))


class _Judge:
    """Says what is the matter with a gap: a run of samples whose edges are not in their place."""

    def __init__(self, fit: Fit, pyramid: Pyramid, sound: np.ndarray, hidden: np.ndarray) -> None:
        self._fit, self._pixels, self._sound, self._hidden = fit, pyramid.pixels(), sound, hidden
        self._faintest, self._noise = faintest_edge(pyramid), pyramid.noise
        self._contrast = _usual_contrast(fit)

    def is_displaced(self, gap: np.ndarray) -> bool:
        """The edge goes on unbroken, a little beside its place."""
        contrasts, beside = self._fit.readings.contrasts[gap], self._beside(gap)
        like = contrasts * np.sign(beside) >= LIKE_CONTRAST * abs(beside) if beside else contrasts != 0
        return bool(like.all() and (np.abs(np.diff(self._fit.misses[gap])) < 1.5 * self._fit.spacing).all())

    def is_faint(self, gap: np.ndarray) -> bool:
        """Only faint edges are near: shadows, on a ground like the part. Nothing can be measured from them."""
        contrasts = np.abs(self._fit.readings.contrasts[gap])
        return bool((contrasts > 0).mean() > 0.7 and contrasts.max() < _FADED * self._contrast)

    def is_a_neighbours(self, gap: np.ndarray, neighbours: Neighbours) -> bool:
        """Where two outlines part, the calipers follow the stronger for a while. A hole shows what lies below."""
        fit, ends = self._fit, self._ends(gap)
        if len(gap) * fit.spacing < 8 * fit.blur and any(self._hidden[outside[:4]].any() for _, outside in ends):
            return True
        edges = fit.edges[gap][np.isfinite(fit.edges[gap])]
        return bool(len(edges) and neighbours.on_outlines(edges, fit.blur).sum() > len(gap) / 2)

    def is_screened(self, gap: np.ndarray) -> bool:
        """A notch shows the ground and a bump the part. At both ends, this gap shows neither."""
        ends = self._ends(gap)
        crossed = [len(gap) > _WITNESSES and self._is_crossed(inside[0]) for inside, _ in ends]
        # On a busy ground some edge may well continue one side of a notch, so a short gap needs both ends.
        if any(crossed) and len(gap) * self._fit.spacing > _LONG * self._fit.pose.size:
            return True
        return bool(ends) and all(own or self._is_screened_from(*end) for own, end in zip(crossed, ends, strict=True))

    def is_under(self, gap: np.ndarray, screened: np.ndarray) -> bool:
        """Whether what hides other stretches is here too: it spans the gap, or is near and has the gap's colour."""
        if not screened.any() or not self._sound.any():
            return False
        fit = self._fit
        hull = cv2.convexHull(as_points(fit.points[screened]).astype(np.float32))
        middle = fit.points[gap[len(gap) // 2]]
        outside = -cv2.pointPolygonTest(hull, (middle.real, middle.imag), True)
        if not 2 * fit.blur < outside < 0.25 * fit.pose.size:
            return bool(outside <= 2 * fit.blur)
        own = np.median(colours_at(self._pixels, fit.points[gap]), axis=0)
        screens, faces = colours_at(self._pixels, fit.points[screened]), self._colours(np.flatnonzero(self._sound), -1)
        like_screen, like_face = (np.percentile(np.abs(one - own).max(axis=1), 25) for one in (screens, faces))
        return bool(like_screen < like_face / 2)

    def is_lost_on_a_part(self, gap: np.ndarray) -> bool:
        """On top of a part of its own colour an edge may not show at all. A displaced one would be as clear as ever."""
        return bool(self._far_edges(gap)[1].mean() < 0.7) or abs(self._beside(gap)) < LIKE_CONTRAST * self._contrast

    def faults(self, gap: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The signed distances, and where no edge was found."""
        fit, (distances, found) = self._fit, self._far_edges(gap)
        near = np.abs(fit.readings.contrasts[gap]) >= LIKE_CONTRAST * abs(self._beside(gap) or self._contrast)
        distances, found = np.where(near, fit.misses[gap], distances), found | near
        if (lost := gap[~found]).size:
            known = np.r_[fit.points[self._sound], (fit.points[gap] + distances * fit.normals[gap])[found]]
            known = known if len(known) else np.array([fit.pose.centre])
            known = known[np.argsort(np.abs(known - fit.points[lost].mean()))[:: len(known) // 1500 + 1]]
            nearest = np.array([np.abs(known - point).min() for point in fit.points[lost]])
            distances[~found] = nearest * self._material_at(lost)
        return distances, ~found

    def _far_edges(self, gap: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        fit, beside = self._fit, self._beside(gap)
        readings = read_edges(
            self._pixels,
            fit.points[gap],
            fit.normals[gap],
            reach=max(_FURTHEST * fit.pose.size, 6),
            smoothing=fit.smoothing,
            faintest=max(LIKE_CONTRAST * abs(beside or self._contrast), self._faintest),
            signs=float(np.sign(beside)),
            most_slant=1.0,
        )
        found, distances = np.isfinite(readings.offsets), np.zeros(len(gap))
        if found.any():
            edges = (fit.points[gap] + readings.offsets * fit.normals[gap])[found]
            distances[found] = fit.part.distances(fit.pose.to_model(edges)) * fit.pose.size
        # An edge that lies on the drawing is that of another stretch.
        found &= distances > np.minimum(1.5 * fit.blur, np.abs(np.nan_to_num(readings.offsets)) / 2)
        return distances * np.sign(np.nan_to_num(readings.offsets)), found

    def _material_at(self, samples: np.ndarray) -> float:
        """1 if the part's face is there, and -1 if the ground is."""
        sound, own = np.flatnonzero(self._sound), colours_at(self._pixels, self._fit.points[samples])
        if not len(sound):
            return 1.0
        nearest = sound[np.argsort(np.abs(self._fit.points[sound] - self._fit.points[samples].mean()))[:50]]
        face, ground = (np.median(self._colours(nearest, side), axis=0) for side in (-1, 1))
        return 1.0 if np.abs(own - face).sum() <= np.abs(own - ground).sum() else -1.0

    def _is_screened_from(self, inside: np.ndarray, outside: np.ndarray) -> bool:
        """At one end: the gap's samples from there on, and those before it."""
        if self._hidden[outside[: int(3 * self._fit.blur)]].any():
            return True
        if not (witnesses := outside[self._sound[outside]][: 2 * _WITNESSES]).size:
            return False
        if np.abs(self._fit.readings.contrasts[witnesses[:_WITNESSES]]).mean() < _FADED * self._contrast:
            return True
        # Where an edge is still in reach, the sample's colour is a blend.
        strong = np.abs(self._fit.readings.contrasts[inside]) > LIKE_CONTRAST * self._contrast
        clear = inside[~strong][: _WITNESSES + 4]
        if len(clear) < 5:
            return False
        own = np.median(colours_at(self._pixels, self._fit.points[clear[2:]]), axis=0)
        face, ground = (self._colours(witnesses[len(witnesses) // 2 :], side) for side in (-1, 1))
        step = np.abs(np.median(face, axis=0) - np.median(ground, axis=0)).max()
        apart = min(np.abs(one - own).max(axis=1).min() for one in (face, ground))
        return bool(apart > max(_OTHER_COLOUR * step, 2 * self._noise))

    def _is_crossed(self, sample: int) -> bool:
        """Whether the rim of something else runs across the outline here. That of a fault stays on one side of it."""
        fit = self._fit
        ways = fit.normals[sample] * np.exp(1j * np.radians(np.arange(-70, 71, 14)))[:, None, None]
        steps = np.array([[-1], [1]]) * np.arange(3, 10) * 1.1 * fit.blur
        points, normals = fit.points[sample] + steps * ways, 1j * ways * np.ones_like(steps)
        readings = read_edges(
            self._pixels,
            points.ravel(),
            normals.ravel(),
            reach=3 * fit.blur,
            smoothing=fit.smoothing,
            faintest=self._faintest / fit.smoothing,
            most_slant=0.4,
        )
        offsets, contrasts = (one.reshape(points.shape) for one in (readings.offsets, readings.contrasts))
        on_its_side = fit.depths(points + np.nan_to_num(offsets) * normals) * -np.sign(steps) > 1.3 * fit.blur
        good = on_its_side & (contrasts * contrasts.sum(axis=2, keepdims=True) > 0)
        for way in np.flatnonzero((good.sum(axis=2) >= 5).all(axis=1)):
            along, aside = steps[good[way]], offsets[way][good[way]]
            if np.abs(aside - np.polyval(np.polyfit(along, aside, 2), along)).max() < 0.5 * fit.blur:
                return True
        return False

    def _ends(self, gap: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each end that it has, its samples from there on, and the samples that lead away from it."""
        stroke = _stroke(self._fit, gap)
        if not (self._sound | self._hidden)[stroke].any():
            return []
        steps, closed = np.arange(1, 3 * _WITNESSES), self._fit.part.closed[self._fit.expected.samples.strokes[gap[0]]]
        ends = []
        for inside, way in ((gap, -1), (gap[::-1], 1)):
            places = inside[0] - stroke[0] + way * steps
            places = places % len(stroke) if closed else places[(places >= 0) & (places < len(stroke))]
            ends += [(inside, stroke[places])] * bool(len(places))
        return ends

    def _beside(self, gap: np.ndarray) -> float:
        """The signed contrast of the outline next to the gap; 0 if there is none."""
        witnesses = [outside[self._sound[outside]][:_WITNESSES] for _, outside in self._ends(gap)]
        contrasts = self._fit.readings.contrasts[np.concatenate([np.zeros(0, int), *witnesses])]
        return float(np.sort(contrasts)[len(contrasts) // 2]) if len(contrasts) else 0.0

    def _colours(self, samples: np.ndarray, side: int) -> np.ndarray:
        """Just inside the material with -1, and just outside with 1."""
        fit = self._fit
        return colours_at(self._pixels, fit.edges[samples] + side * 1.7 * fit.blur * fit.normals[samples])


def _stroke(fit: Fit, samples: np.ndarray) -> np.ndarray:
    """All samples of the stroke that these are on."""
    strokes = fit.expected.samples.strokes
    return np.arange(*np.searchsorted(strokes, strokes[samples[0]] + np.arange(2)))


def _runs(fit: Fit, chosen: np.ndarray) -> Iterator[np.ndarray]:
    """The chosen samples that follow each other, also through the joint of a closed stroke."""
    for closed, stroke in zip(fit.part.closed, fit.expected.samples.by_stroke(), strict=True):
        stroke = np.roll(stroke, -int(chosen[stroke].argmin())) if closed else stroke
        for start, stop in np.flatnonzero(np.diff(chosen[stroke], prepend=False, append=False)).reshape(-1, 2):
            yield stroke[start:stop]


def _fill_in(fit: Fit, states: np.ndarray, distances: np.ndarray) -> None:
    """Corners and the like take after the nearest sample that was judged, and lone readings after their neighbours."""
    for stroke in fit.expected.samples.by_stroke():
        judged = stroke[np.isfinite(distances[stroke]) | (states[stroke] == State.HIDDEN)]
        if not len(judged):
            states[stroke] = State.HIDDEN
            continue
        if len(judged) >= 5:
            window = np.lib.stride_tricks.sliding_window_view(np.pad(distances[judged], 2, "reflect"), 5)
            middles = np.sort(window, axis=1)[np.arange(len(judged)), (np.isfinite(window).sum(axis=1) - 1) // 2]
            distances[judged] = np.where(np.isfinite(distances[judged]), middles, np.nan)
        nearest = judged[np.searchsorted((judged[1:] + judged[:-1]) / 2, stroke)]
        states[stroke], distances[stroke] = states[nearest], distances[nearest]
