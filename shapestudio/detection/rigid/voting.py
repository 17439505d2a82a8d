"""Proposing poses at every angle and size, from pairs of edges.

Suppose that one piece of edge, the anchor, is a certain point of the outline. That fixes the part's angle, and leaves
only its size open. Each other piece nearby then votes for the points and sizes that would put it on the outline too.
Two angles describe a pair, whatever its pose, so a table made from the drawing lists these votes. A hidden stretch only
costs its own votes, and the sign of an edge's contrast is never looked at.
"""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from shapestudio.compiled import kernel
from shapestudio.detection.rigid.edges import Pieces
from shapestudio.detection.rigid.outline import Samples

STRETCHES = 64
"""The outline is cut into so many, one for each bit of a word. Each votes at most once for a pose."""
SIZES = 8
"""Tried in each doubling."""
_BEARINGS, _TURNS = 60, 18
"""Steps in a full turn of the direction to the other piece, and in half a turn of its normal."""
_NEAREST, _FURTHEST = 0.1, 0.8
"""Of the part's size. A nearer pair has no sure direction, and further ones cost more than they add."""
_DISTANCES = math.ceil(SIZES * math.log2(2 * _FURTHEST / _NEAREST)) + 1
_ANCHORS = 2000
"""For one doubling of the size, unless the image is so large that each tile would have fewer than one or two."""
_PIECES_A_PIXEL, _MOST_PIECES = 0.6, 20
"""The strongest of a tile, by its side. It is half as wide as the smallest part, so only texture has more."""


@dataclass(frozen=True, eq=False)
class VoteTable:
    anchors: Samples
    """The points of the outline that an anchor may be. Each has two rows of votes, for the two signs of contrast."""
    spans: np.ndarray
    """(bearing and turn, distance, 2): where the entries begin and end that lead to a size within the doubling."""
    cells: np.ndarray
    """For each entry; adding the pair's distance gives its place among the votes."""
    bits: np.ndarray
    """For each entry, the stretches that vote."""


@dataclass(frozen=True, eq=False)
class Proposals:
    """Poses in pixels of the level, the best first."""

    centres: np.ndarray
    turns: np.ndarray
    anchors: np.ndarray
    votes: np.ndarray
    """The share of the outline's stretches."""


