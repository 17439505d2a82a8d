"""Learning a class's landmarks from the objects on which a person has placed some."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from shapestudio.annotations import Annotation
from shapestudio.geometry.complex_points import as_complex
from shapestudio.geometry.placement import Placement
from shapestudio.landmarks.carrying import ways_to_lie
from shapestudio.landmarks.examples import Examples, Grids, cell_weights, usual_places
from shapestudio.landmarks.filters import learn_filters, level_count, training_patches
from shapestudio.landmarks.looks import PLACES, SMALL_LAYERS, Looks, looks_of
from shapestudio.landmarks.marking import keypoints_of
from shapestudio.landmarks.model import LandmarkModel
from shapestudio.landmarks.sides import are_symmetric
from shapestudio.landmarks.surroundings import Surroundings, upright
from shapestudio.learning.examples import each, spread
from shapestudio.progress import Progress, silent

MOST_EXAMPLES = 60
"""More no longer make landmarks better, and each adds 40 kB to a model, or 80 with the large networks."""
MOST_PATCHES = 3000
"""Examples times landmarks. Their patches take up to 230 kB each while they are learned from."""
SIDE_TRIALS = 6
"""So many examples are compared with their mirror images."""
CLEAR_GAP = 0.05
"""If objects are so much more like each other than their mirror images are, their looks tell the side."""
HARDLY = 0.02
"""The probability that a symmetric object is a mirror image."""
LEVER = 0.15
"""In diagonals. Landmarks that lie nearer to the centre of the box do not tell the angle."""
SLOPPINESS = 0.015
"""In diagonals: how well the landmarks of two objects agree at best."""
CLEARLY = 2.0
"""Landmarks tell the side if they fit the other so many times as badly."""
SLIPS = 1 / 3
"""If more of the examples have left and right the other way round, that is no slip: they are seen from behind."""
HIDDEN = 1
_STAGE = "Learning the landmarks"


@dataclass(frozen=True, eq=False)
class Specimen:
    """An object with placed landmarks."""

    annotation: Annotation
    read_pixels: Callable[[], np.ndarray]
    image_name: str = ""

    def keypoints(self, count: int) -> np.ndarray:
        """Only those that a person placed."""
        return keypoints_of(replace(self.annotation, keypoints=self.annotation.placed_keypoints), count)[:count]

    def surroundings(self) -> Surroundings:
        return Surroundings(self.read_pixels(), self.annotation.box)


@dataclass(frozen=True, eq=False)
class _Sample:
    """A specimen that has been turned to lie as the others do."""

    specimen: Specimen
    placement: Placement
    landmarks: np.ndarray
    looks: Looks
    patches: dict[int, np.ndarray]
    stance: tuple[float, bool]
    """How it really lay, also if this is its mirror image."""


def choose_specimens(specimens: Sequence[Specimen], count: int) -> list[Specimen]:
    """An even sample in which every landmark occurs, in the order given."""
    has = np.array([one.keypoints(count)[:, 2] > 0 for one in specimens])
    chosen = set(spread(range(len(specimens)), min(MOST_EXAMPLES, MOST_PATCHES // count)))
    for column in has.T:
        if column[list(chosen)].sum() < 3:
            chosen.update(spread(np.flatnonzero(column).tolist(), 3))
    return [specimens[index] for index in sorted(chosen)]


def crossed_specimens(specimens: Sequence[Specimen], twins: Sequence[int]) -> list[Specimen]:
    """The few that would be much more like the others if their left and right landmarks changed places."""
    orders = np.array([range(len(twins)), twins])
    planes, first = _planes(specimens, orders)

    def misfit(landmarks: np.ndarray) -> float:
        return float(_fits(landmarks, planes[first], orders)[1].min())

    crossed = [one for one, own in planes.items() if misfit(own) > CLEARLY * misfit(own[orders[1]])]
    return crossed if len(crossed) <= SLIPS * len(specimens) else []


def learn_landmarks(
    specimens: Sequence[Specimen],
    names: Sequence[str],
    twins: Sequence[int],
    *,
    large: bool = False,
    progress: Progress = silent,
) -> LandmarkModel:
    count, orders = len(names), np.array([range(len(names)), twins])
    levels = level_count(float(np.median([upright(one.annotation.box).size for one in specimens])))
    sampled = partial(_sampled, orders=orders, levels=levels, large=large)
    told = _placements_by_landmarks(specimens, orders, doubled=len(specimens) <= MOST_EXAMPLES / 2)
    samples = [one for own in each(lambda pair: sampled(*pair), list(told.items()), _STAGE, progress) for one in own]
    examples = _examples(samples, large)
    to_mirror = [own[1].angle - own[0].angle for own in told.values() if len(own) > 1]

    def by_looks(specimen: Specimen) -> list[_Sample]:
        way, _ = ways_to_lie(examples, specimen.surroundings(), _placed(specimen.keypoints(count))[orders])[0]
        found = way.fitted
        turns = (-turn if found.mirrored else turn for turn in to_mirror[:1])
        twin = (replace(found, angle=found.angle + turn, mirrored=not found.mirrored) for turn in turns)
        return sampled(specimen, [found, *twin])

    if others := [one for one in specimens if one not in told]:
        samples += [one for own in each(by_looks, others, _STAGE, progress) for one in own]
        examples = _examples(samples, large)
    if (orders[0] == orders[1]).all():
        examples = _with_handedness(examples, samples, progress)
    patches = [[one.patches[place] for one in samples if place in one.patches] for place in range(count)]
    return LandmarkModel(tuple(names), tuple(twins), examples, learn_filters(patches, levels))


def _placements_by_landmarks(
    specimens: Sequence[Specimen], orders: np.ndarray, *, doubled: bool
) -> dict[Specimen, list[Placement]]:
    """For those whose landmarks tell how they lie. If `doubled`, a symmetric one also serves as its mirror image."""
    planes, first = _planes(specimens, orders)
    told = {first: [upright(first.annotation.box)]}
    for one, own in planes.items():
        angles, misfits = _fits(own, planes[first], orders)
        side, is_paired = int(misfits.argmin()), (orders[0] != orders[1])[~np.isnan(own * planes[first])].any()
        is_clear = misfits.max() > CLEARLY * misfits.min()
        if np.isfinite(misfits).all() and (is_clear or is_paired):
            sides = [side] if is_clear else [0, 1][: 1 + doubled]
            told[one] = [replace(upright(one.annotation.box), angle=angles[i], mirrored=bool(i)) for i in sides]
    return told


def _planes(specimens: Sequence[Specimen], orders: np.ndarray) -> tuple[dict[Specimen, np.ndarray], Specimen]:
    """Each one's landmarks in its upright plane, and the most typical of those that have the most."""
    planes = {
        one: as_complex(upright(one.annotation.box).to_model(_placed(one.keypoints(orders.shape[1]))))
        for one in specimens
    }
    fewest = min(np.isnan(one).sum() for one in planes.values())
    fullest = spread([one for one in specimens if np.isnan(planes[one]).sum() == fewest], 10)
    return planes, min(
        fullest, key=lambda one: sum(_fits(planes[two], planes[one], orders)[1].min() for two in fullest)
    )


