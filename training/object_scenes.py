"""The object network's examples: pictures in which things touch, hide each other and leave the frame."""

from collections import deque
from dataclasses import dataclass

import cv2
import numpy as np
from figure_examples import photographed
from figure_scenes import Composer, Scene, between, blend, form, lit, noise, stamp
from numpy.random import Generator

LEAST_SHOWN = 0.3
"""Of an object. One that is more hidden is neither asked for nor counted as wrong."""
PROTOTYPE_SIDE = 128


@dataclass(frozen=True)
class Thing:
    hull: np.ndarray
    """(n, 2): of the whole object, also where others hide it."""
    shown: np.ndarray
    """uint8, of the picture's size: 255 where it shows."""
    certain: bool
    """It must be found. Otherwise it may be."""


@dataclass(frozen=True)
class Picture:
    rgb: np.ndarray
    things: list[Thing]


def hull_of(mask: np.ndarray) -> np.ndarray | None:
    rings = cv2.findContours(mask // 128, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return cv2.convexHull(np.concatenate(rings))[:, 0] + 0.5 if rings else None


class Pictures:
    def __init__(self, photographs: list[Scene], rng: Generator) -> None:
        self.composer, self.rng = Composer(photographs, rng), rng
        self.prototypes: deque[np.ndarray] = deque(maxlen=300)

    def draw(self, side: int) -> Picture:
        """Small pictures stand for the coarsest level of a pyramid, which one object may fill."""
        rng = self.rng
        kinds = (self.photograph, self._pile, self._grains)
        picture = kinds[rng.choice(3, p=(0.3, 0.42, 0.28) if side > 160 else (0.65, 0.27, 0.08))](side)
        pixels = int(side / between(1.2, 3, rng)) if side > 160 and rng.random() < 0.35 else side
        return Picture(photographed(picture.rgb, pixels, rng), picture.things)

    def photograph(self, side: int) -> Picture:
        rng, scene = self.rng, self.composer.photograph()
        chosen = rng.choice(len(scene.masks), p=(odds := scene.chances**1.5) / odds.sum())
        hull, (height, width) = scene.hulls[chosen], scene.rgb.shape[:2]
        zoom = between(30, 110, rng) / max(np.ptp(hull, axis=0).max(), 1)
        zoom = np.clip(zoom, side / min(height, width), 2) * np.exp(rng.uniform(0, 0.2, 2))
        room = np.array([width, height]) - side / zoom
        corner = np.clip(hull.mean(axis=0) - side / zoom * rng.uniform(0.25, 0.75, 2), 0, room).astype(int)
        cut = np.s_[corner[1] : corner[1] + int(side / zoom[1]), corner[0] : corner[0] + int(side / zoom[0])]
        flip, turns = rng.choice([1, -1]), rng.choice(4, p=(0.79, 0.07, 0.07, 0.07))

        def seen(layer: np.ndarray) -> np.ndarray:
            resized = cv2.resize(layer[cut], (side, side), interpolation=cv2.INTER_AREA)
            return np.ascontiguousarray(np.rot90(resized[:, ::flip], turns))

        things = []
        for mask, whole in zip(scene.masks, scene.whole, strict=True):
            if (hull := hull_of(shown := seen(mask))) is not None:
                sides_touched = sum(rim.any() for rim in (mask[2], mask[-3], mask[:, 2], mask[:, -3]))
                enough = shown.sum(dtype=float) > 0.4 * zoom.prod() * mask.sum(dtype=float)
                things.append(Thing(hull, shown, bool(whole and enough and sides_touched < 2)))
        return Picture(seen(scene.rgb), things)

    def lone(self, side: int) -> Picture:
        """One made thing on a plain ground."""
        rgb = self.composer.surface(side, 1)
        thing = self.composer.invented(PROTOTYPE_SIDE, list(cv2.mean(rgb)[:3]))
        return self._pasted(rgb, [thing], 105, spacing=1, shade=0.2, blur=0.5, opacity=1)

    def _prototype(self, ground: list[float]) -> np.ndarray:
        """Making one costs as much as a whole picture, so each is used a few times."""
        rng, composer, side = self.rng, self.composer, PROTOTYPE_SIDE
        if len(self.prototypes) < 20 or rng.random() < 0.3:
            kind = rng.random()
            make = composer.invented if kind < 0.55 else composer.sign if kind < 0.62 else None
            self.prototypes.append(make(side, ground) if make else composer.cut_out(side))
        return self.prototypes[rng.integers(len(self.prototypes))]

    def _pile(self, side: int) -> Picture:
        rng, rgb = self.rng, self.composer.surface(side, 0.4)
        kinds = [self._prototype(list(cv2.mean(rgb)[:3])) for _ in range(rng.choice([1, 1, 2, 4, 8]))]
        size = between(24, 105, rng)
        count = int(np.clip(between(0.25, 1.8, rng) * (side / size) ** 2, 1, 28))
        layers = [kinds[rng.integers(len(kinds))] for _ in range(count)]
        shade = max(rng.uniform(-0.3, 0.6), 0)
        return self._pasted(rgb, layers, size, spacing=rng.uniform(0.25, 1), shade=shade, blur=0.5, opacity=1)

    def _grains(self, side: int) -> Picture:
        """Plain, like objects, as cells, crystals and pills are."""
        rng, rgb, fill = self.rng, self.composer.surface(side, 0.9), self.composer.surface(PROTOTYPE_SIDE, 0.9)
        if glowing := rng.random() < 0.3:
            rgb, fill = rgb // int(rng.integers(5, 20)), np.maximum(fill, 60)
        while np.abs(np.subtract(cv2.mean(fill), cv2.mean(rgb))).max() < 25:
            fill = self.composer.surface(PROTOTYPE_SIDE, 0.9)
        corners, size = 0 if glowing else rng.choice([0, 0, 0, 0, 3, 4, 4, 6]), between(18, 90, rng)
        slimness, grain = 1 / between(1, 4, rng) if rng.random() < 0.25 else 1, rng.uniform(0, 0.25)
        rim, rim_width, hollow = rng.normal(-0.15, 0.45), int(rng.integers(5, 50)), rng.choice([0] * 9 + [0.5])
        lumpiness, layers = rng.uniform(0, 0.06), []
        for _ in range(4):
            outline = form(56 * np.array([1, slimness * np.exp(-abs(rng.normal(0, 0.2)))]), rng, corners)
            waves = np.linspace(0, 2 * np.pi, len(outline), endpoint=False)[:, None] * (2, 3, 4, 5)
            outline *= 1 + np.sin(waves + rng.uniform(0, 7, 4)) @ rng.normal(0, lumpiness, (4, 1))
            stamp(mask := np.zeros(fill.shape[:2], np.uint8), outline + PROTOTYPE_SIDE / 2)
            stamp(mask, hollow * outline + PROTOTYPE_SIDE / 2, 0 if hollow else 255)
            gain = 2 * rim * (1 - cv2.blur(mask / 255, (rim_width, rim_width))) + rng.normal(1, 0.15)
            gain += grain * noise(mask.shape, rng.uniform(3, 16), rng)
            layers.append(np.dstack([lit(fill, gain.astype(np.float32)), mask]))
        count = int(np.clip(between(0.15, 1.3, rng) * (side / size) ** 2, 1, 45))
        return self._pasted(
            rgb,
            [layers[i] for i in rng.integers(4, size=count)],
            size,
            spacing=rng.uniform(0.55, 1) * slimness**0.5 * (0.8 if corners else 1),
            shade=0,
            blur=between(0.5, size / (12 if glowing else 22), rng),
            opacity=rng.choice([1, 1, rng.uniform(0.55, 1)]),
        )

    def _pasted(
        self,
        rgb: np.ndarray,
        layers: list[np.ndarray],
        size: float,
        *,
        spacing: float,
        shade: float,
        blur: float,
        opacity: float,
    ) -> Picture:
        """`spacing` is the least distance between centres, in sizes."""
        rng, side, room = self.rng, len(rgb), PROTOTYPE_SIDE + 32
        rgb = cv2.copyMakeBorder(rgb, *[room] * 4, cv2.BORDER_REPLICATE)
        inside, owners, placed = np.s_[room:-room, room:-room], np.zeros(rgb.shape[:2], np.uint8), []
        aligned, angle, light = rng.random() < 0.35, rng.choice([0, rng.uniform(0, 360)]), rng.normal(0, 0.04 * size, 2)
        centres = self._centres(len(layers), side, spacing * size)
        for number, (layer, centre) in enumerate(zip(layers, centres, strict=False), 1):
            length = min(size * np.exp(rng.normal(0, 0.14)), 120)
            if length < 60:
                layer = cv2.resize(layer, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
            reach, middle = int(0.8 * length) + 6, len(layer) / 2
            turn = angle + rng.normal(0, 7) if aligned else rng.uniform(0, 360)
            matrix = cv2.getRotationMatrix2D((middle, middle), turn, length / (1.8 * middle))
            matrix[:, 2] += reach - middle
            patch = cv2.warpAffine(layer, matrix, (2 * reach, 2 * reach), borderMode=cv2.BORDER_REPLICATE)
            mask = cv2.warpAffine(layer[..., 3], matrix, (2 * reach, 2 * reach))
            x, y = (centre + room - reach).astype(int)
            near, alpha = (
                np.s_[y : y + 2 * reach, x : x + 2 * reach],
                cv2.GaussianBlur(mask / np.float32(255), (0, 0), blur),
            )
            if shade:
                shadow = cv2.warpAffine(alpha, np.column_stack([np.eye(2), light]), mask.shape)
                rgb[near] = lit(rgb[near], 1 - np.float32(shade) * cv2.blur(shadow, (5, 5)))
            rgb[near] = blend(rgb[near], patch[..., :3].copy(), np.float32(opacity) * alpha)
            owners[near][mask > 127] = number
            placed.append((cv2.warpAffine(mask, np.float32([[1, 0, x - room], [0, 1, y - room]]), (side, side)), mask))
        things = []
        for number, (framed, whole) in enumerate(placed, 1):
            if (hull := hull_of(framed)) is not None:
                shown = cv2.compare(owners[inside], number, cv2.CMP_EQ)
                things.append(Thing(hull, shown, cv2.countNonZero(shown) > LEAST_SHOWN * (whole > 127).sum()))
        return Picture(rgb[inside].copy(), things)

    def _centres(self, count: int, side: int, distance: float) -> np.ndarray:
        """Scattered, or grown as clusters in which each lies against an earlier one."""
        rng, clinging = self.rng, self.rng.choice([0, 0.6, 0.95])
        centres = rng.uniform(0.2 * side, 0.8 * side, (1, 2))
        for _ in range(12 * count):
            centre, way = rng.uniform(0, side, 2), rng.uniform(0, 7)
            if rng.random() < clinging:
                centre = centres[rng.integers(len(centres))] + 1.02 * distance * np.array([np.cos(way), np.sin(way)])
            is_free = centre.min() > 0 and centre.max() < side and np.hypot(*(centres - centre).T).min() >= distance
            if is_free and len(centres) < count:
                centres = np.vstack([centres, centre])
        return rng.permutation(centres)
