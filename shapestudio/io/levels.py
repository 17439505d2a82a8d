"""Which values of a deep image are black and white. Files do not say how much of their type they use.

A picture that was made from an 8-bit one becomes that one again. One that fills most of a usual range keeps the range.
Any other is stretched, without regard to hot, dead and no-data pixels.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from shapestudio.io.tally import Tally

Range = tuple[float, float]
Ordered = np.ndarray | Tally

_UNIT_RANGE, _BYTE_RANGE = (0, 1), (0, 255)
_SENSOR_BITS = (10, 12, 14, 16)
_GUESSED_RANGES = [(-1, 1), (-128, 127), *((0, 2**bits - 1) for bits in (*_SENSOR_BITS, 32)), (-(2**15), 2**15 - 1)]
_LEAST_SHARE_OF_CONVENTION = 1 / 4
"""Values that span this much of 0 to 1 or 0 to 255 are meant that way: a dull picture, but not temperatures."""
_LEAST_SHARE_OF_GUESS = 2 / 3
"""Any other range is only a guess, and is not worth more than a third of the contrast."""
_OVERSHOOT = 0.25
"""As a share of a range: how far resampling, or a peak that is one pixel wide, goes past it."""
_FEWEST_STEPS = 32
"""So many different values do not all fall on the steps of an 8-bit picture by chance."""
_FAR = 3
"""Outliers lie beyond a gap that is this many times the span of all other values."""
_FEW_PIXELS, _FEW_SHARE = 32, 1e-4
"""A defect of the sensor has at most so many pixels, or this share of a large image. More are objects."""
_FEW_SHARE_OF_SMALL = 1 / 200
"""In a tiny image, more than this share is no defect either."""
_NOISE_SPAN = 8
"""Pure noise, once smoothed, spans less than this many times the upper quartile of what the smoothing removed."""
_MARGIN = 1 / 8
"""The share of the span that is kept between a region that was left out and the rest, so that its edge shows."""
_BAND_ROWS = 64
"""Rows that are worked on at once, to keep the copies small."""


def eight_bits(values: np.ndarray) -> np.ndarray:
    """Brightness (h, w, channels) of any numeric type as uint8. NaN is black."""
    if values.dtype == np.uint8:
        return values
    return _scaled(values, _UNIT_RANGE if values.dtype == bool else _black_and_white(values))


def eight_bit_shares(values: np.ndarray) -> np.ndarray:
    """Opacity or ink (h, w, channels) as uint8. Zero means none, so it is never stretched."""
    if values.dtype == np.uint8:
        return values
    most = float(values.max(where=np.isfinite(values), initial=0))
    whites = (1, 255, *(2**bits - 1 for bits in _SENSOR_BITS))
    slack = 1 + _OVERSHOOT if values.dtype.kind == "f" else 1
    return _scaled(values, (0, next((white for white in whites if most <= white * slack), most)))


def _scaled(values: np.ndarray, levels: Range) -> np.ndarray:
    black, white = levels
    result = np.empty(values.shape, np.uint8)
    for given, scaled in zip(bands_of(values), bands_of(result), strict=True):
        band = given.astype(np.result_type(values.dtype, np.float32))
        with np.errstate(over="ignore", invalid="ignore"):
            band -= black
            band *= 255 / (white - black)
        scaled[:] = np.rint(np.fmin(np.fmax(band, 0, out=band), 255, out=band), out=band)
    return result


def _black_and_white(values: np.ndarray) -> Range:
    is_float = values.dtype.kind == "f"
    ordered, noise = _smoothed(values)
    if not len(ordered) or _span(_without_outliers(ordered, noise)[0]) <= _NOISE_SPAN * noise:
        # All that it shows is as thin as a hot pixel.
        ordered = _finite_in_order(bands_of(values), ordered.dtype, values.size)
    if not len(ordered):
        return _UNIT_RANGE
    if original := _range_of_original(ordered, is_float):
        return original
    kept, region_below, region_above = _without_outliers(ordered, noise)
    if original := _range_of_original(kept, is_float):
        return original
    low, high = float(kept[0]), float(kept[-1])
    if usual := _usual_range(low, high, is_float):
        return usual
    if low == high:
        return min(low, 0), max(high, 0)
    # Smoothing took the tips off the peaks.
    reach = _OVERSHOOT * (high - low)
    least, most = np.float64(low - reach), np.float64(high + reach)
    for band in bands_of(values):
        low = min(low, float(band.min(where=band >= least, initial=kept[0])))
        high = max(high, float(band.max(where=band <= most, initial=kept[-1])))
    return low - region_below * _MARGIN * (high - low), high + region_above * _MARGIN * (high - low)


def bands_of(values: np.ndarray) -> Iterator[np.ndarray]:
    """Views of a few rows each."""
    return (values[top : top + _BAND_ROWS] for top in range(0, len(values), _BAND_ROWS))


def _smoothed(values: np.ndarray) -> tuple[Ordered, float]:
    """The values in order, after a median that removes single pixels, rows and columns; and the noise's size."""
    inner = values[1:-1, 1:-1]
    dtype = np.dtype(np.float32) if values.dtype == np.float16 else values.dtype.newbyteorder("=")
    step, removed = max(1, len(inner) // _BAND_ROWS), [np.empty(0)]

    def smooth_bands() -> Iterator[np.ndarray]:
        for top in range(0, len(inner), _BAND_ROWS):
            band = values[top : top + _BAND_ROWS + 2].astype(dtype)
            band = _median(band[:, :-2], band[:, 1:-1], band[:, 2:])
            smooth, sampled = _median(band[:-2], band[1:-1], band[2:]), slice(-top % step, _BAND_ROWS, step)
            with np.errstate(over="ignore", invalid="ignore"):
                change = np.abs(inner[top:][sampled].astype(float) - smooth[sampled])
            # Flat ground, such as a region without data, says nothing of the noise elsewhere.
            removed.append(change[np.isfinite(change) & (smooth[sampled] != 0)])
            yield smooth

    ordered = _finite_in_order(smooth_bands(), dtype, inner.size)
    changes = np.concatenate(removed)
    return ordered, float(np.quantile(changes, 0.75)) if changes.size else 0


def _median(first: np.ndarray, second: np.ndarray, third: np.ndarray) -> np.ndarray:
    return np.maximum(np.minimum(first, second), np.minimum(np.maximum(first, second), third))


def _finite_in_order(bands: Iterable[np.ndarray], dtype: np.dtype, size: int) -> Ordered:
    if dtype.itemsize <= 2:
        return Tally.of(bands, dtype)
    values, filled = np.empty(size, dtype), 0
    for band in bands:
        values[filled : filled + band.size] = band.ravel()
        filled += band.size
    values.sort()
    if values.dtype.kind != "f":
        return values
    endless = values.dtype.type(np.inf)
    return values[values.searchsorted(-endless, "right") : values.searchsorted(endless)]


def _span(ordered: Ordered) -> float:
    return float(ordered[-1]) - float(ordered[0])


def _range_of_original(ordered: Ordered, is_float: bool) -> Range | None:
    """The range in which all values are the steps of an 8-bit picture, if there is one."""
    ordered = ordered.distinct if isinstance(ordered, Tally) else ordered
    changes = ordered[1:] != ordered[:-1]
    if np.count_nonzero(changes) > 255 or ordered[0] < 0:
        return None
    distinct = np.append(ordered[1:][changes], ordered[0]).astype(float)
    # With each white, how far a value may lie from its step.
    whites: list[tuple[float, float]] = [(2**16 - 1, 0.01), *([(1, 1e-6)] if is_float else [])]
    if len(distinct) >= _FEWEST_STEPS:
        whites += [(white, 0.999) for bits in _SENSOR_BITS[::-1] for white in (2**bits - 1, 255 << bits - 8)]
        whites += [(255, 0.01), (1, float(np.finfo(np.float16).eps) / 2)]
    for white, tolerance in (pair for pair in whites if distinct.max() <= pair[0]):
        steps = np.rint(distinct * (255 / white))
        if np.abs(steps * (white / 255) - distinct).max() <= tolerance and len(np.unique(steps)) == len(distinct):
            return 0, white
    return None


def _without_outliers(ordered: Ordered, noise: float) -> tuple[Ordered, bool, bool]:
    """The values but for far ones that are few or stand for no data; and whether the latter lay below and above."""
    start, stop = 0, len(ordered)
    while _is_marker(ordered[start]) and ordered[start] != ordered[stop - 1]:
        start = int(ordered.searchsorted(ordered[start], "right"))
    while _is_marker(ordered[stop - 1]) and ordered[start] != ordered[stop - 1]:
        stop = int(ordered.searchsorted(ordered[stop - 1]))
    few = int(max(min(_FEW_PIXELS, (stop - start) * _FEW_SHARE_OF_SMALL), (stop - start) * _FEW_SHARE))
    low, high = float(ordered[start + few]), float(ordered[stop - 1 - few])
    if low == high:
        return ordered, False, False
    below = int(ordered.searchsorted(_like(ordered, low - _FAR * (high - low))))
    above = int(ordered.searchsorted(_like(ordered, high + _FAR * (high - low)), "right"))
    # Saturated objects on a noisy ground, or a noisy one on black, are the picture itself.
    if high - low <= _NOISE_SPAN * noise:
        below = 0 if ordered[0] == 0 and below > few else below
        above = len(ordered) if ordered[-1] < 2**16 and len(ordered) - above > few else above
    return ordered[below:above], below > few, len(ordered) - above > few


def _like(ordered: Ordered, value: float) -> np.generic:
    """`value` in the array's type, which spares a search the conversion of the array."""
    return (
        ordered[0]
        if value <= float(ordered[0])
        else ordered[-1]
        if value >= float(ordered[-1])
        else ordered.dtype.type(value)
    )


def _is_marker(number: np.generic) -> bool:
    """Whether programs and sensors write this for no data: 0, or all ones or all nines, or an end of a wide type."""
    size = abs(float(number))
    if size == 0 or size >= 1e20:
        return True
    whole = int(size)
    return whole == size >= 99 and (
        set(str(whole)) == {"9"} or whole & (whole + 1) == 0 or -float(number) == whole & -whole
    )


def _usual_range(low: float, high: float, is_float: bool) -> Range | None:
    for black, white in (_UNIT_RANGE, _BYTE_RANGE, *_GUESSED_RANGES):
        is_convention = (black, white) in (_UNIT_RANGE, _BYTE_RANGE)
        slack = _OVERSHOOT * white if is_float and white == 1 else 0
        least = _LEAST_SHARE_OF_CONVENTION if is_convention else _LEAST_SHARE_OF_GUESS
        if black - slack <= low and high <= white + slack and (low == high or high - low >= least * (white - black)):
            return black, white
    return None
