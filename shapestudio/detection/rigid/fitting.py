"""From a rough pose to the exact one: robust least squares on the edges of the full-size image."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from shapestudio.detection.rigid.calipers import Readings, read_edges
from shapestudio.detection.rigid.edges import Pyramid
from shapestudio.detection.rigid.outline import Pose, Samples, dot, motions
from shapestudio.detection.rigid.part import Expected, Part
from shapestudio.detection.rigid.proposing import Candidate
from shapestudio.lazy import lazy

_SETTLED = 0.5
"""Pixels. After a smaller move, reading the edges again would find the same ones."""
_FEWEST = 0.35
"""Of the outline. With fewer edges along it, a pose is not worth another round."""
_CLOSING_IN = (1.5, 0.7, 0.35, 0.2)
"""For each round, the least cutoff for outliers, in multiples of the calipers' reach. It starts wide, so that the
few points at the end of a rod are not rejected."""
_HOLDING = (0.6, 0.4, 0.3, 0.3)
"""The same in pixels, once the pose is nearly exact."""
_SPREADS_IN_A_TERCILE = 2.32
"""Turns the first tercile of the misses into a standard deviation. The median is not used, as half may be outliers."""
_STEADY = 2e-4
"""Damping, as a share of all points' weight. What no edge holds stays where it was."""
_THIN = 0.06
"""Model units. A part whose material is on average narrower than about this counts as thin."""
_NARROW = 0.5
"""How much the widening of the material is damped, so that it costs a solid part little precision."""
_OUTSHONE = 0.15
"""An edge with less than this share of the contrast of one beside it is only that one's halo."""
_TO_AN_END = 0.12
"""Of the size: how far the end of a thin part is looked for, since its sides do not say how long it is."""
_TUKEY = 4.685
"""The usual constant of Tukey's biweight: a point this many standard deviations off has no weight."""


@dataclass(frozen=True, eq=False)
class FitStep:
    name: str
    pose: Pose
    edges: np.ndarray
    """The edge points that the pose was fitted to, in pixels."""
    spread: float
    """Their typical distance from the outline in pixels; NaN before any were read."""


@dataclass(frozen=True, eq=False)
class Fit:
    part: Part
    steps: tuple[FitStep, ...]
    expected: Expected
    readings: Readings
    edges: np.ndarray
    """For each sample, the edge that was read, less what the blur moved it by; NaN if there was none."""
    smoothing: float
    blur: float
    """Pixels."""

    @property
    def pose(self) -> Pose:
        return self.steps[-1].pose

    @property
    def spacing(self) -> float:
        """Pixels between samples."""
        return float(self.expected.samples.lengths[0]) * self.pose.size

    def depths(self, points: np.ndarray) -> np.ndarray:
        """How many pixels these points of the image lie inside the material."""
        return self.part.depths.at(self.pose.to_model(points)) * self.pose.size

    @lazy
    def points(self) -> np.ndarray:
        return self.pose.points(self.expected.samples.points)

    @lazy
    def normals(self) -> np.ndarray:
        return self.pose.directions(self.expected.samples.normals)

    @lazy
    def misses(self) -> np.ndarray:
        """Pixels from each sample to its edge, outwards; NaN if there is none."""
        return ((self.edges - self.points) * np.conj(self.normals)).real


def faintest_edge(pyramid: Pyramid) -> float:
    """Grey levels a pixel: over four times the noise that the calipers' smoothing leaves."""
    return max(1.0, 0.8 * pyramid.noise)