def _fits(landmarks: np.ndarray, reference: np.ndarray, orders: np.ndarray) -> tuple[list[float], np.ndarray]:
    """Plain and mirrored: the angle about the box's centre, and the misfit of the landmarks alone, if they tell."""
    angles, misfits = [0.0, 0.0], np.full(2, np.inf)
    for side, theirs in enumerate([reference, -reference.conj()]):
        shared = ~np.isnan(landmarks[orders[side]] * theirs)
        ours, theirs = landmarks[orders[side]][shared], theirs[shared]
        if len(ours) >= 3 and np.abs(theirs).max() > LEVER:
            angles[side] = float(np.angle(np.vdot(theirs, ours)))
            ours, theirs = ours - ours.mean(), theirs - theirs.mean()
            left = ours - theirs * np.vdot(theirs, ours) / max(np.vdot(theirs, theirs).real, 1e-12)
            misfits[side] = math.hypot(left.std(), SLOPPINESS)
    return angles, misfits


def _sampled(
    specimen: Specimen, placements: Sequence[Placement], *, orders: np.ndarray, levels: int, large: bool
) -> list[_Sample]:
    around, samples = specimen.surroundings(), []
    for placement in placements:
        keypoints = specimen.keypoints(orders.shape[1])[orders[int(placement.mirrored)]]
        marked = keypoints[:, 2] > 0
        patches = {
            place: training_patches(around, placement, keypoints[place, :2], levels)
            for place in np.flatnonzero(marked & (keypoints[:, 2] != HIDDEN)).tolist()
        }
        landmarks = np.column_stack([placement.to_model(keypoints[:, :2]), marked]) * marked[:, None]
        stance = placements[0].angle, placements[0].mirrored
        samples.append(
            _Sample(specimen, placement, landmarks, looks_of(around, placement, large=large), patches, stance)
        )
    return samples


