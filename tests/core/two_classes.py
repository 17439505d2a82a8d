"""Scenes of fish and of the same fish standing on their heads, as two classes."""

from dataclasses import replace

import numpy as np

from shapestudio.annotations import Annotation
from shapestudio.geometry.boxes import Box
from shapestudio.workflows.synthetic import HEIGHT, WIDTH, SyntheticImage, draw_scene

LABELS = ("fish", "diver")


def two_class_scene(seed):
    level, standing = draw_scene(seed), draw_scene(seed + 100)
    rgb = np.full((WIDTH, WIDTH + HEIGHT, 3), 128, np.uint8)
    rgb[:HEIGHT, :WIDTH], rgb[:, WIDTH:] = level.rgb, standing.rgb.transpose(1, 0, 2)
    diver = Annotation("diver", Box.around(standing.objects[0].box.corners[:, ::-1] + (WIDTH, 0)))
    return SyntheticImage(rgb, (replace(level.objects[0], polygons=(), strokes=()), diver))
