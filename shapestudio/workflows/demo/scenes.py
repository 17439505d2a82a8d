"""The demo's pictures: a sea bed with three classes, boards of specimens with a ruler, and trays of parts."""

import io
from collections.abc import Mapping

import cv2
import numpy as np
import shapely
from shapely.affinity import translate

from shapestudio.annotations import Annotation
from shapestudio.geometry.boxes import Box, intersections
from shapestudio.geometry.placement import Placement
from shapestudio.geometry.silhouettes import SUBPIXEL_BITS, fixed_point
from shapestudio.workflows.demo import creatures
from shapestudio.workflows.demo.painting import mix, noise, photographed
from shapestudio.workflows.samples import sample_photograph

Scene = tuple[np.ndarray, tuple[Annotation, ...]]
"""uint8 RGB, and the true boxes."""

WIDTH, HEIGHT = 800, 540
PIXELS_PER_MM = 2
"""On the boards of specimens."""
RULER = (60.5, 500.5, 660.5, 500.5)
"""The x and y of its first mark, and of its last."""
FAULTS = ("notch", "no hole", "wide hole")

_CLASSES = {
    "fish": (creatures.fish, (170, 250), 0.12),
    "starfish": (creatures.starfish, (110, 160), 2.0),
    "scallop": (creatures.scallop, (80, 115), 0.5),
}
"""What paints each, its least and greatest size in pixels, and the deviation of its angle in radians."""
_PART_PIXELS_PER_MM = 2.4
_FINE = 4
"""Parts are drawn this many times too large and then reduced, so that their edges lie true."""


