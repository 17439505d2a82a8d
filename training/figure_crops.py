"""Objects with masks for the figure network: those that people segmented in BSDS500, and composed ones."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from crops import recolour
from scipy.io import loadmat

CANVASES = ((224, 224), (192, 272), (272, 192), (160, 336), (336, 160), (128, 400), (400, 128))
MARGIN = 24


@dataclass(frozen=True)
class Figure:
    rgb: np.ndarray
    mask: np.ndarray


def read_figures(root: Path) -> tuple[list[list[Figure]], list[np.ndarray]]:
    """The objects of each photograph that has any, and all photographs."""
    figures, photographs = [], []
    for path in sorted((root / "images").glob("*/*.jpg")):
        photographs.append(rgb := cv2.imread(str(path), cv2.IMREAD_COLOR_RGB))
        people = loadmat(root / "groundTruth" / path.parent.name / f"{path.stem}.mat")["groundTruth"][0]
        found = [Figure(rgb, mask) for person in people for mask in _objects(person["Segmentation"][0, 0])]
        figures += [found] if found else []
    return figures, photographs


def _objects(regions: np.ndarray) -> Iterator[np.ndarray]:
    """Background runs along the image's border. What it leaves are objects, whole or as their largest parts."""
    count = regions.max() + 1
    border = np.bincount(np.r_[regions[0], regions[-1], regions[:, 0], regions[:, -1]], minlength=count)
    areas = np.bincount(regions.ravel(), minlength=count)
    inner = border < 0.45 * np.sqrt(areas)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(inner[regions].astype(np.uint8))
    masks = [labels == label for label in np.flatnonzero(stats[:, cv2.CC_STAT_AREA] > 1200) if label]
    masks += [regions == region for region in np.flatnonzero(inner & (areas > 4000))]
    for mask in masks:
        _, _, width, height = cv2.boundingRect(mask.astype(np.uint8))
        if mask.sum() > 0.15 * width * height and max(width, height) < 5 * min(width, height):
            yield mask.astype(np.uint8)


def _noise(shape: tuple[int, ...], cells: int, rng: np.random.Generator) -> np.ndarray:
    return cv2.resize(rng.normal(size=(cells, cells)).astype(np.float32), shape[1::-1], interpolation=cv2.INTER_CUBIC)


def _surface(
    shape: tuple[int, ...], photographs: list[np.ndarray], rng: np.random.Generator, plain: float
) -> np.ndarray:
    """A piece of a photograph, or with probability `plain` a shaded colour."""
    if rng.random() < plain:
        colour = rng.uniform(0, 255, 3) * (tint := rng.random()) + (1 - tint) * rng.uniform(0, 255)
        return np.clip(colour + 25 * rng.random() * _noise(shape, 4, rng)[..., None], 0, 255).astype(np.uint8)
    rgb = photographs[rng.integers(len(photographs))]
    side = rng.integers(70, 320)
    top, left = rng.integers(rgb.shape[0] - side), rng.integers(rgb.shape[1] - side)
    return cv2.resize(rgb[top : top + side, left : left + side], shape[1::-1])


def _invented(photographs: list[np.ndarray], rng: np.random.Generator) -> Figure:
    """A made thing: a body with limbs, loops and holes, and with labels and bands printed on it."""
    mask = np.zeros((256, 256), np.uint8)
    for _ in range(rng.integers(1, 4)):
        part = (tuple(rng.uniform(95, 160, 2)), tuple(rng.uniform(25, 150, 2)), rng.choice([0, rng.uniform(0, 180)]))
        if rng.random() < 0.5:
            cv2.ellipse(mask, part, 1, -1)
        else:
            cv2.fillPoly(mask, [cv2.boxPoints(part).astype(int)], 1)
    for _ in range(rng.integers(0, 4)):
        if rng.random() < 0.5:
            loop = (tuple(rng.uniform(70, 186, 2)), tuple(rng.uniform(45, 110, 2)), 0)
            cv2.ellipse(mask, loop, 1, int(rng.integers(5, 16)))
        else:
            joint, tip = rng.integers(100, 156, 2).tolist(), rng.integers(15, 240, 2).tolist()
            cv2.line(mask, joint, tip, 1, int(rng.integers(4, 24)))
    bent = _bent(mask.astype(np.float32), rng.uniform(0, 8), rng)
    mask = (cv2.GaussianBlur(bent, (0, 0), 1.5) > 0.5).astype(np.uint8)
    rgb = _surface(mask.shape, photographs, rng, 0.55)
    for _ in range(rng.integers(0, 3)):
        (x, y), (across, down) = rng.integers(90, 166, 2), rng.integers(10, [90, 45])
        patch = rgb[y - down : y + down, x - across : x + across]
        patch[:] = _surface(patch.shape, photographs, rng, 0.4)
    return Figure(rgb, mask)


