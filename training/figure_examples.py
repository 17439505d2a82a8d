"""The figure network's examples: a view of one object, prompts as a user or a class gives them, and the true mask."""

from collections import deque
from dataclasses import dataclass, replace

import cv2
import numpy as np
from figure_scenes import Composer, Scene, bent, between, lit, noise, pick
from numpy.random import Generator

from shapestudio.geometry.boxes import Box
from shapestudio.networks.figure_finder import Prompts
from shapestudio.networks.figure_view import BEYOND, SMALL_SIDE, FigureView

SHARES = {"photograph": 0.52, "things": 0.3, "signs": 0.07, "crowd": 0.11}
SMALL_SHARES = SHARES | {"photograph": 0.38, "things": 0.2, "crowd": 0.35}
"""Of the scenes for small views: tiny objects mostly come in crowds."""
USES_OF_A_SCENE = 5
"""Composing a scene costs as much as learning from it, so each gives this many examples."""


@dataclass(frozen=True)
class Example:
    rgb: np.ndarray
    mask: np.ndarray
    """float32: the share of each pixel that the object covers."""
    prompts: Prompts

    @property
    def planes(self) -> np.ndarray:
        return FigureView(Box(0, 0, *self.mask.shape), len(self.mask)).planes(self.prompts)


def click_in(region: np.ndarray, rng: Generator) -> tuple[float, float, float]:
    """x, y and depth: at the deepest point, or anywhere well inside, as people click."""
    depth = cv2.distanceTransform(np.pad(region, 1).astype(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    choices = np.flatnonzero(depth >= depth.max() * rng.choice([1, rng.uniform(0.3, 1)]))
    y, x = divmod(rng.choice(choices), depth.shape[1])
    return x + 0.5, y + 0.5, depth.max()


def corrected(example: Example, answer: np.ndarray, rng: Generator) -> Example:
    """With one more click, in the worst error of the network's answer, which mostly becomes the silhouette."""
    ours, true = answer > 0, example.mask > 0.5
    clicks = [click_in(ours & ~true, rng), click_in(true & ~ours, rng)]
    adds = int(clicks[1][2] * between(0.8, 1.25, rng) > clicks[0][2])
    if clicks[adds][2] == 0:
        return example
    prompts = replace(
        example.prompts,
        clicks=np.vstack([example.prompts.clicks, [*clicks[adds][:2], adds]]),
        silhouette=ours.astype(np.float32) if rng.random() < 0.85 else None,
    )
    return replace(example, prompts=prompts)


def rough_silhouette(mask: np.ndarray, rng: Generator) -> np.ndarray:
    """As a matched shape gives it, or at worst the mean shape of a class that has none."""
    small = cv2.resize(mask, (48, 48), interpolation=cv2.INTER_AREA)
    error = between(0.3, 4, rng)
    rough = cv2.GaussianBlur(small, (0, 0), 0.3 + error * rng.random())
    rough += 0.12 * error * rng.random() * noise(small.shape, 6, rng) * (cv2.blur(small, (13, 13)) > 0.1)
    rough = bent((rough > 0.5).astype(np.float32), error, rng.uniform(3, 8), rng)
    return cv2.resize(cv2.GaussianBlur(rough, (0, 0), rng.uniform(0.4, 1.6)), mask.shape)


def photographed(rgb: np.ndarray, pixels: int, rng: Generator) -> np.ndarray:
    """As another camera would show it, with only so many pixels across the view."""
    side = len(rgb)
    rgb = cv2.resize(rgb, (pixels, pixels), interpolation=cv2.INTER_AREA)
    if rng.random() < 0.3:
        rgb = lit(rgb, np.exp(0.25 * noise(rgb.shape, 3, rng)))
    saturation = 0.0 if rng.random() < 0.17 else rng.uniform(0.5, 1.4)
    mixing = (saturation * np.eye(3) + (1 - saturation) / 3) * np.exp(rng.normal(0, 0.07 * (saturation > 0), 3))
    mixing = mixing[rng.permutation(3)] if rng.random() < 0.25 else mixing
    contrast = rng.uniform(0.6, 1.3) if rng.random() < 0.88 else between(0.15, 0.6, rng)
    rgb = cv2.transform(rgb, np.column_stack([mixing * contrast, np.full(3, (1 - contrast) * rng.uniform(0, 220))]))
    if rng.random() < 0.15:
        rgb = cv2.GaussianBlur(rgb, (0, 0), rng.uniform(0.5, 1.2))
    if rng.random() < (0.7 if pixels < side else 0.25):
        grain = np.float32(between(1, 10, rng) * contrast) * rng.standard_normal(rgb.shape[:2], np.float32)
        rgb = cv2.add(rgb, cv2.cvtColor(grain, cv2.COLOR_GRAY2RGB), dtype=cv2.CV_8U)
    if rng.random() < 0.2:
        _, jpeg = cv2.imencode(".jpg", rgb, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(40, 90))])
        rgb = cv2.imdecode(jpeg, cv2.IMREAD_COLOR)
    return cv2.resize(rgb, (side, side), interpolation=cv2.INTER_CUBIC)