def _examples(samples: Sequence[_Sample], large: bool) -> Examples:
    small = Grids.of([one.looks[:SMALL_LAYERS] for one in samples])
    best = Grids.of([one.looks for one in samples]) if large else small
    landmarks, stances = np.array([one.landmarks for one in samples]), np.array([one.stance for one in samples], float)
    # An example that lacks landmarks attends to their usual places, or its likeness would not compare with the others'.
    usual = usual_places(landmarks)
    attended = np.where(landmarks[..., 2:] > 0, landmarks[..., :2], usual)[:, ~np.isnan(usual[:, 0])]
    weights = [
        cell_weights(cells, one.specimen.annotation.box.contains(one.placement.to_image(PLACES)), points)
        for one, cells, points in zip(samples, best.cells, attended, strict=True)
    ]
    return Examples(landmarks, np.array(weights), stances, small, best if large else None)


def _with_handedness(examples: Examples, samples: Sequence[_Sample], progress: Progress) -> Examples:
    """For landmarks without twins, which a mirror that is believed wrongly would put on each other's side."""
    usual = as_complex(examples.usual)
    is_symmetric = are_symmetric(usual[~np.isnan(usual)])
    trials = spread(list(enumerate(samples)), SIDE_TRIALS) if len(samples) > 1 else []
    gaps = list(each(lambda pair: _gap(examples, *pair), trials, _STAGE, progress))
    # The landmarks count as one more trial. If they are symmetric, a gap is more likely the light or the posture.
    mean = (sum(gaps) / CLEAR_GAP + (0.3 if is_symmetric else 1)) / (len(gaps) + 1) / (2 if is_symmetric else 1)
    handedness = min(max(mean, 0.1), 1)
    mirroring = HARDLY if is_symmetric else max(examples.mirroring * handedness**2, HARDLY)
    return replace(examples, handedness=handedness, mirroring=mirroring)


def _gap(examples: Examples, index: int, sample: _Sample) -> float:
    """How much more a sample is like the other examples on its own side than on the other."""
    unknown = np.full((2, len(sample.landmarks), 2), np.nan)
    ways = [way for way, _ in ways_to_lie(examples, sample.specimen.surroundings(), unknown, without=index)]
    plain, mirrored = (max(one.likeness for one in ways if one.placement.mirrored == side) for side in (False, True))
    return mirrored - plain if sample.placement.mirrored else plain - mirrored


def _placed(keypoints: np.ndarray) -> np.ndarray:
    return np.where(keypoints[:, 2:] > 0, keypoints[:, :2], np.nan)