def _bent(layer: np.ndarray, amount: float, rng: np.random.Generator) -> np.ndarray:
    cells = int(rng.integers(3, 8))
    rows, columns = np.indices(layer.shape, np.float32)
    x, y = (axis + np.float32(amount) * _noise(layer.shape, cells, rng) for axis in (columns, rows))
    return cv2.remap(layer, x, y, cv2.INTER_LINEAR)


def _fitted(figure: Figure, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The figure turned and scaled onto the canvas that suits it: pixels, and a soft mask."""
    turn = cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 360) if rng.random() < 0.3 else rng.normal(0, 8), 1)[:, :2]
    turn[0] *= rng.choice([-1, 1])
    outline = (
        np.concatenate(cv2.findContours(figure.mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0])[:, 0] @ turn.T
    )
    low, extent = outline.min(axis=0), np.ptp(outline, axis=0) + 1
    height, width = min(
        CANVASES, key=lambda c: abs(np.log((c[1] - 2 * MARGIN) / (c[0] - 2 * MARGIN) * extent[1] / extent[0]))
    )
    room = (np.array([width, height]) - 2 * MARGIN) * rng.uniform(0.88, 1.05, 2)
    zoom = room / extent
    matrix = np.column_stack([zoom[:, None] * turn, (np.array([width, height]) - room) / 2 - zoom * low])
    rgb = cv2.warpAffine(figure.rgb, matrix, (width, height), flags=cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return rgb, cv2.warpAffine(figure.mask.astype(np.float32), matrix, (width, height))


def _guides(mask: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A roughly drawn box, and a silhouette as a matched shape would give it, or none."""
    left, top, width, height = cv2.boundingRect((mask > 0.5).astype(np.uint8))
    slack = rng.normal(3, 4 if rng.random() < 0.7 else 9, 4) * (-1, -1, 1, 1)
    left, top, right, bottom = np.maximum(np.add((left, top, left + width, top + height), slack), 0).astype(int)
    box = np.zeros_like(mask)
    box[top:bottom, left:right] = 1
    if rng.random() < 0.4:
        return np.dstack([box, box / 2])
    rough = cv2.GaussianBlur(mask, (0, 0), rng.uniform(1, 6)) + rng.uniform(0, 0.22) * _noise(mask.shape, 6, rng) * box
    rough = _bent(
        (rough > 0.5).astype(np.float32), rng.uniform(1, 4) if rng.random() < 0.5 else rng.uniform(4, 14), rng
    )
    return np.dstack([box, cv2.GaussianBlur(rough, (0, 0), rng.uniform(2, 6))])


def random_batches(root: Path, count: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Arrays (count, height, width, 6) of red, green, blue, box, silhouette and the true mask."""
    figures, photographs = read_figures(root)
    waiting = defaultdict(list)
    while True:
        kind, choices = rng.random(), figures[rng.integers(len(figures))]
        figure = _invented(photographs, rng) if kind < 0.2 else choices[rng.integers(len(choices))]
        rgb, mask = _fitted(figure, rng)
        if kind < 0.4:
            alpha = cv2.GaussianBlur(mask, (0, 0), 0.8)
            rgb = cv2.blendLinear(rgb, _surface(mask.shape, photographs, rng, 0.2), alpha, 1 - alpha)
        waiting[mask.shape].append(np.dstack([recolour(rgb, rng), _guides(mask, rng), mask]))
        if len(waiting[mask.shape]) == count:
            yield np.stack(waiting.pop(mask.shape))
