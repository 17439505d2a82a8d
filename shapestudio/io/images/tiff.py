"""TIFF: tifffile gives the samples, and the tags say which picture they make."""

import logging
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any, BinaryIO

import numpy as np
import tifffile
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from shapestudio.errors import InputError
from shapestudio.io.files import MEGABYTE
from shapestudio.io.images.header import MAX_DECODED_BYTES, ImageHeader, valid_orientation
from shapestudio.io.images.orientation import upright
from shapestudio.io.images.pillow import decode_with_opencv
from shapestudio.io.levels import eight_bit_shares, eight_bits

_JPEG = (COMPRESSION.JPEG, COMPRESSION.ALT_JPEG, COMPRESSION.JPEG_LOSSY)
_COMMON_COMPRESSIONS = (
    COMPRESSION.NONE,
    COMPRESSION.LZW,
    COMPRESSION.ADOBE_DEFLATE,
    COMPRESSION.DEFLATE,
    COMPRESSION.PACKBITS,
)
_LIBTIFF_COMPRESSIONS = (COMPRESSION.OJPEG, COMPRESSION.THUNDERSCAN, COMPRESSION.NEXT)
_LIBTIFF_COLOURS = (PHOTOMETRIC.YCBCR, PHOTOMETRIC.CIELAB, PHOTOMETRIC.LOGL, PHOTOMETRIC.LOGLUV)
_COLOUR_SAMPLES = {PHOTOMETRIC.RGB: 3, PHOTOMETRIC.YCBCR: 3, PHOTOMETRIC.SEPARATED: 4}
_KNOWN_COLOURS = (PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.PALETTE, PHOTOMETRIC.MASK)
_ALPHAS = (EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA)
_MOST_ARRAY_BANDS = 16
"""Pages that are at most this many pixels wide are the rows of an array of bands, not pictures."""
_READ_AT_ONCE = 16 * MEGABYTE

# It logs what it finds odd in a file's metadata, which would be printed among our own messages.
logging.getLogger("tifffile").addHandler(logging.NullHandler())


class TiffDecoder:
    """Of a pyramid it reads the full size, and of a stack the first plane with its channels."""

    @classmethod
    @contextmanager
    def opened(cls, file: BinaryIO) -> Iterator["TiffDecoder"]:
        with tifffile.TiffFile(file) as tiff:
            yield cls(file, tiff)

    def __init__(self, file: BinaryIO, tiff: tifffile.TiffFile) -> None:
        self._file, self._tiff = file, tiff
        self._page = page = _main_page(tiff)
        self._array_shape = _array_shape(page)
        self._channels = _channel_pages(tiff, page)
        self._needs_libtiff = page.compression in _LIBTIFF_COMPRESSIONS or (
            page.photometric in _LIBTIFF_COLOURS and (page.compression not in _JPEG or page.planarconfig != 1)
        )
        height, width = (self._array_shape or (page.imagelength, page.imagewidth))[:2]
        orientation = valid_orientation(page.tags.valueof("Orientation"))
        self.header = ImageHeader("TIFF", (int(width), int(height)), orientation, _is_plain(tiff, page))
        self._check()

    def pixels(self) -> np.ndarray:
        if self._needs_libtiff:
            import cv2

            return decode_with_opencv(self._file, cv2.IMREAD_COLOR_RGB)  # It comes upright.
        return upright(self._picture(), self.header.orientation)

    def labels(self) -> np.ndarray | None:
        return (
            _samples(self._page)[..., 0] if self._page.shaped[::4] == (1, 1) and self._page.bitspersample <= 8 else None
        )

    def _check(self) -> None:
        page = self._page
        if page.photometric in (PHOTOMETRIC.CFA, PHOTOMETRIC.LINEAR_RAW):
            raise InputError("is a camera's raw file, which cannot be opened; develop it first")
        if page.dtype is None or not page.size:
            raise ValueError("it holds no samples of a known type")
        if not self._needs_libtiff:
            if page.photometric not in (*_KNOWN_COLOURS, *_COLOUR_SAMPLES):
                raise InputError(f"its colour space, {_name(page.photometric)}, cannot be opened; save it as RGB")
            if page.compression not in tifffile.TIFF.DECOMPRESSORS:
                raise InputError(f"its compression, {_name(page.compression)}, cannot be opened; save it with LZW")
        samples = max(math.prod(self._array_shape or ()), page.size * len(self._channels), math.prod(page.chunks))
        if samples * page.dtype.itemsize > MAX_DECODED_BYTES:
            raise InputError(f"its bands unpack to more than the limit of {MAX_DECODED_BYTES // MEGABYTE} MB")

    def _picture(self) -> np.ndarray:
        page = self._page
        if self._array_shape:
            return _shown_bands(self._tiff.asarray(series=0, maxworkers=1).reshape(self._array_shape))
        if len(self._channels) > 1:
            # Two channels of a microscope are shown as magenta and green.
            planes = [_samples(channel) for channel in self._channels]
            return np.concatenate([*planes, planes[0]][:3], axis=2)
        samples = _samples(page)
        own = _COLOUR_SAMPLES.get(page.photometric, 1)
        # Some writers leave out the tag that calls the fourth sample of RGB alpha.
        extras = page.extrasamples or ((EXTRASAMPLE.UNASSALPHA,) if own == 3 and samples.shape[2] == 4 else ())
        roles = dict(enumerate(extras, samples.shape[2] - len(extras)))
        alpha_band = next((band for band, role in roles.items() if role in _ALPHAS and band >= own), None)
        if alpha_band is None:
            return _colours(page, samples)
        is_last = alpha_band == samples.shape[2] - 1
        colours = _colours(page, samples[..., :-1] if is_last else np.delete(samples, alpha_band, axis=2))
        alpha = eight_bit_shares(_widened(page, samples[..., alpha_band, None]))
        if roles[alpha_band] == EXTRASAMPLE.ASSOCALPHA:
            colours = np.minimum((colours * np.uint16(255) + alpha // 2) // np.maximum(alpha, 1), 255).astype(np.uint8)
        return np.concatenate([colours, alpha], axis=2)


def _main_page(tiff: tifffile.TiffFile) -> Any:
    """The first picture that is no preview of another."""
    first = tiff.pages.first
    if not first.is_reduced:
        return first
    pages = (page.aspage() for page in chain(first.pages or (), tiff.pages))
    return next((page for page in pages if not page.is_reduced and not page.is_mask), first)


def _array_shape(page: Any) -> tuple[int, ...] | None:
    """tifffile saves an array (height, width, bands) as a page for each row, unless it is told what the bands are."""
    shape = re.search(r'"shape": \[(\d+), (\d+), (\d+)\]', page.shaped_description or "")
    if not shape or page.samplesperpixel > 1:
        return None
    height, width, bands = map(int, shape.groups())
    return (height, width, bands) if 1 < bands <= _MOST_ARRAY_BANDS < min(height, width) else None


def _channel_pages(tiff: tifffile.TiffFile, page: Any) -> list[Any]:
    """ImageJ and OME give each channel a page. These are the first three of the first plane."""
    count = stride = 1
    if page.samplesperpixel == 1 and page.is_imagej and (channels := re.search(r"channels=(\d+)", page.description)):
        count = int(channels[1])
    elif page.samplesperpixel == 1 and page.is_ome and (pixels := re.search(r"Pixels\s[^>]*", page.description)):
        stated = dict(re.findall(r'(\w+)="(\w+)"', pixels[0]))
        count = int(stated.get("SizeC", 1))
        faster_axes = stated.get("DimensionOrder", "XYC")[2:].partition("C")[0]
        stride = math.prod(int(stated.get(f"Size{axis}", 1)) for axis in faster_axes)
    others = [tiff.pages[i].aspage() for i in range(stride, min(count, 3) * stride, stride) if i < len(tiff.pages)]
    return [page, *(other for other in others if (other.shape, other.dtype) == (page.shape, page.dtype))]


def _is_plain(tiff: tifffile.TiffFile, page: Any) -> bool:
    return (
        (page.photometric, page.samplesperpixel) in ((PHOTOMETRIC.MINISBLACK, 1), (PHOTOMETRIC.RGB, 3))
        and (page.bitspersample, page.dtype, page.planarconfig, page.imagedepth) == (8, np.uint8, 1, 1)
        and page.compression in _COMMON_COMPRESSIONS
        and not (tiff.is_bigtiff or tiff.pages.is_multipage or page is not tiff.pages.first)
    )


def _samples(page: Any) -> np.ndarray:
    """(h, w, samples) of the page's first plane."""
    # tifffile would fill in what is missing with zeros.
    end = max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=True)))
    too_few = len(page.dataoffsets) < math.prod(page.chunked)
    if not page.is_contiguous and (too_few or end > page.parent.filehandle.size):
        raise EOFError
    planes = page.asarray(squeeze=False, maxworkers=1, buffersize=_READ_AT_ONCE)[:, 0]
    samples = planes[0] if len(planes) == 1 else np.moveaxis(planes[..., 0], 0, 2)
    return np.abs(samples) if samples.dtype.kind == "c" else samples