class Examples:
    def __init__(self, photographs: list[Scene], rng: Generator) -> None:
        self.composer, self.rng = Composer(photographs, rng), rng
        self.recent: dict[str, deque[Scene]] = {kind: deque(maxlen=100) for kind in SHARES}

    def draw(self, side: int) -> Example:
        shares = SMALL_SHARES if side == SMALL_SIDE else SHARES
        while True:
            kind = self.rng.choice(list(shares), p=list(shares.values()))
            tiny = 0.9 if side == SMALL_SIDE else 0.65 if kind == "crowd" else 0.12
            scene = self._scene(kind)
            if scene.masks and (example := self._example(scene, side, tiny)):
                return example

    def _scene(self, kind: str) -> Scene:
        if kind == "photograph":
            return self.composer.photograph()
        recent = self.recent[kind]
        if len(recent) < 20 or self.rng.random() < 1 / USES_OF_A_SCENE:
            recent.append(getattr(self.composer, kind)())
        return recent[self.rng.integers(len(recent))]

    def _example(self, scene: Scene, side: int, tiny: float) -> Example | None:
        rng = self.rng
        index = pick(scene.chances, rng)
        true, boxed = scene.masks[index], not scene.whole[index] or rng.random() < 0.82
        hull = scene.hulls[index]
        is_cut = hull.min() < 3 or (hull.max(axis=0) > np.array(true.shape[::-1]) - 4).any()
        angle = rng.uniform(0, 360) if rng.random() < 0.2 else rng.normal(0, 10)
        turn = cv2.getRotationMatrix2D((0, 0), 90 * round(angle / 90) if is_cut else angle, 1)[:, :2]
        turn[0] *= rng.choice([-1, 1]) * between(0.8, 1.25, rng)
        tight = Box.around(hull @ turn.T).grown(0.5)
        if min(tight.width, tight.height) < 6:
            return None

        box = self._drawn(tight)
        region = FigureView.around(box, side).region
        if not boxed and rng.random() < 0.75:
            reach = max(box.width, box.height) * between(0.9, 5, rng)
            region = Box.centred(*(box.centre + rng.normal(0, 0.13, 2) * reach), reach, reach)
        elif rng.random() < 0.3:
            region = Box(*(region + rng.normal(0, 0.04, 4) * np.tile([region.width, region.height], 2)))
        view = FigureView(region, side)
        zoom = side / np.array([[region.width], [region.height]])
        matrix = zoom * np.column_stack([turn, -np.array(region[:2])]) - [0, 0, 0.5]

        def seen(box: Box) -> Box:
            return Box.around(side * view.shares(box.corners))

        pixels = int(between(14, 80, rng)) if rng.random() < tiny else side
        rgb = photographed(
            cv2.warpAffine(scene.rgb, matrix, (side, side), borderMode=cv2.BORDER_REPLICATE), pixels, rng
        )
        mask = cv2.warpAffine(true, matrix, (side, side)) / np.float32(255)
        if is_cut or (boxed and rng.random() < 0.15):
            # Close-ups end with their picture, which may be right beside the object.
            picture = Box.around((Box(0, 0, *true.shape[::-1]).corners - 0.5) @ turn.T)
            near = seen(picture if is_cut else Box(*(tight + rng.exponential(0.15 * tight.size, 4) * (-1, -1, 1, 1))))
            left, top, right, bottom = np.round(near.clipped(side, side)).astype(int)
            rgb[:top], rgb[bottom:], rgb[:, :left], rgb[:, right:] = (BEYOND,) * 4
        if (mask > 0.5).sum() < 30:
            return None

        clicks = [[*click_in(mask > 0.5, rng)[:2], 1]] if not boxed else []
        others = [one for one in scene.hulls if one is not hull] if scene.whole.all() and rng.random() < 0.6 else []
        prompts = Prompts(
            seen(box) if boxed else None,
            np.reshape(clicks, (-1, 3)),
            rough_silhouette(mask, rng) if boxed and rng.random() < 0.3 else None,
            tuple(seen(Box.around(one @ turn.T)) for one in others if rng.random() < 0.9),
        )
        return Example(rgb, mask, prompts)

    def _drawn(self, tight: Box) -> Box:
        """Most boxes are exact, as those of masks are. People draw theirs a little loose, detectors anyhow."""
        mean, deviation = [(0, 0.006), (0.02, 0.025), (0.03, 0.06)][pick(np.array([0.6, 0.27, 0.13]), self.rng)]
        slack = self.rng.normal(mean, deviation, 4) * (-1, -1, 1, 1) * np.tile([tight.width, tight.height], 2)
        return Box(*(tight + slack))
