"""How sure it is that a fitted outline lies on a part."""

import math
from dataclasses import dataclass

import numpy as np

from shapestudio.detection.rigid.calipers import Readings, read_edges
from shapestudio.detection.rigid.edges import Pyramid
from shapestudio.detection.rigid.fitting import faintest_edge
from shapestudio.detection.rigid.neighbours import off_image
from shapestudio.detection.rigid.outline import Pose, Samples, motions
from shapestudio.detection.rigid.part import Part
from shapestudio.detection.scoring import Scorer

RIGID_SCORER = Scorer(
    {
        "on edges": 12.0,
        "one contrast": 3.5,
        "pose held": 9.0,
        "covered": 7.0,
        "screened": 6.0,
        "size of others": 2.0,
        "busy ground": -10.0,
        "small": -4.5,
        "off the image": -6.0,
        "unlike the example": -3.5,
        "faults": -1.0,
    },
    bias=-10.4,
)
"""Logits for each unit of a term: rounded from a logistic regression on rendered parts of many shapes."""
_MOST_FOR_FAULTS, _GRAVE = 0.9, 0.02
"""A share of the logit, and the deviation that takes half of that."""
_LARGE = 4
"""Working sizes. Beyond this the leeway grows with the part, so chance matches become no rarer."""
_SAME_SIZE = 0.015
"""Parts in a pile lie at different heights, so their sizes differ by about this share."""


@dataclass(frozen=True, eq=False)
class Explained:
    """For each point of an outline."""

    taken: np.ndarray
    """It lies on another part's outline, so an edge there says nothing."""
    covered: np.ndarray
    """Another part, or the image's border, is a reason why it may not show."""


class Scene:
    """The parts that are believed so far."""

    def __init__(self, part: Part, size: tuple[int, int]) -> None:
        self._part, self._size = part, size
        self.poses: list[Pose] = []
        self._centres, self.sizes = np.zeros(0, complex), np.zeros(0)

    def add(self, pose: Pose) -> None:
        self.poses.append(pose)
        self._centres, self.sizes = np.append(self._centres, pose.centre), np.append(self.sizes, pose.size)

    def without(self, pose: Pose) -> "Scene":
        scene = Scene(self._part, self._size)
        scene.poses = [one for one in self.poses if one is not pose]
        kept = [one is not pose for one in self.poses]
        scene._centres, scene.sizes = self._centres[kept], self.sizes[kept]
        return scene

    def around(self, centre: complex, radius: float) -> list[Pose]:
        return [self.poses[i] for i in np.flatnonzero(np.abs(self._centres - centre) < self.sizes / 2 + radius)]

    def explains(self, pose: Pose, outline: Samples) -> Explained:
        points = pose.points(outline.points)
        taken, covered = np.zeros(len(points), bool), off_image(points, self._size)
        for other in self.around(pose.centre, pose.size / 2):
            both = np.stack([points, points - 2.5 * pose.directions(outline.normals)])
            depths, behind = self._part.depths.at(other.to_model(both)) * other.size
            on = np.abs(depths) < self.margin(other)
            taken |= on
            # Where two parts touch, each from its own side, the edge between them may not show.
            covered |= np.where(on, behind < depths - 1.5, depths > 0)
        return Explained(taken, covered)

    def margin(self, pose: Pose) -> float:
        """Pixels within which an edge is this part's."""
        return max(1.5, self._part.leeway(pose.size)[1])


def part_terms(
    part: Part, pyramid: Pyramid, pose: Pose, readings: Readings, scene: Scene, knows_size: bool
) -> dict[str, float]:
    """The readings are those of the part's rough outline, and their offsets are from this pose."""
    outline = part.rough(pose.size)
    explained = scene.explains(pose, outline)
    misses = np.where(explained.taken | np.isnan(readings.offsets), np.inf, np.abs(readings.offsets))
    narrow, wide = part.leeway(pose.size)
    along = np.exp(-((readings.slants / 0.3) ** 2) / 2)
    near = along / (1 + (misses / wide) ** 4)
    exact = along / (1 + (misses / narrow) ** 4)
    contrast = float(near @ np.abs(readings.contrasts) / (near.sum() + 1e-9))
    return {
        "on edges": float(exact.mean()),
        "one contrast": float(
            np.abs(np.bincount(outline.strokes, near * np.sign(readings.contrasts))).sum() / len(near)
        ),
        "pose held": _pose_held(outline, near, knows_size),
        "covered": float((explained.covered * (1 - near)).mean()),
        "screened": 0.0,
        "size of others": float(np.exp(-((np.log(scene.sizes / pose.size) / _SAME_SIZE) ** 2)).max(initial=0)),
        "busy ground": _busy(part, pyramid, pose, outline[::2], contrast),
        "small": part.working_size / 2 / min(pose.size, _LARGE * part.working_size),
        "off the image": float(off_image(pose.points(outline.points), pyramid.size).mean()),
        "unlike the example": min(max(abs(math.log(pose.size / part.size)) - 0.25, 0), 1) if part.is_example else 0.0,
        "faults": 0.0,
    }


def with_faults(terms: dict[str, float], scorer: Scorer, deviation: float) -> dict[str, float]:
    """A deviation, as a share of the size, takes away most of the score's lead over 0.5, but never all.

    So a faulty part is still reported, and of two similar models the one that fits without a fault wins.
    """
    return terms | {"faults": max(scorer.logit(terms), 0) * _MOST_FOR_FAULTS * deviation / (deviation + _GRAVE)}


def _pose_held(outline: Samples, found: np.ndarray, knows_size: bool) -> float:
    """How well the edges that were found hold the part in its loosest direction, as a share of what all would do."""
    rows = motions(outline.points, outline.normals)[:, [0, 1, 3] if knows_size else slice(None)]
    whole, held = (one + 0.3 * np.eye(len(one)) for one in (rows.T @ rows, (rows.T * found) @ rows))
    return math.sqrt(max(np.linalg.eigvals(np.linalg.solve(whole, held)).real.min(), 0))


def _busy(part: Part, pyramid: Pyramid, pose: Pose, outline: Samples, contrast: float) -> float:
    """How often edges as strong as the part's lie a little beside it, where they can only be chance."""
    normals = pose.directions(outline.normals)
    reach = max(1.4, 0.6 * part.leeway(pose.size)[1])
    aside = np.resize((-1, 1), len(outline)) * max(5, 0.03 * pose.size)
    points = pose.points(outline.points) + aside * normals
    blank = np.abs(part.depths.at(pose.to_model(points))) * pose.size > reach + 1.6
    beside = read_edges(
        pyramid.pixels(), points, normals, reach=reach, smoothing=1, faintest=faintest_edge(pyramid), most_slant=1.5
    )
    return float(np.minimum(np.abs(beside.contrasts) / (contrast + 1e-9), 1) @ blank / (blank.sum() + 1))
