"""Pictures of red discs and blue bars, whose annotations hold one mistake of each kind."""

from dataclasses import replace

import cv2
import numpy as np
from PIL import Image

from shapestudio.annotations import AnnotatedImage, Annotation, DataSet
from shapestudio.geometry.boxes import Box

_ANGLES = np.linspace(0, 2 * np.pi, 32, endpoint=False)
_SHAPES = {
    "disc": (22 * np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)]), (205, 50, 40)),
    "bar": (np.array([[-28, -9], [22, -12], [28, 9], [-22, 12]]), (40, 70, 200)),
}
PLANTED = {
    ("0.png", 0): "wrong class",
    ("1.png", 2): "poor outline",
    ("2.png", 4): "odd size",
    ("3.png", 6): "duplicate",
}
"""By the image and the object's place in it."""


def sound_counters(folder, count=6):
    folder.mkdir(parents=True, exist_ok=True)
    return DataSet(tuple(_scene(folder / f"{n}.png", np.random.default_rng(n)) for n in range(count)), tuple(_SHAPES))


def spoiled_counters(folder):
    data = sound_counters(folder)
    objects = [list(image.annotations) for image in data.images]
    objects[0][0] = replace(objects[0][0], label="bar")
    objects[1][2] = replace(objects[1][2], polygons=(objects[1][2].polygons[0][:17],))
    objects[2][4] = Annotation("disc", Box.centred(*objects[2][4].box.centre, 8, 8))
    objects[3].append(Annotation("bar", objects[3][1].box.grown(1)))
    images = (replace(image, annotations=tuple(own)) for image, own in zip(data.images, objects, strict=True))
    return replace(data, images=tuple(images))


def _scene(path, random):
    rgb, objects = random.normal(185, 5, (220, 330, 3)).astype(np.uint8), []
    for place in range(6):
        label = tuple(_SHAPES)[place % 2]
        ring, colour = _SHAPES[label]
        ring = ring * random.uniform(0.9, 1.1) + 110 * np.array([place % 3, place // 3]) + random.uniform(45, 65, 2)
        cv2.fillPoly(rgb, [np.round(16 * (ring - 0.5)).astype(np.int32)], colour, cv2.LINE_AA, shift=4)
        objects.append(Annotation(label, Box.around(ring), (ring,)))
    Image.fromarray(rgb).save(path)
    return AnnotatedImage(path, path.name, (330, 220), tuple(objects))