def _colours(page: Any, samples: np.ndarray) -> np.ndarray:
    """uint8 (h, w, 1 or 3) from all samples but alpha."""
    if page.photometric == PHOTOMETRIC.PALETTE and page.colormap is not None:
        palette = page.colormap.T
        # Some writers put 8-bit colours in the palette's 16 bits.
        return (palette >> 8 if palette.max() > 255 else palette).astype(np.uint8)[samples[..., 0].astype(np.uint16)]
    if page.photometric == PHOTOMETRIC.SEPARATED and samples.shape[2] >= 4:
        paper = 255 - eight_bit_shares(_widened(page, samples[..., :4]))
        return ((paper[..., :3].astype(np.uint16) * paper[..., 3:] + 127) // 255).astype(np.uint8)
    levels = eight_bits(_without_no_data(page, _widened(page, _shown_bands(samples))))
    return 255 - levels if page.photometric == PHOTOMETRIC.MINISWHITE else levels


def _shown_bands(samples: np.ndarray) -> np.ndarray:
    return samples[..., : 3 if samples.shape[2] >= 3 else 1]


def _widened(page: Any, samples: np.ndarray) -> np.ndarray:
    """Samples of 2 to 7 bits as 8."""
    if samples.dtype != np.uint8 or not isinstance(page.bitspersample, int) or page.bitspersample >= 8:
        return samples
    return np.rint(np.linspace(0, 255, 2**page.bitspersample)).astype(np.uint8)[samples]


def _without_no_data(page: Any, samples: np.ndarray) -> np.ndarray:
    """With NaN for the value that GDAL's tag reserves."""
    stated = re.fullmatch(r"[-+]?\d+\.?\d*(e[-+]?\d+)?", str(page.tags.valueof("GDAL_NODATA")).strip(), re.I)
    if not stated or samples.dtype in (np.uint8, bool):
        return samples
    values = samples.astype(np.result_type(samples.dtype, np.float32))
    with np.errstate(over="ignore"):
        values[values == float(stated[0])] = np.nan
    return values


def _name(code: int) -> str:
    return getattr(code, "name", f"number {code}")