def sea_bed(seed: int, counts: Mapping[str, int]) -> Scene:
    rng = np.random.default_rng(seed)
    gravel = np.rot90(sample_photograph("gravel"), int(rng.integers(4)))[: 512 * HEIGHT // WIDTH]
    gravel = cv2.resize(gravel, (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC).astype(np.float32)
    water = mix((0.2, 0.5, 0.62), (0.56, 0.74, 0.7), 0.45 + 0.3 * noise(rng, gravel.shape, 300))
    rgb = (45 + 0.8 * gravel) * water.astype(np.float32)
    for paint, count, sizes in ((creatures.pebble, 9, (35, 95)), (creatures.weed, 7, (220, 360))):
        for x, y, size in rng.uniform((0, 0, sizes[0]), (WIDTH, HEIGHT, sizes[1]), (count, 3)):
            paint(rgb, Placement(x, y, size, rng.normal(-1.4, 0.4), False), rng)

    objects, taken = [], list[Box]()
    for label in (label for label, count in counts.items() for _ in range(count)):
        creature, sizes, turn = _CLASSES[label]
        for size in np.linspace(rng.uniform(*sizes), 0.8 * sizes[0], 500):
            half = np.array([0.53, 0.36 if label == "fish" else 0.53]) * size
            x, y = rng.uniform(half + 12, (WIDTH, HEIGHT) - half - 12)
            if not intersections(room := Box(x - half[0], y - half[1], x + half[0], y + half[1]), taken).any():
                taken.append(room)
                painted = creature(rgb, Placement(x, y, size, rng.normal(0, turn), False), rng)
                objects.append(Annotation(label, Box.around(painted.outline)))
                break
    return photographed(rgb, rng), tuple(objects)


def specimen_board(seed: int, depth: float) -> Scene:
    """Four fish with their landmarks, from a population whose bodies have about this depth."""
    rng = np.random.default_rng(seed)
    rgb = mix((10, 10, 11), (18, 18, 20), 0.5 + 0.3 * noise(rng, (HEIGHT, WIDTH), 400))
    left, level, right, _ = map(int, RULER)
    cv2.rectangle(rgb, (left - 24, level - 8), (right + 60, HEIGHT), (240, 214, 120), cv2.FILLED)
    for mm in range(0, (right - left) // PIXELS_PER_MM + 1, 5):
        x = left + mm * PIXELS_PER_MM
        cv2.line(rgb, (x, level - 8), (x, level + (12 if mm % 50 == 0 else -2 if mm % 10 else 3)), (30, 30, 30))
    numbers = np.zeros((HEIGHT, WIDTH), np.uint8)
    for mm in range(0, (right - left) // PIXELS_PER_MM + 1, 50):
        corner = (left + mm * PIXELS_PER_MM - 4 * len(str(mm)), level + 28)
        cv2.putText(numbers, str(mm) if mm else "0 mm", corner, cv2.FONT_HERSHEY_SIMPLEX, 0.42, 255, 1, cv2.LINE_AA)
    rgb = mix(rgb, (30, 30, 30), numbers / 255)

    objects = []
    for centre in ((205, 128), (595, 128), (205, 362), (595, 362)):
        x, y = rng.normal(centre, 6)
        where = Placement(x, y, rng.uniform(240, 325), rng.normal(0, 0.06), False)
        painted = creatures.fish(rgb, where, rng, rng.normal(depth, 0.008), shadow=0.08)
        keypoints = np.insert(np.asarray(painted.landmarks), 2, 2, axis=1)
        objects.append(Annotation("fish", Box.around(painted.outline), keypoints=keypoints))
    return photographed(rgb, rng), tuple(objects)


def tray(seed: int, faults: tuple[str, ...]) -> Scene:
    """Six brackets, of which some have one of the `FAULTS`."""
    rng = np.random.default_rng(seed)
    rgb = mix((30, 38, 50), (44, 54, 68), 0.5 + 0.3 * noise(rng, (HEIGHT, WIDTH), 300))
    for place, fault in enumerate(rng.permutation([*faults, *[""] * (6 - len(faults))])):
        x, y = rng.normal((140 + 260 * (place % 3), 140 + 260 * (place // 3)), 4)
        where = Placement(x, y, _PART_PIXELS_PER_MM, rng.uniform(0, 2 * np.pi), False)
        rings = [fixed_point(_FINE * where.to_image(ring)) for ring in _bracket(fault)]
        fine = cv2.fillPoly(np.zeros((_FINE * HEIGHT, _FINE * WIDTH), np.uint8), rings, 255, shift=SUBPIXEL_BITS)
        metal = rng.uniform(0.85, 1) * np.array([196, 202, 210]) + 5 * noise(rng, rgb.shape, 90)[..., None]
        rgb = mix(rgb, metal, cv2.resize(fine, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA) / 255)
    return photographed(cv2.GaussianBlur(rgb, (0, 0), 0.7), rng), ()


def bracket_dxf() -> bytes:
    """The drawing of a sound bracket, in millimetres."""
    import ezdxf

    drawing, text = ezdxf.new(units=ezdxf.units.MM), io.StringIO()
    for ring in _bracket():
        drawing.modelspace().add_lwpolyline((ring[:-1] * (1, -1)).tolist(), close=True)
    drawing.write(text)
    return text.getvalue().encode()


def _bracket(fault: str = "") -> list[np.ndarray]:
    """Its rim and its holes, in millimetres around its middle."""
    plate: shapely.geometry.base.BaseGeometry = shapely.LineString([(0, -42), (0, 0), (52, 0)]).buffer(13)
    plate = plate.union(plate.buffer(9).buffer(-9))
    holes = [shapely.Point(0, 0).buffer(6.5), shapely.LineString([(32, 0), (52, 0)]).buffer(4)]
    if fault != "no hole":
        holes.append(shapely.Point(0, -42).buffer(6.2 if fault == "wide hole" else 5))
    if fault == "notch":
        holes.append(shapely.Point(18, 14).buffer(4))
    plate = translate(plate.difference(shapely.union_all(holes)), -22, 16)
    return [shapely.get_coordinates(ring) for ring in shapely.get_rings(plate)]
