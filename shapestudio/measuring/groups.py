"""Objects divided by a column, for colouring and for comparing means."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from shapestudio.measuring.table import Column

MOST_GROUPS = 12
"""More cannot be told apart by colour."""
NO_VALUE, OTHERS = "(none)", "(others)"


class Groups(NamedTuple):
    names: tuple[str, ...]
    of_row: np.ndarray
    """The index of each object's group."""
    colours: tuple[str, ...] = ()
    """Where they have some of their own, as classes do."""

    def members(self, rows: np.ndarray) -> list[np.ndarray]:
        """For each group, the places in `rows` of its objects."""
        return [np.flatnonzero(self.of_row[rows] == group) for group in range(len(self.names))]


def one_group(count: int) -> Groups:
    return Groups(("All",), np.zeros(count, int))


def groups_by(column: Column) -> Groups:
    """Many different numbers are divided at their quartiles. Of many different texts, the rarest share a group."""
    known = column.values[column.is_filled]
    values, indices, counts = np.unique(known, return_inverse=True, return_counts=True)
    if len(values) <= MOST_GROUPS:
        names = [f"{one:g}" if column.is_numeric else one for one in values]
    elif column.is_numeric:
        edges = np.unique(np.quantile(known, np.linspace(0, 1, 5)))
        names, indices = (
            [f"{low:.4g} to {high:.4g}" for low, high in pairwise(edges)],
            np.searchsorted(edges[1:-1], known),
        )
    else:
        common = np.sort(np.argsort(-counts, stable=True)[: MOST_GROUPS - 1])
        places = np.full(len(values), len(common))
        places[common] = np.arange(len(common))
        names, indices = [*values[common], OTHERS], places[indices]
    of_row = np.full(len(column.values), len(names))
    of_row[column.is_filled] = indices
    return Groups((*names, *[NO_VALUE] * (not column.is_filled.all())), of_row)
