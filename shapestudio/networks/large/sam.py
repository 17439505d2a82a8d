"""SAM 2.1 (tiny) as a figure finder. It sees a close-up, not the whole image."""

from dataclasses import dataclass

import cv2
import numpy as np

from shapestudio.geometry.boxes import Box
from shapestudio.networks.figure_finder import Answer, Prompts
from shapestudio.networks.large import sessions
from shapestudio.networks.large.weights import DINO, SAM

SIDE = 448
CELLS = SIDE // 16
MASK_SIDE = SIDE // 4
TOP_LEFT, BOTTOM_RIGHT = 2, 3
"""SAM's kinds of point, after 0 for a click that removes and 1 for one that adds."""
REACH = 0.15
"""How far beyond the box and the clicks logits are made, as a share of their extent."""
FAR_STEP = 2
"""Of the cells far from the object, the decoder sees one in so many along each axis, in a third of the time."""
LENIENCE = 0.3
"""A logit. When in doubt SAM leaves parts out, thin ones above all, more often than it takes too much."""
SUREST = 1e-5
"""A silhouette's 0 and 1 stand for logits of about ±11, as in SAM's own masks."""


@dataclass(frozen=True)
class Sam:
    name: str = "sam2.1-hiera-tiny"
    object_size: int = SIDE
    margin: float = 0.2
    fixed_side: int = SIDE

    def require(self) -> None:
        """A class that is outlined with it keeps its appearance in DINOv2's terms."""
        SAM.require()
        DINO.require()

    def encode(self, rgb: np.ndarray) -> "SamEncoding":
        height, width = rgb.shape[:2]
        square = cv2.resize(
            rgb, (SIDE, SIDE), interpolation=cv2.INTER_AREA if min(height, width) > SIDE else cv2.INTER_LINEAR
        )
        coarse, middle, fine = sessions.run_large("sam_encoder.onnx", SAM, rgb=square)
        return SamEncoding((width, height), {"coarse": coarse, "middle": middle, "fine": fine})


@dataclass(frozen=True, eq=False)
class SamEncoding:
    size: tuple[int, int]
    maps: dict[str, np.ndarray]

    def answer(self, prompts: Prompts) -> Answer:
        """The first reading is meant for prompts that leave no doubt; the others are a part, more, and the whole."""
        points, kinds = prompts.clicks[:, :2] / self.size, prompts.clicks[:, 2]
        first, last = np.zeros(2), np.full(2, CELLS)
        if prompts.box is not None:
            points = np.vstack([np.reshape(prompts.box, (2, 2)) / self.size, points])
            kinds = np.concatenate([[TOP_LEFT, BOTTOM_RIGHT], kinds])
            reach = REACH * np.ptp(points, axis=0)
            first = np.clip(np.floor((points.min(axis=0) - reach) * CELLS - 0.25), 0, CELLS - 1)
            last = np.clip(np.ceil((points.max(axis=0) + reach) * CELLS + 0.25), first + 1, CELLS)
        mask = np.zeros((MASK_SIDE, MASK_SIDE), np.float32)
        if prompts.silhouette is not None:
            share = np.clip(cv2.resize(prompts.silhouette, mask.shape), SUREST, 1 - SUREST)
            mask = np.log(share / (1 - share))
        features, readers, confidences = sessions.run_large(
            "sam_decoder.onnx",
            SAM,
            **self.maps,
            seen=_seen_cells(first.astype(int), last.astype(int)),
            window=(last - first)[::-1].astype(np.int64),
            points=points.astype(np.float32),
            kinds=kinds.astype(np.int64),
            mask=mask,
            has_mask=np.array([prompts.silhouette is not None], np.float32),
        )
        extent = Box.around(np.array([first, last]) / CELLS * self.size)
        logits = (features @ readers.T).transpose(2, 0, 1) + np.float32(LENIENCE)
        return Answer(logits, confidences[0], features.transpose(2, 0, 1), extent)


def _seen_cells(first: np.ndarray, last: np.ndarray) -> np.ndarray:
    """Those of the window from `first` up to `last`, then those around it."""
    (left, top), (right, bottom) = first, last
    cells, around = np.arange(CELLS**2, dtype=np.int64).reshape(CELLS, CELLS), np.zeros((CELLS, CELLS), bool)
    around[::FAR_STEP, ::FAR_STEP] = around[max(top - 1, 0) : bottom + 1, max(left - 1, 0) : right + 1] = True
    around[top:bottom, left:right] = False
    return np.concatenate([cells[top:bottom, left:right], cells[around]], axis=None)
