"""Arrays of any depth and channel count as plain 8-bit pictures."""

import numpy as np

from shapestudio.errors import InputError
from shapestudio.io.levels import bands_of, eight_bit_shares, eight_bits


def as_rgb(array: np.ndarray) -> np.ndarray:
    """Grey (h, w), grey and alpha, RGB or RGBA of any numeric type as uint8 RGB (h, w, 3), over white."""
    colour, alpha = split_alpha(array)
    if alpha is not None and alpha.min() < 255:
        colour = np.require(colour, requirements="O")  # 8-bit colour is a view of the caller's array.
        for band, opacity in zip(bands_of(colour), bands_of(alpha), strict=True):
            band[:] = 255 - ((255 - band).astype(np.uint16) * opacity[..., None] + 127) // 255
    return np.repeat(colour, 3, axis=2) if colour.shape[2] == 1 else np.ascontiguousarray(colour)


def split_alpha(array: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    """The uint8 colour (h, w, 1 or 3) and, if there is one, the uint8 opacity (h, w)."""
    array = np.asarray(array)
    planes = array[..., None] if array.ndim == 2 else array
    if planes.ndim != 3 or planes.shape[2] > 4 or not planes.size or planes.dtype.kind not in "buif":
        raise InputError(
            f"an array of shape {array.shape} and type {array.dtype} is not an image: "
            "give numbers of shape (height, width), or (height, width, channels) with 1 to 4 channels"
        )
    if planes.shape[2] in (1, 3):
        return eight_bits(planes), None
    return eight_bits(planes[..., :-1]), eight_bit_shares(planes[..., -1:])[..., 0]
