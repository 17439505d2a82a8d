"""The things in the demo's scenes. Each is about 1 long in its own coordinates, and no two are alike."""

from dataclasses import dataclass

import numpy as np
import shapely
from scipy.interpolate import PchipInterpolator

from shapestudio.geometry.placement import Placement
from shapestudio.geometry.strokes import resample, smooth
from shapestudio.workflows.demo.painting import Skin, mix, noise, paint

LANDMARKS = ("snout", "eye", "dorsal fin", "upper tail", "lower tail", "pelvic fin")

_FISH_COLOURS = (
    ((62, 92, 58), (226, 200, 96), (226, 92, 48)),
    ((30, 72, 128), (132, 200, 226), (244, 196, 52)),
    ((168, 52, 30), (250, 160, 70), (236, 120, 60)),
    ((58, 72, 88), (196, 208, 214), (200, 84, 70)),
)
"""Of the back, the flank and the fins."""
_WARM_COLOURS = ((232, 104, 44), (204, 58, 58), (156, 84, 168), (238, 164, 70), (226, 124, 124))


@dataclass(frozen=True, eq=False)
class Painted:
    """In pixels."""

    outline: np.ndarray
    landmarks: np.ndarray | None = None


def fish(rgb: np.ndarray, where: Placement, rng: np.random.Generator, depth: float = 0, shadow: float = 0.4) -> Painted:
    """`depth` is half the height of its body, as a share of its length; by default any."""
    depth = depth or rng.uniform(0.125, 0.19)
    tail, fork, fin, sweep, bend = rng.uniform([0.12, 0.05, 0.08, 0.02, -0.1], [0.19, 0.11, 0.14, 0.09, 0.1])
    back, flank, fins = _FISH_COLOURS[rng.integers(len(_FISH_COLOURS))]
    bars, bar_count = rng.uniform(0, 0.7), rng.uniform(42, 60)
    height = PchipInterpolator(
        [-0.36, -0.29, -0.1, 0.12, 0.33, 0.46, 0.5], [0.036, 0.042, 0.74 * depth, depth, 0.74 * depth, 0.045, 0.008]
    )
    along = np.linspace(-0.36, 0.5, 90)
    body = np.vstack([np.column_stack([along, -height(along)]), np.column_stack([along, height(along)])[::-1]])
    dorsal, pelvic, eye = (0.14 - sweep, -depth - fin), (0.07, depth + 0.7 * fin), (0.385, -0.2 * depth)
    rayed = (
        [(-0.26, 0), (-0.33, -0.045), (-0.5, -tail), (-0.5 + fork, 0), (-0.5, tail), (-0.33, 0.045)],
        [(0.2, 0), (0.23, -0.85 * depth), dorsal, (-0.04, -depth - 0.35 * fin), (-0.2, -0.75 * depth), (-0.19, 0)],
        [(0.26, 0.6 * depth), pelvic, (0.1, 0.8 * depth)],
        [(-0.02, 0.4 * depth), (-0.07, 0.8 * depth), (-0.17, 0.75 * depth + 0.5 * fin), (-0.21, 0.3 * depth)],
    )
    pectoral = [(0.27, 0.2 * depth), (0.13, 0.12 * depth), (0.11, 0.4 * depth), (0.15, 0.62 * depth)]

    def bent(points: object) -> np.ndarray:
        x, y = np.transpose(np.asarray(points, float))
        return np.column_stack([x, y + bend * x**2])

    def rays_from(root: tuple[float, float]) -> Skin:
        def skin(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            rays = np.sin(38 * np.arctan2(y - root[1], root[0] - x))
            return mix(back, fins, 0.2 + 5 * np.hypot(x - root[0], y - root[1])) * (1 + 0.1 * rays[..., None]), rays / 4

        return skin

    def scaled(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        y = y - bend * x**2
        level = y / height(np.clip(x, -0.36, 0.5))
        gill = np.hypot(x - 0.42, 0.85 * y) - 0.15
        colour = mix(mix(back, flank, 1.1 * level + 0.85), (244, 240, 228), 1.5 * level - 0.3)
        stripes = np.clip(2 * np.sin(bar_count * x + 1.5 * level**2 + 0.3 * noise(rng, x.shape, 6)), 0, 1)
        colour = mix(colour, 0.5 * np.array(back), bars * stripes * np.clip(0.6 - level, 0, 1) * (gill > 0))
        colour *= 1 - 0.35 * np.exp(-((gill / 0.005) ** 2))[..., None]
        from_eye = np.hypot(x - eye[0], y - eye[1]) * where.size
        colour = mix(colour, (238, 214, 130), 0.027 * where.size - from_eye)
        colour = mix(colour, (10, 12, 16), 0.018 * where.size - from_eye)
        return colour, 0.22 * np.sin(130 * (x + y)) * np.sin(130 * (x - y)) * (gill > 0)

    pieces = [bent(_rounded(one)) for one in rayed]
    for piece, corners in zip(pieces, rayed, strict=True):
        paint(rgb, piece, where, rays_from(corners[0]), plump=0.1, shadow=0.7 * shadow)
    paint(rgb, bent(body), where, scaled, plump=0.7, shadow=shadow)
    paint(rgb, bent(_rounded(pectoral)), where, rays_from(pectoral[0]), plump=0.1, shadow=0.1)
    whole = shapely.union_all([shapely.Polygon(one).buffer(0) for one in (bent(body), *pieces)])
    landmarks = bent([(0.5, 0), eye, dorsal, (-0.5, -tail), (-0.5, tail), pelvic])
    return Painted(where.to_image(_rim(whole)), where.to_image(landmarks))


def starfish(rgb: np.ndarray, where: Placement, rng: np.random.Generator) -> Painted:
    out, stoutness = np.linspace(0, 1, 24), rng.uniform(0.085, 0.115)
    spines = np.concatenate(
        [
            rng.uniform(0.44, 0.52) * out * np.exp(1j * (2 * np.pi * arm / 5 + rng.normal(0, 0.17) * out**2))
            for arm in range(5)
        ]
    )
    discs = shapely.buffer(shapely.points(spines.real, spines.imag), np.tile(0.022 + stoutness * (1 - out), 5))
    outline, colour = _rim(shapely.union_all(discs).buffer(0.04).buffer(-0.04)), rng.choice(_WARM_COLOURS)

    def warty(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        warts = np.clip(noise(rng, x.shape, 2.5) - 0.7, 0, 1)
        return mix(mix(0.75 * colour, colour, 3 * np.hypot(x, y)), (255, 236, 200), warts), warts

    paint(rgb, outline, where, warty)
    return Painted(where.to_image(outline))


def scallop(rgb: np.ndarray, where: Placement, rng: np.random.Generator) -> Painted:
    spread, ear, hinge = rng.uniform(0.72, 0.9), rng.uniform(0.2, 0.27), 0.45
    angles = np.linspace(-spread, spread, 160)
    reach = (0.92 - 0.33 * angles**2) * (1 + 0.012 * np.cos(44 * angles))
    fan = np.vstack([np.column_stack([reach * np.sin(angles), hinge - reach * np.cos(angles)]), [(0, hinge)]])
    ears = _rounded([(-ear, hinge), (-ear - 0.02, 0.2), (ear + 0.02, 0.2), (ear, hinge)])
    colour, rings = rng.choice(_WARM_COLOURS), rng.uniform(14, 26)

    def ribbed(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        radius, ribs = np.hypot(x, hinge - y), np.cos(44 * np.arctan2(x, hinge - y))
        bands = 0.25 + 0.5 * radius + 0.3 * np.sin(rings * radius) + 0.08 * noise(rng, x.shape, 4)
        return mix((250, 238, 220), colour, bands) * (1 + 0.07 * ribs[..., None]), 0.9 * radius * ribs

    paint(rgb, ears, where, ribbed, plump=0.1, shadow=0.3)
    paint(rgb, fan, where, ribbed, plump=0.45)
    return Painted(where.to_image(np.vstack([fan, ears])))


def pebble(rgb: np.ndarray, where: Placement, rng: np.random.Generator) -> None:
    angles = np.linspace(0, 2 * np.pi, 80)
    radii = 0.5 + 0.04 * np.sin(2 * angles + rng.uniform(0, 6)) + 0.035 * np.sin(3 * angles + rng.uniform(0, 6))
    outline = np.column_stack([radii * np.cos(angles), rng.uniform(0.6, 0.9) * radii * np.sin(angles)])
    colour = rng.uniform(80, 175) * mix((0.85, 1, 1.05), (1.1, 1, 0.85), np.array(rng.random()))

    def grainy(x: np.ndarray, _: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        grain = noise(rng, x.shape, 2)
        return colour * (1 + 0.04 * (grain + noise(rng, x.shape, 12)))[..., None], 0.1 * grain

    paint(rgb, outline, where, grainy, plump=0.8)


def weed(rgb: np.ndarray, where: Placement, rng: np.random.Generator) -> None:
    """One blade."""
    along, phase = np.linspace(-0.5, 0.5, 80), rng.uniform(0, 6)
    width = 0.028 * np.sqrt(1 - 4 * along**2) * (1 + 0.15 * np.sin(50 * along))
    sides = (np.column_stack([along, 0.05 * np.sin(7 * along + phase) + side * width])[::side] for side in (1, -1))

    def veined(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, float]:
        return mix((112, 150, 58), (40, 98, 56), 45 * np.abs(y - 0.05 * np.sin(7 * x + phase)) - 0.6 * x), 0

    paint(rgb, np.vstack(list(sides)), where, veined, plump=0.3, shadow=0.35)


def _rounded(corners: list[tuple[float, float]]) -> np.ndarray:
    return smooth(resample(np.array([*corners, corners[0]]), 0.006), 3)


def _rim(area: shapely.Geometry) -> np.ndarray:
    return shapely.get_coordinates(shapely.get_exterior_ring(area))
