"""The figure finder that ships in the package. It looks at each object afresh, so there is nothing to encode ahead."""

from dataclasses import dataclass, replace

import numpy as np

from shapestudio.geometry.boxes import Box
from shapestudio.networks.figure_finder import Answer, Prompts, chances
from shapestudio.networks.figure_view import BEYOND, SIDE, SMALL_SIDE, FigureView
from shapestudio.networks.runtime import run_shipped
from shapestudio.networks.shipped import ShippedNetwork

TINY = 170
"""The length of a view, in the close-up's pixels, up to which the small side shows all that there is to see.

Close-ups are enlarged up to three times, and an object that needs less has a longer view than this.
"""


@dataclass(frozen=True)
class SmallFigureFinder(ShippedNetwork):
    name: str = "figure-2"
    file: str = "figure-2.onnx"
    object_size: int = 180
    margin: float = 0.2
    fixed_side: None = None

    def encode(self, rgb: np.ndarray) -> "SmallEncoding":
        return SmallEncoding(self.file, rgb)


@dataclass(frozen=True, eq=False)
class SmallEncoding:
    file: str
    rgb: np.ndarray

    def answer(self, prompts: Prompts) -> Answer:
        """Logits for each pixel of its own view, and 16 features at half that resolution."""
        if prompts.box is None:
            view = FigureView(Box(0, 0, *self.rgb.shape[1::-1]), SIDE)
        else:
            # A click that adds beyond the box says that the box was too small.
            box = Box.around(np.vstack([prompts.box.corners, prompts.clicks[prompts.clicks[:, 2] > 0, :2]]))
            view, prompts = FigureView.around(box, SIDE), replace(prompts, box=box)
            if max(view.region.width, view.region.height) <= TINY:
                view = replace(view, side=SMALL_SIDE)
        rgb = view.cut(self.rgb, BEYOND).transpose(2, 0, 1).astype(np.float32, order="C")
        logits, features, _ = run_shipped(self.file, rgb=rgb[None], prompts=view.planes(prompts)[None])
        return Answer(logits[0], np.array([_expected_overlap(logits)]), features[0], view.region)


def _expected_overlap(logits: np.ndarray) -> float:
    likely, inside = chances(logits), logits > 0
    return float(likely[inside].sum() / max(inside.sum() + likely[~inside].sum(), 1))
