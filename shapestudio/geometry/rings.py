"""Polygons with holes, as the single rings that annotation formats hold."""

from collections.abc import Sequence

import numpy as np

from shapestudio.geometry.strokes import distances

FORKS, ENTRIES = 500, 50
"""A detour is the shortest between about this many points of the first ring and of the other."""


def join_rings(rings: Sequence[np.ndarray]) -> np.ndarray:
    """One ring that fills as all of them do, by a detour of no width from the first to each of the others."""
    first, *others = rings
    if not others:
        return first
    stride, detours = len(first) // FORKS + 1, []
    for ring in others:
        step = len(ring) // ENTRIES + 1
        apart = distances(first[::stride], ring[::step])
        fork, entry = np.multiply(divmod(apart.argmin(), apart.shape[1]), (stride, step)).tolist()
        detours.append((fork, np.concatenate([ring[entry:], ring[: entry + 1]])))
    pieces, done = [], 0
    for fork, detour in sorted(detours, key=lambda pair: pair[0]):
        pieces += [first[done : fork + 1], detour]
        done = fork
    return np.concatenate([*pieces, first[done:]])
