"""How exactly objects of known size are measured, from a box through `trace` and `measure`.

    python benchmarks/sizes.py [--networks small|large] [--objects 12] [--detect]

Each object is rendered at a random angle and place, blurred, given noise and saved as a JPEG. Half of the boxes are
tight within a pixel or two and half are loose. With --detect, a model is learned from five scenes and finds the
objects itself. The true sizes come from the shape's formula by code of this file alone.
"""

import argparse
import json
import tempfile
from pathlib import Path

import cv2
import numpy as np
import shapely

import shapestudio

LENGTHS = (60, 150, 400, 1000)
MEASURES = ("length_px", "width_px", "area_px2", "perimeter_px")
SUBSAMPLES = 8


def shape(kind: int, rng: np.random.Generator) -> np.ndarray:
    """A ring of length 1 that is symmetric about the x axis, so that its extents are its length and width."""
    turn, width = np.linspace(0, 2 * np.pi, 2000, endpoint=False), rng.uniform(0.35, 0.6)
    if kind == 0:  # A seed.
        ring = np.column_stack([np.cos(turn), np.sin(turn)])
    elif kind == 1:  # A tablet with round corners.
        ring = np.array(shapely.box(-1, -width, 1, width).buffer(0.15, 32).exterior.coords)[:-1]
    else:  # A fish: a body, a waist and a tail.
        x = np.cos(turn)
        ring = np.column_stack([x, np.sin(turn) * (1 - 0.7 * np.exp(-(((x + 0.62) / 0.28) ** 2)))])
    return (ring - (ring.min(axis=0) + ring.max(axis=0)) / 2) / np.ptp(ring, axis=0) * (1, width)


def texture(side: int, colour: np.ndarray, strength: float, rng: np.random.Generator) -> np.ndarray:
    layers = (cv2.resize(rng.normal(size=(n, n)), (side, side), interpolation=cv2.INTER_CUBIC) for n in (4, 16, 64))
    return colour + strength * sum(layers)[..., None]


def scene(number: int, length: float, rng: np.random.Generator, kind: int) -> tuple[np.ndarray, np.ndarray, list]:
    """The picture, the object's ring in it, and its true sizes."""
    side, upright = int(1.5 * length + 40), shape(kind, rng) * length * rng.uniform(0.9, 1.1)
    angle = rng.uniform(0, 2 * np.pi)
    ring = upright @ np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    ring += side / 2 + rng.uniform(-5, 5, 2)
    polygon, (y, x) = shapely.Polygon(ring), np.mgrid[:side, :side] + 0.5
    cover = shapely.contains_xy(polygon, x, y).astype(float)
    edge = cv2.morphologyEx(cover, cv2.MORPH_GRADIENT, np.ones((3, 3))) > 0
    dy, dx = (np.mgrid[:SUBSAMPLES, :SUBSAMPLES].reshape(2, -1) + 0.5) / SUBSAMPLES - 0.5
    cover[edge] = shapely.contains_xy(polygon, x[edge][:, None] + dx, y[edge][:, None] + dy).mean(axis=1)
    colours = [rng.uniform(40, 110, 3), rng.uniform(150, 220, 3)][:: 1 if number % 2 else -1]
    figure, ground = (texture(side, colour, rng.uniform(2, 10), rng) for colour in colours)
    picture = cv2.GaussianBlur(ground + cover[..., None] * (figure - ground), (0, 0), rng.uniform(0.5, 1.2))
    picture = np.clip(picture + rng.normal(0, 3, picture.shape), 0, 255).round().astype(np.uint8)
    return picture, ring, [*np.ptp(upright, axis=0), polygon.area, polygon.length]


def write_scenes(folder: Path, length: float, count: int, seed: int, *, one_kind: bool) -> np.ndarray:
    """With their boxes in boxes.json. Returns the true sizes."""
    folder.mkdir()
    rng, images, boxes, truths = np.random.default_rng([seed, length]), [], [], []
    for number in range(count):
        picture, ring, truth = scene(number, length, rng, 2 if one_kind else number % 3)
        cv2.imwrite(str(folder / f"{number:03}.jpg"), picture, [cv2.IMWRITE_JPEG_QUALITY, 92])
        slack = rng.uniform(0, 0.06 * length, 4) if number % 4 > 1 and not one_kind else rng.uniform(-0.5, 1.5, 4)
        low, high = ring.min(axis=0) - slack[:2], ring.max(axis=0) + slack[2:]
        images.append({"id": number, "file_name": f"{number:03}.jpg"})
        boxes.append({"image_id": number, "category_id": 1, "bbox": [*low, *(high - low)]})
        truths.append(truth)
    document = {"images": images, "annotations": boxes, "categories": [{"id": 1, "name": "object"}]}
    (folder / "boxes.json").write_text(json.dumps(document))
    return np.array(truths)


def errors(folder: Path, length: int, options: argparse.Namespace) -> np.ndarray:
    """(objects, measures), in % of the truth, for the images in which one object was measured."""
    scenes, outlines = folder / f"test{length}", folder / f"outlines{length}.json"
    truths = write_scenes(scenes, length, options.objects, options.seed, one_kind=options.detect)
    if options.detect:
        write_scenes(training := folder / f"train{length}", length, 5, options.seed + 1, one_kind=True)
        model = shapestudio.learn(training / "boxes.json", networks=options.networks)
        shapestudio.detect(model, scenes, output=outlines, rotation=180, workers=1)
    else:
        shapestudio.trace(scenes / "boxes.json", output=outlines, networks=options.networks, workers=1)
    table = shapestudio.measure(outlines)
    alone = table["count_in_image"] == 1
    numbers = [int(Path(name).stem) for name in table["image"][alone]]
    return 100 * (np.column_stack([table[name][alone] for name in MEASURES]) / truths[numbers] - 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--networks", default="small")
    parser.add_argument("--objects", type=int, default=12, help="of each length")
    parser.add_argument("--lengths", type=int, nargs="+", default=LENGTHS)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--detect", action="store_true")
    options = parser.parse_args()
    print("Errors in %: the mean, which is the bias, and in brackets the largest\n")
    print("| Length in pixels | Objects | Length | Width | Area | Perimeter |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for length in options.lengths:
            found = errors(Path(folder), length, options)
            cells = (f"{one.mean():+.2f} ({np.abs(one).max():.2f})" for one in found.T)
            print(f"| {length} | {len(found)} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
