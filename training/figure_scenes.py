"""Pictures with the masks of their objects: photographs that the teacher labelled, and composed ones."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

SIDE = 288
LETTERS = list("ABCDEFGHKLMNOPRSTUWXYZaeghkmnorst0123456789")


@dataclass(frozen=True)
class Scene:
    rgb: np.ndarray
    masks: list[np.ndarray]
    """uint8, 255 on the object."""
    chances: np.ndarray
    """How often each object is to be shown."""
    whole: np.ndarray
    """Which objects are no part of another."""

    @cached_property
    def hulls(self) -> list[np.ndarray]:
        """The corners (n, 2) of each object's convex hull, as pixel indices."""
        rings = (cv2.findContours(mask // 128, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0] for mask in self.masks)
        return [cv2.convexHull(np.concatenate(some))[:, 0] for some in rings]


def read_photographs(folder: Path) -> list[Scene]:
    """As figure_teacher.py wrote them. Large, whole objects that stand free and that a person outlined count most."""
    scenes = []
    for path in sorted(folder.glob("*.npz")):
        rgb, masks, agreed = np.load(path).values()
        if len(masks):
            areas = masks.sum(axis=(1, 2))
            border = (masks[:, [2, -3]].sum(axis=(1, 2)) + masks[:, :, [2, -3]].sum(axis=(1, 2))) / np.sqrt(areas)
            band = masks[:, :, 2].any(axis=1) & masks[:, :, -3].any(axis=1)
            coarse = masks[:, ::4, ::4].reshape(len(masks), -1).astype(np.float32)
            shared = coarse @ coarse.T
            whole = ~((shared > 0.8 * shared.diagonal()[:, None]) & (areas > areas[:, None]) & ~band).any(axis=1)
            chances = (
                np.minimum(areas, 20000) ** 0.7 * (1 + agreed) * (1 + 2 * whole) * np.exp(-1.2 * border - 3 * band)
            )
            scenes.append(Scene(rgb, [without_false_holes(rgb, one) for one in masks * np.uint8(255)], chances, whole))
    return scenes


def without_false_holes(rgb: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """People and the teacher leave out eyes, windows and print. A true hole has the colours of the surroundings."""
    rings, tree = cv2.findContours(mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    holes = [ring for ring, links in zip(rings, tree[0], strict=True) if links[3] >= 0]
    if not holes:
        return mask
    solid = cv2.drawContours(mask.copy(), holes, -1, 255, cv2.FILLED)
    around = cv2.dilate(solid, np.ones((25, 25), np.uint8)) - solid
    inside, outside = (cv2.calcHist([rgb], [0, 1, 2], one, [8] * 3, [0, 256] * 3) for one in (mask, around))
    groundlike = outside / max(outside.sum(), 1) > inside / inside.sum() + 1e-3
    for hole in holes:
        pixels = cv2.drawContours(np.zeros_like(mask), [hole], 0, 255, cv2.FILLED) > mask
        if groundlike[*(rgb[pixels] // 32).T].mean() < 0.5:
            mask[pixels] = 255
    return mask


def pick(chances: np.ndarray, rng: Generator) -> int:
    return int(rng.choice(len(chances), p=chances / chances.sum()))


def between(low: float, high: float, rng: Generator) -> float:
    """As likely to be doubled as halved."""
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def noise(shape: tuple[int, ...], cells: float, rng: Generator) -> np.ndarray:
    coarse = rng.standard_normal((int(cells), int(cells)), np.float32)
    return cv2.resize(coarse, shape[1::-1], interpolation=cv2.INTER_CUBIC)


def bent(layer: np.ndarray, amount: float, cells: float, rng: Generator) -> np.ndarray:
    rows, columns = np.indices(layer.shape[:2], np.float32)
    x, y = (axis + np.float32(amount) * noise(layer.shape, cells, rng) for axis in (columns, rows))
    return cv2.remap(layer, x, y, cv2.INTER_LINEAR)


def blend(rgb: np.ndarray, over: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    return cv2.blendLinear(over, rgb, alpha, 1 - alpha)


def lit(rgb: np.ndarray, gain: np.ndarray) -> np.ndarray:
    return cv2.multiply(rgb, cv2.cvtColor(gain, cv2.COLOR_GRAY2RGB), dtype=cv2.CV_8U)


def colour(rng: Generator) -> list[float]:
    tint = rng.random() ** 1.5
    return (rng.uniform(0, 255, 3) * tint + (1 - tint) * 255 * rng.beta(0.7, 0.7)).tolist()


def stamp(mask: np.ndarray, corners: np.ndarray, value: int = 255) -> None:
    cv2.fillPoly(mask, [np.round(corners * 16).astype(np.int32)], value, cv2.LINE_AA, 4)


def turned(points: np.ndarray, angle: float) -> np.ndarray:
    return points @ np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])


def form(radii: np.ndarray, rng: Generator, corners: int | None = None) -> np.ndarray:
    """About the origin: a regular polygon, or with 0 corners something between an ellipse and a rectangle."""
    corners = rng.choice([0, 0, 0, 0, 3, 4, 4, 6, 8]) if corners is None else corners
    angles = (np.arange(corners or 48) + 0.5) * 2 * np.pi / (corners or 48)
    points = np.column_stack([np.sin(angles), np.cos(angles)])
    power = 1 if corners or rng.random() < 0.5 else rng.uniform(0.2, 1)
    return np.sign(points) * np.abs(points) ** power * radii


def limb(start: np.ndarray, angle: float, length: float, width: float, rng: Generator) -> np.ndarray:
    """A leg, a tail or a fin: it may bend, and taper or flare."""
    along = np.linspace(0, 1, 12)
    angles = angle + rng.normal(0, 0.9) * along ** rng.uniform(1, 3) * (rng.random() < 0.7)
    heading = np.column_stack([np.cos(angles), np.sin(angles)])
    spine = start + np.cumsum(heading, axis=0) * length / 12
    half = np.interp(along, [0, 0.6, 1], width * np.exp(rng.normal([0, -0.3, -0.3], [0.2, 0.3, 0.7])) / 2)
    sideways = heading[:, ::-1] * (1, -1) * np.maximum(half, 0.004)[:, None]
    return np.vstack([spine + sideways, (spine - sideways)[::-1]])


class Composer:
    """Makes scenes of what photographs seldom show, with exact masks."""

    def __init__(self, photographs: list[Scene], rng: Generator) -> None:
        self.photographs, self.rng = photographs, rng
        self.chances = np.array([scene.chances.sum() for scene in photographs]) ** 0.5

    def photograph(self) -> Scene:
        return self.photographs[pick(self.chances, self.rng)]

    def surface(self, side: int, plain: float) -> np.ndarray:
        """A piece of a photograph, or with probability `plain` a colour that shows only a trace of one."""
        rng, rgb = self.rng, self.photographs[self.rng.integers(len(self.photographs))].rgb
        extent = int(min(side * between(0.4, 1.6, rng), 320))
        top, left = rng.integers(rgb.shape[0] - extent), rng.integers(rgb.shape[1] - extent)
        piece = cv2.resize(rgb[top : top + extent, left : left + extent], (side, side))
        if rng.random() < plain:
            trace = 0.4 * rng.random() ** 2
            offset = np.array(colour(rng)) - trace * piece[::8, ::8].mean()
            return cv2.transform(piece, np.column_stack([np.full((3, 3), trace / 3), offset]))
        return piece

    def letter(self, rgb: np.ndarray, ink: list[float], centre: np.ndarray, width: float) -> None:
        rng = self.rng
        text, font = "".join(rng.choice(LETTERS, rng.integers(1, 6))), int(rng.integers(5))
        size = width / max(cv2.getTextSize(text, font, 1, 2)[0])
        weight = int(1 + size * rng.uniform(0.5, 4))
        extent = np.multiply(cv2.getTextSize(text, font, size, weight)[0], (-0.5, 0.4))
        cv2.putText(rgb, text, (centre + extent).astype(int).tolist(), font, size, ink, weight, cv2.LINE_AA)

    def printed(self, rgb: np.ndarray, ground: list[float]) -> np.ndarray:
        """With labels, bands and lettering, often in the background's colour: none of these is a hole."""
        rng, side = self.rng, len(rgb)
        for _ in range(rng.integers(1, 4)):
            centre = side * rng.normal(0.5, 0.09, 2)
            if rng.random() < 0.6:
                self.letter(rgb, ground if rng.random() < 0.5 else colour(rng), centre, side * rng.uniform(0.12, 0.5))
            else:
                patch = np.zeros((side, side), np.uint8)
                stamp(patch, centre + form(side * rng.uniform(0.03, [0.3, 0.13]), rng))
                rgb = blend(rgb, self.surface(side, 0.6), patch / np.float32(255))
        return rgb

    def sign(self, side: int, ground: list[float]) -> np.ndarray:
        """RGBA: a plate with a border and large lettering, either of which may have the background's colour."""
        rng, mask = self.rng, np.zeros((side, side), np.uint8)
        radii = 0.47 * side * np.array([1, rng.choice([1, 1, rng.uniform(0.45, 1)])])
        stamp(mask, (plate := form(radii, rng)) + side / 2)
        rgb, ink = self.surface(side, 1), ground if rng.random() < 0.75 else colour(rng)
        if rng.random() < 0.45:
            stamp(field := np.zeros_like(mask), plate * rng.uniform(0.7, 0.93) + side / 2)
            paint, ink = (ink, colour(rng)) if rng.random() < 0.6 else (colour(rng), ink)
            rgb = blend(rgb, np.full_like(rgb, paint), field / np.float32(255))
        lines, room = rng.choice([1, 1, 2, 3]), radii.min() * (0.6 if len(plate) < 5 else 1)
        for line in np.arange(lines) - (lines - 1) / 2:
            centre = side / 2 + np.array([0, 1.3 * room * line / lines])
            self.letter(rgb, ink, centre, room * rng.uniform(0.8, 1.5) / np.sqrt(lines))
        return np.dstack([rgb, mask])

    def parts(self, side: int) -> tuple[list[list[np.ndarray]], list[np.ndarray]]:
        """A made thing's polygons, grouped by material with the body last, and its holes. In a square of `side`."""
        rng, kind = self.rng, self.rng.choice(["tool", "plate", "vessel", "creature"], p=[0.35, 0.15, 0.2, 0.3])
        holes = []
        if kind == "tool":
            width, joint = between(0.018, 0.09, rng), np.array([rng.uniform(-0.25, 0.05), 0])
            spread = rng.choice([0, rng.uniform(0.08, 0.4)])
            grips = [limb(joint, way, 0.42 - joint[0], width * 1.4, rng) for way in {spread, -spread}]
            if rng.random() < 0.5:
                reach = (0.44 - joint[0]) / 2
                bar = form(np.array([reach, width * rng.uniform(0.4, 1)]), rng, 0) + np.array([reach - 0.02, 0])
                grips = [joint + turned(bar, way) for way in {spread, -spread}]
            metal = [form(np.array([0.24, width * rng.uniform(0.25, 0.8)]), rng, 4) * 1.3 - (0.18, 0)]
            for group, end, chance in (
                (metal, (-0.37, 0), 0.6),
                (grips, grips[0].mean(axis=0) + np.array([0.15, 0]), 0.25),
            ):
                if rng.random() < chance:
                    group.append((head := form(rng.uniform(0.035, [0.1, 0.14]), rng)) + end)
                    holes += [head * rng.uniform(0.4, 0.75) + end - (rng.choice([0, 0.04]), 0)] * (rng.random() < 0.5)
            groups = [metal, grips]
        elif kind == "plate":
            plate = form(0.44 * np.array([1, rng.choice([1, rng.uniform(0.35, 1)])]), rng)
            groups = [[plate], [plate * rng.uniform(0.7, 0.95)]][: rng.integers(1, 3)]
            holes += [plate * rng.uniform(0.3, 0.93)] * (rng.random() < 0.3)
            bore = form(np.full(2, rng.uniform(0.025, 0.07)), rng, 24)
            holes += [bore + 0.65 * one for one in plate[:: len(plate) // 4 + 1]] * (rng.random() < 0.25)
        elif kind == "vessel":
            heights = np.linspace(-1, 1, 24)
            radii = np.interp(
                heights, [-1, *np.sort(rng.uniform(-0.9, 0.5, 2)), 1], rng.uniform([0.03, 0.03, 0.12, 0.1], 0.25)
            )
            half = np.column_stack([radii, heights * (tall := rng.uniform(0.2, 0.45))])
            lid = form(np.array([radii[0], radii[0] * rng.uniform(0.1, 0.5)]), rng, 0) - (0, tall)
            ring = form(rng.uniform(0.1, [0.2, 0.19]), rng, 0)
            handle = np.vstack([ring, ring[:1], (inner := ring * rng.uniform(0.6, 0.85))[:1], inner[::-1]])
            groups = [[handle + np.array([radii[12], 0])]] * (rng.random() < 0.6)
            groups += [[lid], [np.vstack([half, half[::-1] * (-1, 1)])]]
        else:
            body = form(rng.uniform([0.14, 0.06], [0.3, 0.18]), rng, 0)
            roots = body[rng.integers(len(body), size=rng.integers(2, 8))]
            limbs = [
                limb(
                    0.7 * root,
                    np.arctan2(root[1], root[0]) + rng.normal(0, 0.4),
                    rng.uniform(0.12, 0.32),
                    between(0.015, 0.11, rng),
                    rng,
                )
                for root in roots
            ]
            groups = [limbs[:1], limbs[1:], [body, form(rng.uniform(0.05, 0.12, 2), rng, 0) + roots[-1]]]
        return [[side * (one + 0.5) for one in group] for group in groups], [side * (one + 0.5) for one in holes]

    def invented(self, side: int, ground: list[float]) -> np.ndarray:
        """RGBA."""
        rng, (groups, holes) = self.rng, self.parts(side)
        rgb = material = self.surface(side, 0.7)
        mask = np.zeros((side, side), np.uint8)
        for group in groups:
            material, part = self.surface(side, 0.7) if rng.random() < 0.55 else material, np.zeros_like(mask)
            for polygon in group:
                stamp(part, polygon)
            rgb, mask = blend(rgb, material, part / np.float32(255)), np.maximum(mask, part)
        for hole in holes:
            stamp(mask, hole, 0)
        if rng.random() < (0.7 if mask.mean() > 60 and not holes else 0.3):
            rgb = self.printed(rgb, ground)
        height = cv2.blur(cv2.blur(mask / np.float32(255), (reach := int(rng.integers(3, 14)),) * 2), (reach, reach))
        slope = sum(rng.normal(0, 0.35) * reach * np.gradient(height, axis=axis) for axis in (0, 1))
        rgb = lit(rgb, (1 + slope + rng.uniform(0, 0.15) * noise(mask.shape, 5, rng)).astype(np.float32))
        thing = np.dstack([rgb, mask])
        return bent(thing, side * rng.uniform(0, 0.02), rng.uniform(3, 9), rng) if rng.random() < 0.4 else thing

    def cut_out(self, side: int) -> np.ndarray:
        """RGBA: an object of a photograph, at times with another surface."""
        rng, scene = self.rng, self.photograph()
        mask = scene.masks[pick(scene.chances**2, rng)]
        left, top, width, height = cv2.boundingRect(mask)
        zoom = 0.9 * side / max(width, height)
        matrix = np.column_stack([zoom * np.eye(2), side / 2 - zoom * np.array([left + width / 2, top + height / 2])])
        rgb, alpha = (cv2.warpAffine(layer, matrix, (side, side)) for layer in (scene.rgb, mask))
        return np.dstack([self.surface(side, 0.3) if rng.random() < 0.15 else rgb, alpha])

    def things(self) -> Scene:
        def thing(side: int, ground: list[float]) -> np.ndarray:
            return self.cut_out(side) if self.rng.random() < 0.4 else self.invented(side, ground)

        return self._still_life(self.surface(SIDE, 0.35), thing, self.rng.integers(2, 6))

    def signs(self) -> Scene:
        return self._still_life(self.surface(SIDE, 0.75), self.sign, self.rng.integers(1, 4))

    def _still_life(self, rgb: np.ndarray, make: Callable[[int, list[float]], np.ndarray], count: int) -> Scene:
        """A few things that cast shadows and may hide each other. Some are copies of one."""
        rng, masks = self.rng, []
        ground, light, upright = list(cv2.mean(rgb)[:3]), rng.normal(0, 5, 2), rng.random() < 0.4
        shade, softness = max(rng.uniform(-0.2, 0.7), 0), 2 * int(rng.integers(1, 8)) + 1
        for index in range(count):
            if index == 0 or rng.random() < 0.7:
                side = int(rng.uniform(110, 230))
                thing = make(side, ground)
            angle = rng.normal(0, 8) if upright else rng.uniform(0, 360)
            matrix = cv2.getRotationMatrix2D((side / 2, side / 2), angle, rng.uniform(0.8, 1.1))
            matrix[:, 2] += rng.uniform(0.2, 0.8, 2) * SIDE - side / 2
            placed = cv2.warpAffine(thing, matrix, (SIDE, SIDE))
            mask = placed[..., 3].copy()
            alpha = cv2.GaussianBlur(mask / np.float32(255), (3, 3), rng.uniform(0.3, 0.9))
            shadow = cv2.warpAffine(alpha, np.column_stack([np.eye(2), light]), (SIDE, SIDE))
            rgb = blend(lit(rgb, 1 - shade * cv2.blur(shadow, (softness, softness))), placed[..., :3].copy(), alpha)
            masks.append(mask)
        return self._visible(rgb, masks, 0.65)

    def crowd(self) -> Scene:
        """Like objects that touch and overlap, as cells, grains and pills do."""
        rng, rgb, masks = self.rng, self.surface(SIDE, 0.9), []
        fill, size = self.surface(SIDE, 0.9), between(16, 42, rng)
        if glowing := rng.random() < 0.35:
            rgb, fill = rgb // int(rng.integers(5, 20)), np.maximum(fill, 60)
        while np.abs(np.subtract(cv2.mean(fill), cv2.mean(rgb))).max() < 25:
            fill = self.surface(SIDE, 0.9)
        fill = lit(fill, 1 + rng.uniform(0, 0.25) * noise(rgb.shape, SIDE / size * rng.uniform(1.5, 7), rng))
        corners = 0 if glowing else rng.choice([0, 0, 0, 0, 3, 4, 4, 6])
        length = between(1, 4, rng) if rng.random() < 0.25 else 1
        rim, rim_width = rng.normal(-0.2, 0.45), 2 * int(size * rng.uniform(0.05, 0.4)) + 1
        blur, opacity = between(0.5, size / (7 if glowing else 12), rng), rng.choice([1, 1, rng.uniform(0.6, 1)])
        # Where a soft edge ends is a matter of taste, which the box tells.
        halo = rng.uniform(0, 0.1) * size / np.sqrt(length)
        spacing, lumpiness, centres = rng.uniform(1.2, 2.2) * size, rng.uniform(0, 0.07), np.empty((0, 2))
        for centre in rng.uniform(0, SIDE, (int(between(0.15, 1.2, rng) * (SIDE / size) ** 2) + 3, 2)):
            if len(centres) == 24 or (np.hypot(*(centres - centre).T) < spacing).any():
                continue
            centres = np.vstack([centres, centre])
            radii = (
                size
                * np.exp(rng.normal(0, 0.12) + rng.normal(0, 0.05 if corners else 0.16, 2))
                * length ** np.array([0.5, -0.5])
            )
            outline = form(radii, rng, corners)
            waves = np.linspace(0, 2 * np.pi, len(outline), endpoint=False)[:, None] * (2, 3, 4, 5) + rng.uniform(
                0, 7, 4
            )
            outline *= 1 + np.sin(waves) @ rng.normal(0, lumpiness, (4, 1))
            outline = turned(outline, rng.uniform(0, 7))
            stamp(mask := np.zeros((SIDE, SIDE), np.uint8), centre + outline)
            stamp(
                seen := np.zeros_like(mask),
                centre + outline * (1 - halo / np.linalg.norm(outline, axis=1, keepdims=True)),
            )
            left, top, width, height = cv2.boundingRect(mask)
            near = np.s_[max(top - 14, 0) : top + height + 14, max(left - 14, 0) : left + width + 14]
            alpha = seen[near] / np.float32(255)
            gain = np.float32(rng.normal(1, 0.13)) + np.float32(2 * rim) * (1 - cv2.blur(alpha, (rim_width, rim_width)))
            rgb[near] = blend(
                rgb[near], lit(fill[near], gain), np.float32(opacity) * cv2.GaussianBlur(alpha, (0, 0), blur)
            )
            masks.append(mask)
        return self._visible(rgb, masks, 0.7)

    def _visible(self, rgb: np.ndarray, masks: list[np.ndarray], least: float) -> Scene:
        """Of masks from the back to the front, what shows, if that is at least this share."""
        covered, kept = np.zeros_like(masks[0]), []
        for mask in reversed(masks):
            shown = cv2.subtract(mask, covered)
            kept += [shown] * (cv2.countNonZero(shown // 128) > max(least * cv2.countNonZero(mask // 128), 150))
            covered = cv2.max(covered, mask)
        return Scene(rgb, kept, np.ones(len(kept)), np.ones(len(kept), bool))
