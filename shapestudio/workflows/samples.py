"""The sample photographs that come with scikit-image."""

from functools import cache

import numpy as np

EVERYDAY = ("coffee", "rocket", "chelsea", "astronaut")
SAMPLES = (*EVERYDAY, "gravel", "brick", "grass")


@cache
def sample_photograph(name: str) -> np.ndarray:
    """uint8 RGB."""
    import skimage.data

    picture = getattr(skimage.data, name)()
    return picture if picture.ndim == 3 else np.dstack([picture] * 3)
