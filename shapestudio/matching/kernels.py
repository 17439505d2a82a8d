"""The compiled steps of TPS-RPM. All lengths are in model units."""

import numpy as np

from shapestudio.compiled import kernel

REACH = 3.0
"""Pairs further apart than this many √T, or as unlikely for their orientations, are left out of M."""
ORIENTATION_SHARPNESS = 6.0
"""Times the squared sine between two tangents, in a pair's exponent: 20° halves its weight."""
OUTLIER = 0.1
"""The outlier column: a point counts as half matched on an edge of this strength."""
NORMALISATIONS = 2
"""Turns of normalising M's rows and columns. With the outlier entries, it settles quickly."""
SMALLEST_WEIGHT = 0.02
"""Added to each point's mass in the fit, so that an unmatched stretch of the shape stays where it is."""
CELL = 0.05
"""The side of the grid in which edgels are looked up: about the reach of the last iteration."""


@kernel
def sort_into_grid(edgels: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For edgels (n, 5): their order by cell, where each cell starts in it, and the grid's left, top, columns, rows."""
    left = top = right = bottom = 0.0
    for i in range(len(edgels)):
        left, right = min(left, edgels[i, 0]), max(right, edgels[i, 0])
        top, bottom = min(top, edgels[i, 1]), max(bottom, edgels[i, 1])
    columns, rows = int((right - left) / CELL) + 2, int((bottom - top) / CELL) + 2
    cells, starts = np.empty(len(edgels), np.int64), np.zeros(columns * rows + 2, np.int64)
    for i in range(len(edgels)):
        cells[i] = int((edgels[i, 1] - top) / CELL) * columns + int((edgels[i, 0] - left) / CELL)
        starts[cells[i] + 2] += 1
    for cell in range(2, len(starts)):
        starts[cell] += starts[cell - 1]
    order = np.empty(len(edgels), np.int64)
    for i in range(len(edgels)):
        order[starts[cells[i] + 1]] = i
        starts[cells[i] + 1] += 1
    grid = np.empty(4)
    grid[0], grid[1], grid[2], grid[3] = left, top, columns, rows
    return order, starts, grid


@kernel
def apply_spline(basis: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    result = np.empty((len(basis), 2))
    for a in range(len(basis)):
        x = y = 0.0
        for j in range(len(coefficients)):
            x += basis[a, j] * coefficients[j, 0]
            y += basis[a, j] * coefficients[j, 1]
        result[a, 0], result[a, 1] = x, y
    return result


@kernel
def _decay(x: float) -> float:
    """exp(−x) within `REACH`, to five digits. Unlike the library's, it vectorises."""
    t = x / 16
    return (1 - t * (1 - t / 2 * (1 - t / 3 * (1 - t / 4 * (1 - t / 5 * (1 - t / 6)))))) ** 16


@kernel
def correspond(
    points: np.ndarray, tangents: np.ndarray, edgels: np.ndarray, starts: np.ndarray, grid: np.ndarray, sigma: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The sparse matrix M as row starts, columns and values. An edgel is x, y, tangent, and strength × length."""
    count, reach, grid_columns = len(points), REACH * sigma, int(grid[2])
    # Unsigned indices need no check for being negative.
    rows = np.zeros(count + 1, np.uint32)
    columns, values = np.empty(count * len(edgels), np.uint32), np.empty(count * len(edgels))
    # With this factor a row sums to the strength of the edge that its point lies on, at any temperature.
    density, falloff, filled = 1 / (np.sqrt(2 * np.pi) * sigma), 0.5 / sigma**2, 0
    for a in range(count):
        x, y = points[a, 0], points[a, 1]
        norm = np.sqrt(tangents[a, 0] ** 2 + tangents[a, 1] ** 2) + 1e-12
        tx, ty = tangents[a, 0] / norm, tangents[a, 1] / norm
        first = max(int((x - reach - grid[0]) / CELL), 0)
        last = min(int((x + reach - grid[0]) / CELL), grid_columns - 1)
        top = max(int((y - reach - grid[1]) / CELL), 0)
        bottom = min(int((y + reach - grid[1]) / CELL), int(grid[3]) - 1)
        for row in range(top, bottom + 1 if first <= last else top):
            cell = row * grid_columns
            for i in range(np.uint64(starts[cell + first]), np.uint64(starts[cell + last + 1])):
                sine = edgels[i, 2] * ty - edgels[i, 3] * tx
                squared = (edgels[i, 0] - x) ** 2 + (edgels[i, 1] - y) ** 2
                exponent = falloff * squared + ORIENTATION_SHARPNESS * sine**2
                # Writing every pair and keeping some is quicker than a branch that cannot be predicted.
                columns[np.uint64(filled)], values[np.uint64(filled)] = i, exponent
                filled += exponent < REACH**2 / 2
        rows[a + 1] = filled
    for entry in range(filled):
        values[entry] = density * _decay(values[entry])
    for entry in range(filled):
        values[entry] *= edgels[columns[entry], 4]

    column_factors = np.ones(len(edgels))
    for turn in range(NORMALISATIONS + 1):
        column_sums = np.ones(len(edgels))
        for a in range(count):
            total = OUTLIER
            for entry in range(rows[a], rows[a + 1]):
                total += values[entry] * column_factors[columns[entry]]
            share = 1 / total
            for entry in range(rows[a], rows[a + 1]):
                if turn < NORMALISATIONS:
                    column_sums[columns[entry]] += values[entry] * share
                else:
                    values[entry] *= column_factors[columns[entry]] * share
        for i in range(len(edgels)):
            column_factors[i] = 1 / column_sums[i]
    return rows, columns[:filled], values[:filled]


@kernel
def _find_targets(
    points: np.ndarray, edgels: np.ndarray, rows: np.ndarray, columns: np.ndarray, values: np.ndarray, out: np.ndarray
) -> None:
    """Writes each point's target x and y, and its row's mass."""
    for a in range(len(points)):
        mass = 1e-3  # A row with no mass keeps its point.
        x, y = mass * points[a, 0], mass * points[a, 1]
        for entry in range(rows[a], rows[a + 1]):
            mass += values[entry]
            x += values[entry] * edgels[columns[entry], 0]
            y += values[entry] * edgels[columns[entry], 1]
        out[a, 0], out[a, 1], out[a, 2] = x / mass, y / mass, mass - 1e-3


@kernel
def _constrain(targets: np.ndarray, mean: np.ndarray, modes: np.ndarray, limits: np.ndarray, pull: float) -> None:
    """Move the targets this share of the way to the nearest valid shape."""
    count = len(mean)
    centre = middle = 0j
    for a in range(count):
        centre += complex(targets[a, 0] / count, targets[a, 1] / count)
        middle += complex(mean[a, 0] / count, mean[a, 1] / count)
    product, norm = 0j, 0.0
    for a in range(count):
        reference = complex(mean[a, 0], mean[a, 1]) - middle
        product += (complex(targets[a, 0], targets[a, 1]) - centre) * reference.conjugate()
        norm += reference.real**2 + reference.imag**2
    # A complex division would double the time that this takes to compile.
    similarity = product * (1 / norm) + 1e-12
    inverse = similarity.conjugate() * (1 / (similarity.real**2 + similarity.imag**2))
    offsets, valid = np.empty(2 * count), np.zeros(2 * count)
    for a in range(count):
        aligned = (complex(targets[a, 0], targets[a, 1]) - centre) * inverse + middle
        offsets[2 * a], offsets[2 * a + 1] = aligned.real - mean[a, 0], aligned.imag - mean[a, 1]
    for mode in range(len(modes)):
        weight = 0.0
        for j in range(2 * count):
            weight += modes[mode, j] * offsets[j]
        weight = min(max(weight, -limits[mode]), limits[mode])
        for j in range(2 * count):
            valid[j] += weight * modes[mode, j]
    for a in range(count):
        move = pull * similarity * complex(valid[2 * a] - offsets[2 * a], valid[2 * a + 1] - offsets[2 * a + 1])
        targets[a, 0] += move.real
        targets[a, 1] += move.imag


@kernel
def _fit(functions: np.ndarray, targets: np.ndarray, penalties: np.ndarray, prior: np.ndarray, out: np.ndarray) -> None:
    """Minimise mean(mass · |target − spline|²) + Σ penalties · |coefficients − prior|², by elimination."""
    size, count = functions.shape
    system, weighted = np.empty((size, size + 2)), np.empty(count)
    for i in range(size):
        x = y = 0.0
        for a in range(count):
            weighted[a] = (targets[a, 2] + SMALLEST_WEIGHT) / count * functions[i, a]
            x, y = x + weighted[a] * targets[a, 0], y + weighted[a] * targets[a, 1]
        system[i, size], system[i, size + 1] = x, y
        for j in range(i + 1):
            product = 0.0
            for a in range(count):
                product += weighted[a] * functions[j, a]
            system[i, j] = system[j, i] = product
    for i in range(size):
        system[i, i] += penalties[i]
        system[i, size] += penalties[i] * prior[i, 0]
        system[i, size + 1] += penalties[i] * prior[i, 1]
    for i in range(size):
        for row in range(i + 1, size):
            factor = system[row, i] / system[i, i]
            for j in range(size + 2):
                system[row, j] -= factor * system[i, j]
    for i in range(size - 1, -1, -1):
        for axis in range(2):
            value = system[i, size + axis]
            for j in range(i + 1, size):
                value -= system[i, j] * out[j, axis]
            out[i, axis] = value / system[i, i]


@kernel
def anneal(
    mean: np.ndarray,
    basis: np.ndarray,
    slopes: np.ndarray,
    functions: np.ndarray,
    modes: np.ndarray,
    limits: np.ndarray,
    edgels: np.ndarray,
    starts: np.ndarray,
    grid: np.ndarray,
    sigmas: np.ndarray,
    pulls: np.ndarray,
    penalties: np.ndarray,
    stretch: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Each iteration's spline (t, size, 2), and the targets and masses (t, k, 3) that it finds.

    `functions` is the basis, transposed. The last iteration only measures.
    """
    steps = len(sigmas)
    coefficients, targets = np.zeros((steps, basis.shape[1], 2)), np.empty((steps, len(mean), 3))
    coefficients[0, 1, 0], coefficients[0, 2, 1] = stretch, 1 / stretch
    prior = np.zeros((basis.shape[1], 2))
    for step in range(steps):
        current = coefficients[step]
        points = apply_spline(basis, current)
        rows, columns, values = correspond(points, apply_spline(slopes, current), edgels, starts, grid, sigmas[step])
        _find_targets(points, edgels, rows, columns, values, targets[step])
        if step + 1 < steps:
            if pulls[step] > 0:
                _constrain(targets[step], mean, modes, limits, pulls[step])
            # The affine part is drawn to the start at its present scale, so that changing size costs little.
            scale = np.sqrt(abs(current[1, 0] * current[2, 1] - current[1, 1] * current[2, 0]))
            prior[1, 0], prior[2, 1] = scale * stretch, scale / stretch
            _fit(functions, targets[step], penalties[step], prior, coefficients[step + 1])
    return coefficients, targets