def vote_table(outline: Samples, anchors: Samples) -> VoteTable:
    partners = outline[outline.spread(4 * STRETCHES)]
    apart = (partners.points - anchors.points[:, None]) * np.conj(anchors.normals)[:, None]
    turn = np.angle(partners.normals * np.conj(anchors.normals)[:, None])
    # A pair on one straight line says nothing of the size, and every long edge has many.
    in_line = (np.abs(apart.real) < 0.06 * np.abs(apart)) & (np.abs(np.sin(turn)) < 0.12)
    anchor, partner = np.nonzero((np.abs(apart) >= _NEAREST) & (np.abs(apart) <= _FURTHEST) & ~in_line)
    apart, turn = apart[anchor, partner], turn[anchor, partner]
    distance = SIZES * np.log2(np.abs(apart) / _NEAREST)
    entries = []
    for leeway in (-1, 1):
        bearing = np.floor(np.angle(apart) / (2 * np.pi) * _BEARINGS + 0.3 * leeway).astype(int)
        for slack in (-1, 1):
            steps = np.floor(turn / np.pi * _TURNS + 0.4 * slack + 0.5).astype(int) % _TURNS
            rounded = np.round(distance + 0.2 * slack * leeway).astype(int).clip(0)
            for sign in (0, 1):
                key = (bearing + sign * _BEARINGS // 2) % _BEARINGS * _TURNS + steps
                entries.append(((key * 64 + rounded) * 1024 + 2 * anchor + sign) * STRETCHES + partner // 4)
    codes, stretches = np.divmod(np.sort(np.concatenate(entries)), STRETCHES)
    firsts = np.flatnonzero(np.diff(codes, prepend=-1))
    bits = np.bitwise_or.reduceat(np.uint64(1) << stretches.astype(np.uint64), firsts)
    places, rows = np.divmod(codes[firsts], 1024)
    keys, distances = np.arange(_BEARINGS * _TURNS)[:, None] * 64, np.arange(_DISTANCES)
    bounds = np.stack([keys + np.maximum(distances - SIZES + 1, 0), keys + distances + 1], axis=-1)
    spans, cells = np.searchsorted(places, bounds), rows * SIZES - places % 64
    return VoteTable(anchors, spans.astype(np.int32), cells.astype(np.int16), bits)


def propose(table: VoteTable, pieces: Pieces, smallest: float, shape: tuple[int, ...]) -> Proposals:
    """The best pose of each anchor, for parts from `smallest` pixels across to twice that. `shape` is the level's."""
    tile = smallest / 2
    rows, columns = (int(side / tile) + 1 for side in shape)
    tiles = (pieces.points.imag // tile * columns + pieces.points.real // tile).astype(int)
    order = np.lexsort((-pieces.strengths, tiles))
    ranks = np.arange(len(order)) - np.searchsorted(tiles[order], tiles[order])
    kept = ranks < min(_PIECES_A_PIXEL * tile, _MOST_PIECES)
    order, ranks = order[kept], ranks[kept]
    quota = max(np.searchsorted(np.bincount(ranks).cumsum(), _ANCHORS), 1 + (tile > 20))
    anchors = np.flatnonzero(ranks < quota)
    points, normals = pieces.points[order], pieces.normals[order]
    starts = np.searchsorted(tiles[order], np.arange(rows * columns + 1))
    cells, counts = _vote(
        points / smallest, np.angle(normals), starts, columns, anchors, *_polar_grid(),
        table.spans, table.cells, table.bits, 2 * len(table.anchors) * SIZES,
    )  # fmt: skip
    best = np.argsort(-counts, kind="stable")
    anchors, (rows_won, sizes) = anchors[best], np.divmod(cells[best], SIZES)
    own = table.anchors[rows_won // 2]
    turns = smallest * 2 ** (sizes / SIZES) * normals[anchors] * np.conj(own.normals) * (1 - 2 * (rows_won % 2))
    return Proposals(points[anchors] - turns * own.points, turns, points[anchors], counts[best] / STRETCHES)


_GRID = 64
"""Steps to the smallest size, in the table that stands in for an arc tangent and a logarithm."""
_GRID_REACH = math.ceil(2 * _FURTHEST * _GRID)


@cache
def _polar_grid() -> tuple[np.ndarray, np.ndarray]:
    """For each step across and down: its direction in bearings, and its distance, or -1 if that is out of range."""
    steps = np.arange(-_GRID_REACH, _GRID_REACH + 1) / _GRID
    apart = steps + 1j * steps[:, None]
    distances = np.round(SIZES * np.log2(np.maximum(np.abs(apart), 1e-3) / _NEAREST))
    distances[(distances < 0) | (distances >= _DISTANCES)] = -1
    return (np.angle(apart) / (2 * np.pi) * _BEARINGS).astype(np.float32), distances.astype(np.int8)


@kernel
def _vote(
    points: np.ndarray,
    angles: np.ndarray,
    starts: np.ndarray,
    columns: int,
    anchors: np.ndarray,
    bearings: np.ndarray,
    distances: np.ndarray,
    spans: np.ndarray,
    cells: np.ndarray,
    bits: np.ndarray,
    size: int,
) -> tuple[np.ndarray, np.ndarray]:
    """For each anchor, the cell with the most stretches and their number. Points are in smallest sizes, by tile."""
    rows, reach = (len(starts) - 1) // columns, 2 * _FURTHEST
    votes = np.zeros(size, np.uint64)
    winners, counts = np.zeros(len(anchors), np.int64), np.zeros(len(anchors), np.int64)
    pairs = np.empty((len(points), 3), np.uint32)
    for number, anchor in enumerate(anchors):
        x, y = points[anchor].real, points[anchor].imag
        facing = angles[anchor] / (2 * np.pi) * _BEARINGS - 2 * _BEARINGS
        left, right = max(int(2 * (x - reach)), 0), min(int(2 * (x + reach)), columns - 1)
        # The pairs are listed first and without a branch, so that their look-ups overlap.
        listed = 0
        for row in range(max(int(2 * (y - reach)), 0), min(int(2 * (y + reach)) + 1, rows)):
            for other in range(starts[row * columns + left], starts[row * columns + right + 1]):
                dx, dy = points[other].real - x, points[other].imag - y
                scale = _GRID * (dx * dx + dy * dy < reach * reach)
                i, j = np.uint32(dy * scale + _GRID_REACH + 0.5), np.uint32(dx * scale + _GRID_REACH + 0.5)
                bearing = np.uint32(bearings[i, j] - facing) % np.uint32(_BEARINGS)
                turn = np.uint32(((angles[other] - angles[anchor]) / np.pi + 3) * _TURNS + 0.5) % np.uint32(_TURNS)
                key, distance = bearing * np.uint32(_TURNS) + turn, np.uint32(max(distances[i, j], 0))
                first, last = spans[key, distance, 0], spans[key, distance, 1]
                pairs[listed, 0], pairs[listed, 1], pairs[listed, 2] = first, last, distance
                listed += (distances[i, j] >= 0) & (first < last)
        for pair in range(listed):
            distance = pairs[pair, 2]
            for entry in range(pairs[pair, 0], pairs[pair, 1]):
                votes[np.uint32(cells[entry] + distance)] |= bits[entry]
        best = np.int64(0)
        for cell in range(size):
            word = votes[cell]
            votes[cell] = 0
            word -= (word >> np.uint64(1)) & np.uint64(0x5555555555555555)
            word = (word & np.uint64(0x3333333333333333)) + ((word >> np.uint64(2)) & np.uint64(0x3333333333333333))
            word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
            best = max(best, np.int64((word * np.uint64(0x0101010101010101)) >> np.uint64(56)) * size + cell)
        counts[number], winners[number] = best // size, best % size
    return winners, counts