def fit_roughly(part: Part, pyramid: Pyramid, candidate: Candidate) -> tuple[list[FitStep], Readings]:
    """Down the pyramid, with few points. The readings are the last step's, with offsets from its pose."""
    pose, nothing = candidate.pose, np.zeros(0, complex)
    steps = [FitStep("Voted", candidate.voted, nothing, math.nan), FitStep("Aligned", pose, nothing, math.nan)]
    sign = 0.0
    for number in [*range(candidate.level - 2, 0, -2), 0, 0, 0]:
        pixel, outline = 2**number, part.rough(pose.size / 2**number)
        points, normals = pose.points(outline.points), pose.directions(outline.normals)
        reach, faintest = _reach(part, pose.size / pixel), faintest_edge(pyramid)
        read = partial(read_edges, pyramid.pixels(number), smoothing=1)
        readings = read(points / pixel, normals, reach=reach, faintest=faintest, signs=sign)
        sign = _usual_sign(readings)
        ends = part.roughly(pose.size / pixel).ends
        if len(lost := ends[np.isnan(readings.offsets[ends])]) > len(ends) / 4:
            further, least = max(_TO_AN_END * pose.size / pixel, reach), 0.35 * np.median(np.abs(readings.contrasts))
            again = read(
                points[lost] / pixel, normals[lost], reach=further, faintest=max(least, faintest), signs=np.sign(sign)
            )
            readings = readings.replaced(lost, again, np.isfinite(again.offsets))
            reach = max(reach, np.nanmax(np.abs(again.offsets), initial=0))
        name = f"Fitted at 1/{pixel} size" if number else "Fitted at full size"
        edges, cutoffs = points + pixel * readings.offsets * normals, np.multiply(_CLOSING_IN, reach * pixel)
        steps.append(_solve(name, pose, outline, edges, _trust(readings), cutoffs))
        pose = steps[-1].pose
        is_hopeless = (np.abs(readings.slants[readings.contrasts != 0]) < 0.25).sum() < _FEWEST * len(outline)
        if not number and (is_hopeless or np.abs(pose.points(outline.points) - points).max() < _SETTLED):
            break
    left = ((edges - pose.points(outline.points)) * np.conj(normals)).real
    return steps, replace(readings, offsets=left)


def _usual_sign(readings: Readings) -> float:
    """A preference for the sign of contrast that most of the outline has. A shadow beside it has the other."""
    return 0.85 * float(readings.contrasts.sum() / (np.abs(readings.contrasts).sum() + 1e-9))


