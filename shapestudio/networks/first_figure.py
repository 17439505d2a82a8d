"""The figure network of format 1. It reads the maps of the first feature network."""

from dataclasses import dataclass

import numpy as np

from shapestudio.geometry.boxes import Box
from shapestudio.networks.features import FIRST_FEATURES, FeatureMaps
from shapestudio.networks.figure_finder import Answer, Prompts
from shapestudio.networks.runtime import planes, run_shipped
from shapestudio.networks.shipped import ShippedNetwork


@dataclass(frozen=True)
class FirstFigureFinder(ShippedNetwork):
    object_size: int = 176
    margin: float = 0.15
    fixed_side: None = None

    def encode(self, rgb: np.ndarray) -> "FirstEncoding":
        return FirstEncoding(rgb, FIRST_FEATURES.run(rgb))


@dataclass(frozen=True, eq=False)
class FirstEncoding:
    rgb: np.ndarray
    maps: FeatureMaps

    def answer(self, prompts: Prompts) -> Answer:
        """It knows nothing of clicks or neighbours, and has no measure of its confidence."""
        inside = box_mask(prompts.box or Box(0, 0, *self.rgb.shape[1::-1]), self.rgb.shape)
        prior = inside / 2 if prompts.silhouette is None else prompts.silhouette
        boundaries, texture, appearance = self.maps
        stack = planes(self.rgb, boundaries, inside, prior)
        logits = run_shipped(FIRST_FIGURE.file, planes=stack, texture=texture[None], appearance=appearance[None])[0]
        return Answer(logits[0, :, : inside.shape[0], : inside.shape[1]], np.array([0.5]), texture)


FIRST_FIGURE = FirstFigureFinder("figure-1", "figure.onnx")


def box_mask(box: Box, shape: tuple[int, ...]) -> np.ndarray:
    left, top, right, bottom = np.maximum(np.round(box), 0).astype(int)
    mask = np.zeros(shape[:2], np.float32)
    mask[top:bottom, left:right] = 1
    return mask
