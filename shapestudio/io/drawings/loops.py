"""Closed outlines from lines and arcs that lie loose in a file, as CAD programs save them."""

from collections.abc import Sequence

import numpy as np
import shapely

from shapestudio.geometry.strokes import is_closed

_MEETING = 2e-4
"""Of the drawing's size. Ends that are nearer to each other are the same point, written with few digits."""
SLIP = 5e-3
"""Of a chain's size. A gap as small as this is a slip of the hand, and is closed."""
_SAME_RING = 5e-4
"""Of a ring's size. One that was drawn again, from other kinds of curve, differs by less."""


def join_loops(pieces: Sequence[np.ndarray]) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """The rings, and the chains that close nothing. Lines that only cross are not joined, and a repeat counts once."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    rings = [one for one in pieces if is_closed(one)]
    if not (loose := _distinct([one for one in pieces if not is_closed(one)])):
        return _once_each(rings), []
    ends = np.concatenate([one[[0, -1]] for one in loose])
    firsts = _first_of_each_cluster(ends, _MEETING * np.ptp(np.concatenate(loose), axis=0).max())
    loose = [np.vstack([ends[a], one[1:-1], ends[b]]) for one, (a, b) in zip(loose, firsts.reshape(-1, 2), strict=True)]
    links = coo_array((np.ones(len(loose)), (firsts[::2], firsts[1::2])), shape=(len(ends),) * 2)
    groups = connected_components(links, directed=False)[1][firsts[::2]]
    chains: list[np.ndarray] = []
    order = np.argsort(groups, kind="stable")
    for members in np.split(order, np.flatnonzero(np.diff(groups[order])) + 1):
        lines = [shapely.LineString(one) for one in _distinct([loose[i] for i in members]) if np.ptp(one, axis=0).any()]
        faces, *rest = shapely.polygonize_full(lines) if lines else [shapely.Polygon()]
        # Lines across a face, such as those of a bend, cut it into several.
        outlines = shapely.get_exterior_ring(shapely.get_parts(shapely.union_all(shapely.get_parts(faces))))
        rings += [shapely.get_coordinates(one) for one in outlines if one is not None and not one.is_empty]
        left = shapely.multilinestrings(shapely.get_parts(rest)) if shapely.get_parts(rest).size else None
        chains += map(shapely.get_coordinates, shapely.get_parts(shapely.line_merge(left))) if left else []
    nearly = [len(one) > 3 and gap_of(one) < SLIP for one in chains]
    rings += [np.vstack([one[:-1], one[:1]]) for one, closes in zip(chains, nearly, strict=True) if closes]
    return _once_each(rings), [one for one, closes in zip(chains, nearly, strict=True) if not closes]


def gap_of(chain: np.ndarray) -> float:
    """The distance between its ends, as a share of its size."""
    return float(np.hypot(*(chain[0] - chain[-1])) / np.ptp(chain, axis=0).max())


def _first_of_each_cluster(points: np.ndarray, reach: float) -> np.ndarray:
    """For each point, the index of one within reach, or its own. The ends of one piece stay apart."""
    from scipy.spatial import KDTree

    # Exact meetings come first, so that the short pieces of a fine curve do not collapse.
    _, firsts, inverse, counts = np.unique(
        np.round(points / (reach * 1e-3 or 1)), axis=0, return_index=True, return_inverse=True, return_counts=True
    )
    chosen, lone = firsts[inverse], firsts[counts == 1]
    if len(lone) > 1:
        distances, nearest = KDTree(points[lone]).query(points[lone], k=2)
        mutual = (distances[:, 1] <= reach) & (nearest[nearest[:, 1], 1] == np.arange(len(lone)))
        chosen[lone[mutual]] = np.minimum(lone, lone[nearest[:, 1]])[mutual]
        lone = lone[~mutual]
    # An arc's end is computed, and so misses a corner at which the written ends of other lines meet.
    if len(lone) and len(corners := firsts[counts > 1]):
        distances, nearest = KDTree(points[corners]).query(points[lone])
        is_near = (distances <= reach) & (corners[nearest] != chosen[lone ^ 1])
        chosen[lone[is_near]] = corners[nearest[is_near]]
    return chosen


def _measures(stroke: np.ndarray) -> np.ndarray:
    """Its centre, length, width and height, which do not depend on where it starts."""
    steps = np.hypot(*np.diff(stroke, axis=0).T)
    middle = steps @ (stroke[1:] + stroke[:-1]) / (2 * steps.sum() or 1)
    return np.array([*middle, steps.sum(), *np.ptp(stroke, axis=0)])


def _once_each(rings: Sequence[np.ndarray]) -> list[np.ndarray]:
    """A second ring in the same place would be a hole that leaves nothing, or would fill a hole again."""
    from scipy.spatial import KDTree

    if len(rings := _distinct(rings)) < 2:
        return rings
    measures = np.array(list(map(_measures, rings)))
    distances, nearest = KDTree(measures).query(measures, k=min(len(rings), 8), p=np.inf)
    is_same = distances <= _SAME_RING * measures[:, 3:].max(axis=1, keepdims=True)
    is_repeat = (is_same & (nearest < np.arange(len(rings))[:, None])).any(axis=1)
    return [one for one, repeats in zip(rings, is_repeat, strict=True) if not repeats]


def _distinct(strokes: Sequence[np.ndarray]) -> list[np.ndarray]:
    def key(stroke: np.ndarray) -> tuple[str, ...]:
        # The two diagonals of a square have the same measures, but not the same ends.
        ends = () if is_closed(stroke) else min(stroke[[0, -1]].tolist())
        return tuple(f"{one:z.6f}" for one in (*_measures(stroke), *ends))

    return list({key(one): one for one in strokes}.values())
