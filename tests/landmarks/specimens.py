"""Painted specimens whose landmarks are known exactly."""

from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from shapestudio.annotations import AnnotatedImage, Annotation, Category, DataSet
from shapestudio.geometry.boxes import Box
from shapestudio.geometry.complex_points import as_points
from shapestudio.io.formats import write_annotations

SIDE = 320
FISH = ("snout", "eye", "fin", "tail")
BEETLE = ("head", "left spot", "right spot", "end")
_AROUND = np.exp(1j * np.linspace(0, 2 * np.pi, 60, endpoint=False))


class Painted(NamedTuple):
    rgb: np.ndarray
    annotation: Annotation

    @property
    def bare(self) -> Annotation:
        return Annotation(self.annotation.label, self.annotation.box)

    def errors(self, found: Annotation) -> np.ndarray:
        """In % of the box's diagonal."""
        box, apart = self.annotation.box, found.keypoints[:, :2] - self.annotation.keypoints[:, :2]
        return 100 * np.linalg.norm(apart, axis=1) / np.hypot(box.width, box.height)


def fish(seed: int, degrees: float = 0, *, mirrored: bool = False) -> Painted:
    rng = np.random.default_rng(seed)
    eye, fin, tail = np.array([-0.6 - 0.08j, 0.1 - 0.72j, 1.3 - 0.4j]) + rng.normal(0, 0.04, (3, 2)) @ [1, 1j]
    body = _AROUND.real + 1j * rng.uniform(0.36, 0.44) * _AROUND.imag
    parts = [body, np.array([-0.3 - 0.3j, fin, 0.4 - 0.3j]), np.array([0.8, tail, 1.3 + 0.4j])]
    return _painted("fish", parts, [eye], np.array([-1, eye, fin, tail]), rng, degrees, mirrored)


def beetle(seed: int, degrees: float = 0) -> Painted:
    """Seen from above, and symmetric but for chance."""
    rng = np.random.default_rng(seed)
    spots = np.array([0.3 + 0.3j, 0.3 - 0.3j]) + rng.normal(0, 0.03, (2, 2)) @ [1, 1j]
    parts = [0.85 * _AROUND.real + 0.55j * _AROUND.imag + 0.15, 0.27 * _AROUND - 0.85]
    return _painted("beetle", parts, spots, np.array([-1.12, *spots, 1]), rng, degrees, False)


def _painted(label, parts, spots, landmarks, rng, degrees, mirrored) -> Painted:
    turn, bend = rng.uniform(80, 105) * np.exp(1j * np.radians(degrees)), rng.normal(0, 0.04)

    def pixels(points):
        points = points + 1j * bend * points.real**2
        return as_points((-points.conj() if mirrored else points) * turn + SIDE * (0.5 + 0.5j))

    rgb = np.full((SIDE, SIDE, 3), rng.integers(190, 230, 3), np.uint8)
    colour = rng.integers(50, 100, 3).tolist()
    for ring, paint in [*((one, colour) for one in parts), *((one + 0.08 * _AROUND, (250,) * 3) for one in spots)]:
        cv2.fillPoly(rgb, [np.round((pixels(ring) - 0.5) * 16).astype(np.int32)], paint, cv2.LINE_AA, 4)
    rgb = np.clip(rgb + rng.normal(0, 3, rgb.shape), 0, 255).astype(np.uint8)
    keypoints = np.column_stack([pixels(landmarks), np.full(len(landmarks), 2)])
    return Painted(rgb, Annotation(label, Box.around(pixels(np.concatenate(parts))), keypoints=keypoints))


def write(path: Path, specimens: list[Painted], names: tuple[str, ...], *, marked: int) -> Path:
    """A COCO file, in which only the first few have their landmarks."""
    images = []
    for index, one in enumerate(specimens):
        file = path.with_name(f"{path.stem}{index}.png")
        cv2.imwrite(str(file), one.rgb[..., ::-1])
        images.append(AnnotatedImage(file, file.name, (SIDE, SIDE), (one.annotation if index < marked else one.bare,)))
    label = specimens[0].annotation.label
    write_annotations(DataSet(tuple(images), (label,), categories=(Category(label, keypoints=names),)), "coco", path)
    return path