def _trust(readings: Readings) -> np.ndarray:
    """Noise, shadows and the background's own edges move a faint edge further than a strong one."""
    contrasts = np.abs(readings.contrasts)
    strong = np.partition(contrasts, place := len(contrasts) * 9 // 10)[place] + 1e-9
    return np.minimum(contrasts / strong, 1) ** 2


def fit_exactly(part: Part, pyramid: Pyramid, steps: list[FitStep], rough: Readings) -> Fit:
    """With a point for every pixel of the outline, and allowing for the blur that the rough readings show."""
    pose, strong = steps[-1].pose, np.abs(rough.contrasts) >= max(np.median(np.abs(rough.contrasts)), 1e-9)
    own = math.sqrt(max(float(np.median(rough.widths[strong])) ** 2 - 1, 0.2)) if strong.any() else 1.0
    smoothing = min(max(0.8 * own, 1.0), max(pose.size / 100, 1.0))
    blur = min(math.hypot(own, smoothing), 2 * smoothing)
    expected = part.expected(pose.size, blur)
    points, normals = pose.points(expected.samples.points), pose.directions(expected.samples.normals)
    places = points + expected.offsets * pose.size * normals
    read = partial(read_edges, pyramid.pixels(), smoothing=smoothing, faintest=faintest_edge(pyramid) / smoothing)
    readings = read(places, normals, reach=max(_reach(part, pose.size), 2.5 * smoothing), signs=_usual_sign(rough))
    # A strong edge of the background may have drawn a caliper away from a fainter one that is just where it should be.
    astray = np.flatnonzero(np.abs(readings.offsets) > blur)
    again = read(places[astray], normals[astray], reach=0.7 * smoothing, most_slant=0.3)
    strong = np.abs(again.contrasts) > _OUTSHONE * np.abs(readings.contrasts[astray])
    readings = readings.replaced(astray, again, strong & (np.abs(again.offsets) < 0.5 * blur))
    fit = Fit(part, tuple(steps), expected, readings, points + readings.offsets * normals, smoothing, blur)
    return refit(fit, "Fitted to every pixel of the outline", expected.resolved)


def refit(fit: Fit, name: str, trusted: np.ndarray) -> Fit:
    """One more step, with only these samples."""
    weights = trusted * _trust(fit.readings)
    step = _solve(name, fit.pose, fit.expected.samples, fit.edges, weights, _HOLDING)
    return replace(fit, steps=(*fit.steps, step))


def at_size(fit: Fit, size: float, trusted: np.ndarray) -> Fit:
    """One more step, at a size that is known. If the part is of another, all its edges share the miss."""
    pose, weights = replace(fit.pose, turn=fit.pose.turn * size / fit.pose.size), trusted * _trust(fit.readings)
    name, samples = "Held at the camera's scale", fit.expected.samples
    return replace(fit, steps=(*fit.steps, _solve(name, pose, samples, fit.edges, weights, [size], holds_size=True)))


def best_turn(part: Part, pyramid: Pyramid, pose: Pose) -> Pose:
    """Of the turns that leave most of the outline in place, the one that best explains the few points that differ."""
    if (alike := part.lookalikes) is None:
        return pose
    number = max(int(math.log2(pose.size / 150)), 0)
    turns = np.exp(1j * np.r_[0, alike.angles])[:, None]
    points = pose.points(alike.pivot + (alike.telling.points - alike.pivot) * turns) / 2**number
    normals = pose.directions(alike.telling.normals * turns)
    readings = read_edges(
        pyramid.pixels(number), points.ravel(), normals.ravel(), reach=1.4, smoothing=1, faintest=faintest_edge(pyramid)
    )
    agreement = np.sqrt(np.abs(readings.contrasts)) * np.nan_to_num(
        np.cos(readings.slants * 2) / (1 + readings.offsets**2)
    )
    totals = agreement.reshape(points.shape).sum(axis=1)
    if totals.max() <= 1.1 * totals[0]:
        return pose
    return pose.turned(alike.angles[totals.argmax() - 1] * (-1 if pose.mirrored else 1), alike.pivot)


def _reach(part: Part, size: float) -> float:
    """Pixels. Lenses and the part's thickness move its edges by about a hundredth of its size."""
    return min(max(2.5, (0.012 + part.slack) * size), 16.0)


def _solve(
    name: str,
    pose: Pose,
    samples: Samples,
    edges: np.ndarray,
    weights: np.ndarray,
    cutoffs: Iterable[float],
    *,
    holds_size: bool = False,
) -> FitStep:
    """The similarity that best lays the samples on their edges, along their normals. Each cutoff is one round."""
    known = np.isfinite(edges) & (weights > 0)
    if known.sum() < 8:
        return FitStep(name, pose, edges[known], math.nan)
    edges, weights = edges[known], weights[known]
    points, normals = pose.points(samples.points[known]), pose.directions(samples.normals[known])
    # The fifth motion widens the material everywhere, as glare or a shadow does. It must not pass for a shift.
    rows = np.column_stack([motions((points - pose.centre) / pose.size, normals), np.ones(len(points))])
    misses = left = ((edges - points) * np.conj(normals)).real
    # What glare adds to both sides of a thin part looks just like growth, so there the widening is hardly damped.
    is_thin = (samples.lengths @ dot(samples.points, samples.normals)) / samples.lengths.sum() < _THIN
    growth, widening = (1e9, 1e9) if holds_size else (_STEADY, _STEADY if is_thin else _NARROW)
    damping = np.diag([_STEADY / 10, _STEADY / 10, growth, _STEADY, widening]) * weights.sum()
    for cutoff in cutoffs:
        spread = _SPREADS_IN_A_TERCILE * float(np.partition(np.abs(left), len(left) // 3)[len(left) // 3])
        trust = weights * np.maximum(1 - (left / max(_TUKEY * spread, cutoff)) ** 2, 0) ** 2
        change = np.linalg.solve((rows.T * trust) @ rows + damping, rows.T @ (trust * misses))
        left = misses - rows @ change
    turn = pose.turn * np.exp(complex(*change[2:4]) / pose.size)
    moved = Pose(pose.centre + complex(*change[:2]), complex(turn), pose.mirrored)
    return FitStep(name, moved, edges[trust > 0], float(np.sqrt(trust @ left**2 / trust.sum())))
