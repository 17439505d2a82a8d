"""Figure and ground: the pixels of a window that belong to its object, and their outline."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from shapestudio.features.contours import Contours
from shapestudio.features.frames import Frame, object_size
from shapestudio.geometry import strokes as curves
from shapestudio.geometry.boxes import Box
from shapestudio.geometry.outline import Outline
from shapestudio.geometry.rings import join_rings
from shapestudio.networks.features import FeatureMaps
from shapestudio.networks.figure_finder import Prompts
from shapestudio.networks.first_figure import FirstEncoding, box_mask

BOX_SLACK = 0.02
"""A figure may reach this share of its size beyond its box."""
SPECK = 0.012
"""A piece or a hole under this share of the figure's area is dropped."""
CUT_OFF = -4.0
"""The highest logit outside the box."""
SIMPLIFICATION = 0.25
"""Working pixels."""


@dataclass(frozen=True, eq=False)
class Figure:
    frame: Frame
    logits: np.ndarray
    """Over the frame's working pixels; positive on the object."""
    cut: np.ndarray
    """Where the box or the image ends, although the object may go on."""

    @classmethod
    def within(cls, frame: Frame, logits: np.ndarray, box: Box) -> "Figure":
        """What the logits show inside a box of the image."""
        outer = Box.around(frame.to_working(box.grown(BOX_SLACK * object_size(box)).corners))
        allowed = box_mask(outer, logits.shape) > 0
        allowed[[0, -1]] = allowed[:, [0, -1]] = False
        return cls(frame, np.where(allowed, logits, np.minimum(logits, CUT_OFF)), ~allowed & (logits > 0))

    def resampled(self, frame: Frame, shape: tuple[int, ...], to_image: Callable[[np.ndarray], np.ndarray]) -> "Figure":
        """On the pixels of another frame, which an affine map takes to this figure's image."""
        origin, across, down = self.frame.to_working(to_image(np.array([[0.5, 0.5], [1.5, 0.5], [0.5, 1.5]]))) - 0.5
        layers = cv2.warpAffine(
            np.dstack([self.logits, self.cut]).astype(np.float32),
            np.column_stack([across - origin, down - origin, origin]),
            shape[1::-1],
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderValue=(CUT_OFF, 0),
        )
        return Figure(frame, layers[..., 0].copy(), layers[..., 1] > 0.25)

    @property
    def mask(self) -> np.ndarray:
        return (self.logits > 0).astype(np.uint8)

    def outline(self, speck: float = SPECK) -> Outline:
        rings = self.rings(speck)
        return Outline(tuple(map(self._simplified, self.strokes(rings))), self._joined(rings))

    def polygons(self) -> tuple[np.ndarray, ...]:
        return self._joined(self.rings())

    def rings(self, speck: float = SPECK) -> list[tuple[np.ndarray, list[np.ndarray]]]:
        """Each piece's closed stroke and those of its holes, the largest piece first, in image pixels."""
        contours, tree = cv2.findContours(self.mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
        areas = np.array([cv2.contourArea(one) for one in contours])
        kept = [i for i in np.argsort(-areas) if areas[i] > max(speck * areas.max(), 4)]
        strokes = {i: self.frame.to_image(self._level_line(contours[i][:, 0])) for i in kept}
        return [(strokes[i], [strokes[j] for j in kept if tree[0, j, 3] == i]) for i in kept if tree[0, i, 3] < 0]

    def strokes(self, rings: list[tuple[np.ndarray, list[np.ndarray]]]) -> list[np.ndarray]:
        """The rings, less the stretches that follow a cut and not the object."""
        near_cut = cv2.dilate(self.cut.astype(np.uint8), np.ones((3, 3), np.uint8))
        strokes = []
        for ring in (one for outer, holes in rings for one in (outer, *holes)):
            x, y = np.clip(self.frame.to_working(ring), 0, np.array(near_cut.shape[::-1]) - 1).astype(int).T
            strokes += curves.runs(ring, near_cut[y, x] == 0, shortest=4)
        return strokes

    def _joined(self, rings: list[tuple[np.ndarray, list[np.ndarray]]]) -> tuple[np.ndarray, ...]:
        return tuple(join_rings([self._simplified(ring)[:-1] for ring in (outer, *holes)]) for outer, holes in rings)

    def _simplified(self, stroke: np.ndarray) -> np.ndarray:
        return curves.simplify(stroke, SIMPLIFICATION * self.frame.pixel)

    def _level_line(self, pixels: np.ndarray) -> np.ndarray:
        """From the figure's outermost pixels to where the logit passes zero."""
        (x, y), (height, width) = pixels.T, self.logits.shape
        slope = np.column_stack(
            [
                self.logits[y, np.minimum(x + 1, width - 1)] - self.logits[y, np.maximum(x - 1, 0)],
                self.logits[np.minimum(y + 1, height - 1), x] - self.logits[np.maximum(y - 1, 0), x],
            ]
        )
        reach = np.minimum(2 * self.logits[y, x] / (np.linalg.norm(slope, axis=1) + 1e-6), 0.8)
        points = pixels + 0.5 - reach[:, None] * curves.unit(slope)
        return curves.smooth(np.vstack([points, points[:1]]), 2)


def find_figure(contours: Contours, box: Box, silhouette: np.ndarray | None = None) -> Figure:
    """By the first figure network, from an analysis that is at hand. `silhouette` lies on its working pixels."""
    frame, maps = contours.frame, FeatureMaps(contours.boundaries, contours.texture, contours.appearance)
    prompts = Prompts(Box.around(frame.to_working(box.corners)), silhouette=silhouette)
    return Figure.within(frame, FirstEncoding(contours.rgb, maps).answer(prompts).logits[0], box)
