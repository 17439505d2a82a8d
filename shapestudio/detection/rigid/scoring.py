"""How sure it is that a fitted outline lies on a part."""

import math
from dataclasses import dataclass, replace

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
        "screened": 8.0,
        "size of others": 2.0,
        "busy ground": -10.0,
        "edges run on": -6.0,
        "small": -4.5,
        "off the image": -6.0,
        "unlike the example": -3.5,
        "faults": -1.0,
    },
    bias=-10.4,
)
"""Logits for each unit of a term. They were set by hand on rendered parts, since a drawing has no examples."""
_MOST_FOR_FAULTS, _GRAVE = 0.9, 0.02
"""The most of the logit that faults take away, and the deviation, as a share of the size, that takes half as much."""
_LARGE = 4
"""Working sizes. Beyond this the leeway grows with the part, so chance matches become no rarer."""
_BEYOND = (14, 18, 22, 26)
"""Pixels past the end of a straight side, at which to test whether its edge runs on. They grow for a large part."""
_SURE, WHOLE = 0.7, 0.85
"""Shares of the outline that lie on edges: from the first a part vouches for its size, from the second it is whole."""
_SAME_SIZE = 0.015
"""Parts in a pile lie at different heights, so their sizes differ by about this share."""


@dataclass(frozen=True, eq=False)
class Explained:
    """For each point of an outline."""

    taken: np.ndarray
    """It lies on another part's outline, so an edge there says nothing."""
    covered: np.ndarray
    """Another part, or the image's border, is a reason why it may not show."""


@dataclass(frozen=True, eq=False)
class Scene:
    """The parts that are believed so far."""

    part: Part
    size: tuple[int, int]
    poses: tuple[Pose, ...] = ()
    sure_sizes: tuple[float, ...] = ()
    """Of those that show most of their outline. Doubtful ones must not vouch for each other."""

    def with_part(self, pose: Pose, terms: dict[str, float]) -> "Scene":
        sure = (pose.size,) if terms["on edges"] >= _SURE else ()
        return replace(self, poses=(*self.poses, pose), sure_sizes=self.sure_sizes + sure)

    def without(self, pose: Pose) -> "Scene":
        poses, sizes = (one for one in self.poses if one is not pose), (x for x in self.sure_sizes if x != pose.size)
        return replace(self, poses=tuple(poses), sure_sizes=tuple(sizes))

    def around(self, centre: complex, radius: float) -> list[Pose]:
        return [one for one in self.poses if abs(one.centre - centre) < one.size / 2 + radius]

    def explains(self, pose: Pose, outline: Samples) -> Explained:
        points = pose.points(outline.points)
        taken, covered = np.zeros(len(points), bool), off_image(points, self.size)
        for other in self.around(pose.centre, pose.size / 2):
            both = np.stack([points, points - 2.5 * pose.directions(outline.normals)])
            depths, behind = self.part.depths.at(other.to_model(both)) * other.size
            on = np.abs(depths) < self.margin(other)
            taken |= on
            # Where two parts touch, each from its own side, the edge between them may not show.
            covered |= np.where(on, behind < depths - 1.5, depths > 0)
        return Explained(taken, covered)

    def margin(self, pose: Pose) -> float:
        """Pixels within which an edge is this part's."""
        return max(1.5, self.part.leeway(pose.size)[1])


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
    # An edge may run on into a whole part's face, as the rim of a handle does.
    lacking = float(np.clip((WHOLE - near.mean()) / 0.12, 0, 1))
    contrast = float(near @ np.abs(readings.contrasts) / (near.sum() + 1e-9))
    return {
        "on edges": float(exact.mean()),
        "one contrast": float(
            np.abs(np.bincount(outline.strokes, near * np.sign(readings.contrasts))).sum() / len(near)
        ),
        "pose held": _pose_held(outline, near, knows_size),
        "covered": float((explained.covered * (1 - near)).mean()),
        "screened": 0.0,
        "size of others": float(
            np.exp(-((np.log(np.divide(scene.sure_sizes, pose.size)) / _SAME_SIZE) ** 2)).max(initial=0)
        ),
        "busy ground": _busy(part, pyramid, pose, outline[::2], contrast),
        "edges run on": lacking
        and lacking * _running_on(part, pyramid, pose, outline, readings.contrasts * (exact > 0.5)),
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


def _running_on(part: Part, pyramid: Pyramid, pose: Pose, outline: Samples, contrasts: np.ndarray) -> float:
    """1 if two edges go straight on where the drawing turns away: then they are those of something larger.

    `contrasts` are 0 where the outline has no edge.
    """
    turns, lasts, ways = np.abs(np.angle(outline.normals / np.roll(outline.normals, 1))), [], []
    straight = (contrasts != 0) & (np.maximum(turns, np.roll(turns, -1)) < 0.02)
    for way in (1, -1):
        ends = straight & np.roll(straight, way) & ~np.roll(straight, -way) & ~np.roll(straight, -2 * way)
        lasts += np.flatnonzero(ends).tolist()
        ways += [way] * int(ends.sum())
    if not lasts:
        return 0.0
    own, steps = outline[np.array(lasts)], np.outer(ways, _BEYOND) * max(pose.size / 160, 1) / pose.size
    ahead, normals = own.points[:, None] + 1j * own.normals[:, None] * steps, pose.directions(own.normals)
    beside = np.repeat(contrasts[lasts], len(_BEYOND))
    readings = read_edges(
        pyramid.pixels(),
        pose.points(ahead).ravel(),
        np.repeat(normals, len(_BEYOND)),
        reach=1,
        smoothing=1,
        faintest=0.5 * np.abs(beside),
        signs=np.sign(beside),
        most_slant=0.2,
    )
    runs_on = (np.abs(readings.offsets) < 1).reshape(ahead.shape) & (np.abs(part.depths.at(ahead)) * pose.size > 2.5)
    return min(int((runs_on.sum(axis=1) >= 2).sum()), 2) / 2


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
