"""Two kinds of fish with outlines and landmarks, on blank pictures."""

import numpy as np
from PIL import Image

from shapestudio.annotations import AnnotatedImage, Annotation, Category, DataSet
from shapestudio.geometry.boxes import Box

SIZE = (400, 300)
NAMES = ("snout", "fin", "tail", "belly", "eye")
CORNERS = np.array([(-50, 0), (-25, -16), (5, -26), (25, -8), (50, -14), (44, 3), (48, 12), (22, 7), (-15, 17)], float)


def fish(rng, depth=1.0, *, mirrored=False, label="fish", centre=(200, 150), **fields):
    points = np.vstack([CORNERS, (-36, -2)]) * (1, depth) + rng.normal(0, 0.4, (len(CORNERS) + 1, 2))
    angle = rng.uniform(-0.4, 0.4)
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    points = points * (-1 if mirrored else 1, 1) @ turn * rng.uniform(1.2, 1.8) + centre
    keypoints = np.column_stack([points[[0, 2, 5, 8, 9]], np.full(len(NAMES), 2.0)])
    return Annotation(label, Box.around(points), **{"polygons": (points[:-1],), "keypoints": keypoints} | fields)


def pictured(folder, name, *annotations, **fields):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", SIZE, "grey").save(folder / name)
    return AnnotatedImage(folder / name, name, SIZE, annotations, **fields)


def data_set(images, names=NAMES):
    labels = tuple(dict.fromkeys(one.label for image in images for one in image.annotations))
    return DataSet(tuple(images), labels, categories=tuple(Category(one, keypoints=names) for one in labels))


def two_lakes(folder, count=6):
    """Those of the south are a fifth deeper."""
    rng = np.random.default_rng(0)
    lakes = (("north", 1.0), ("south", 1.2))
    return data_set(
        [pictured(folder, f"{lake}/{n}.png", fish(rng, depth)) for lake, depth in lakes for n in range(count)]
    )
