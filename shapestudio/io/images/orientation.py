"""Turning stored pixels upright."""

import numpy as np


def upright(pixels: np.ndarray, orientation: int) -> np.ndarray:
    """`orientation` is the EXIF code. `pixels` may be overwritten."""
    if orientation == 1:
        return pixels
    mirror = {2: (1,), 3: (0, 1), 4: (0,), 6: (1,), 7: (0, 1), 8: (0,)}.get(orientation, ())
    if pixels.dtype != np.uint8 or pixels.shape[2:] != (3,):
        return np.flip(pixels.swapaxes(0, 1) if orientation >= 5 else pixels, mirror)
    import cv2  # Several times as fast on photographs.

    pixels = cv2.transpose(pixels) if orientation >= 5 else np.ascontiguousarray(pixels)
    return cv2.flip(pixels, mirror[0] if len(mirror) == 1 else -1, dst=pixels) if mirror else pixels
