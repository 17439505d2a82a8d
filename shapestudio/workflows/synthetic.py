"""Plain scenes with known outlines, for tests and benchmarks: flat fish and other shapes on photographs."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from shapestudio.annotations import AnnotatedImage, Annotation, DataSet
from shapestudio.geometry.boxes import Box, intersections
from shapestudio.geometry.placement import Placement
from shapestudio.geometry.silhouettes import SUBPIXEL_BITS, fixed_point
from shapestudio.geometry.strokes import resample, smooth
from shapestudio.io.atomic import write_atomically
from shapestudio.render.pictures import encode_png
from shapestudio.workflows.samples import SAMPLES, sample_photograph

LABEL = "fish"
WIDTH, HEIGHT = 480, 360


@dataclass(frozen=True, eq=False)
class SyntheticImage:
    rgb: np.ndarray
    objects: tuple[Annotation, ...]


def fish_outline(rng: np.random.Generator) -> np.ndarray:
    """A closed stroke about 1 long. Depth of body, tail, fins and bend all vary."""
    depth, tail, fork, fin, sweep = rng.uniform([0.14, 0.14, 0.04, 0.08, 0.0], [0.23, 0.25, 0.13, 0.17, 0.09])
    back = [(0.5, 0), (0.41, -0.55 * depth), (0.27, -0.9 * depth), (0.14, -depth)]
    dorsal = [(-0.02 - sweep, -depth - fin), (-0.06, -0.85 * depth), (-0.18, -0.5 * depth)]
    caudal = [(-0.29, -0.04), (-0.5, -tail), (-0.5 + fork, 0), (-0.5, tail), (-0.29, 0.04)]
    belly = [(-0.16, 0.55 * depth), (0, 0.9 * depth), (-0.01, depth + 0.6 * fin), (0.14, depth), (0.29, 0.85 * depth)]
    stroke = smooth(resample(np.array([*back, *dorsal, *caudal, *belly, (0.43, 0.45 * depth), back[0]]), 0.008), 4)
    stroke[:, 1] += rng.normal(0, 0.12) * stroke[:, 0] ** 2
    return stroke


def draw_scene(
    seed: int, *, fish: int = 1, distractors: int = 3, either_way: bool = False, turn: float = 0.08
) -> SyntheticImage:
    """`turn` is the deviation of the fishes' angles, in radians."""
    rng = np.random.default_rng(seed)
    rgb, objects = _background(rng), []
    taken: list[Box] = []
    for index in range(fish + distractors):
        is_fish = index < fish
        stroke = fish_outline(rng) if is_fish else _distractor(rng)
        angle, mirrored = rng.normal(0, turn if is_fish else 2), either_way and rng.random() < 0.5
        for _ in range(100):
            size = rng.uniform(120, 220 if fish == 1 else 160) if is_fish else rng.uniform(60, 140)
            placed = Placement(rng.uniform(0, WIDTH), rng.uniform(0, HEIGHT), size, angle, mirrored).to_image(stroke)
            box = Box.around(placed)
            if box.grown(6) == box.grown(6).clipped(WIDTH, HEIGHT) and not intersections(box, taken).any():
                taken.append(box)
                _paint(rgb, placed, rng)
                objects += [Annotation(LABEL, box, (placed[:-1],), (placed,))] if is_fish else []
                break
    return SyntheticImage(np.clip(rgb + rng.normal(0, 3, rgb.shape), 0, 255).astype(np.uint8), tuple(objects))


def write_scenes(folder: Path, scenes: dict[str, SyntheticImage]) -> DataSet:
    """Save the scenes as PNG files under their names."""
    for name, scene in scenes.items():
        write_atomically(folder / name, encode_png(scene.rgb))
    images = (
        AnnotatedImage(folder / name, name, scene.rgb.shape[1::-1], scene.objects) for name, scene in scenes.items()
    )
    return DataSet(tuple(images), (LABEL,))


def _background(rng: np.random.Generator) -> np.ndarray:
    photograph = sample_photograph(SAMPLES[rng.integers(len(SAMPLES))])
    zoom = rng.uniform(0.6, 1) * min(photograph.shape[0] / HEIGHT, photograph.shape[1] / WIDTH)
    height, width = int(HEIGHT * zoom), int(WIDTH * zoom)
    top, left = rng.integers(photograph.shape[0] - height + 1), rng.integers(photograph.shape[1] - width + 1)
    part = photograph[top : top + height, left : left + width][:, :: rng.choice([-1, 1])]
    tint = rng.uniform(0.75, 1, 3)
    return (cv2.resize(part, (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC) * tint).astype(np.float32)


def _distractor(rng: np.random.Generator) -> np.ndarray:
    """A leaf, a flower, a star or a pebble."""
    angles = np.linspace(0, 2 * np.pi, 161)
    lobes = rng.integers(2, 7)
    radii = 0.35 * (1 + rng.uniform(0.1, 0.35) * np.cos(lobes * angles) + 0.1 * np.sin(3 * angles + rng.uniform(0, 6)))
    return np.column_stack([radii * np.cos(angles), rng.uniform(0.55, 1) * radii * np.sin(angles)])


def _paint(rgb: np.ndarray, stroke: np.ndarray, rng: np.random.Generator) -> None:
    """Everything is painted alike, so that only its shape tells a fish from the rest."""
    mask = cv2.fillPoly(np.zeros(rgb.shape[:2], np.uint8), [fixed_point(stroke)], 255, cv2.LINE_AA, SUBPIXEL_BITS)
    behind = rgb[mask > 0].mean(axis=0)
    colour = max(rng.uniform(20, 235, (3, 3)), key=lambda one: float(np.abs(one - behind).sum()))
    shading = cv2.resize(
        rng.normal(1, 0.12, (9, 12)).astype(np.float32), (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC
    )
    soft = cv2.GaussianBlur(mask, (0, 0), 0.6)
    left, top, width, height = cv2.boundingRect(soft)
    own = np.s_[top : top + height, left : left + width]
    rgb[own] += (soft[own] / 255)[..., None] * (shading[own][..., None] * colour - rgb[own])
