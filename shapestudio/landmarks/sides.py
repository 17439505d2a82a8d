"""Which landmarks trade names in a mirror."""

import re
from collections.abc import Sequence

import numpy as np

SYMMETRIC = 0.035
"""In diagonals: how far, on average, the mirror images of symmetric landmarks lie from their twins."""

_WORD = re.compile(r"left|right|(?<![a-z])[lr](?![a-z])")
_OTHER = {"left": "right", "right": "left", "l": "r", "r": "l"}


def counterparts(names: Sequence[str], declared: object = None) -> tuple[int, ...]:
    """For each landmark the place of the one that it becomes, which is its own unless it has a twin.

    `declared` is what an annotation file says of that. Otherwise twins are known by names such as "left ear" and
    "right ear", "earL" and "earR", or "L1" and "R1".
    """
    if isinstance(declared, list | tuple) and is_pairing(declared, len(names)):
        return tuple(declared)
    plain = [re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", name).lower() for name in names]
    twins = [_WORD.sub(lambda word: _OTHER[word[0]], name) for name in plain]
    return tuple(
        plain.index(twin) if plain.count(twin) == plain.count(plain[place]) == 1 else place
        for place, twin in enumerate(twins)
    )


def are_symmetric(points: np.ndarray) -> bool:
    """Whether a mirror through the middle of the box lays landmarks (n,), as x + iy in diagonals, on each other."""
    if len(points) < 3:
        return False
    centre, axes = points.mean(), np.exp(1j * np.radians(np.arange(0, 180, 3)))
    points, axes = points - centre, axes[np.abs((centre * axes.conj()).imag) < 2 * SYMMETRIC]
    # Many landmarks close together have a neighbour near any place.
    spacing = np.median(np.sort(np.abs(points - points[:, None]), axis=1)[:, 1])
    misfits = (np.abs(points.conj() * axis**2 - points[:, None]).min(axis=1).mean() for axis in axes)
    return bool(min(misfits, default=np.inf) < min(SYMMETRIC, spacing / 2))


def is_pairing(places: Sequence[object], count: int) -> bool:
    return len(places) == count and all(
        isinstance(other, int) and 0 <= other < count and places[other] == place for place, other in enumerate(places)
    )
