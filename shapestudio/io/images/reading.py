"""An image's header or upright pixels, or one line that says why there are none."""

import io
import re
from collections.abc import Hashable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO, Protocol

import numpy as np
from PIL import Image

from shapestudio.annotations import AnnotatedImage
from shapestudio.errors import InputError
from shapestudio.io.files import check_file, read_bytes, unreadable
from shapestudio.io.images.header import MAX_IMAGE_BYTES, MAX_PIXELS, TOO_MANY_PIXELS, ImageHeader
from shapestudio.io.images.large import is_large, shared
from shapestudio.io.images.listing import why_unopened
from shapestudio.io.images.pillow import PillowDecoder, open_picture
from shapestudio.io.pixels import as_rgb

ImageSource = Path | bytes | AnnotatedImage

_TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_DECODING_BYTES_PER_PIXEL = 12
"""The most that a decoder takes: a progressive JPEG's coefficients and picture, or WebP's three canvases."""


class _Decoder(Protocol):
    header: ImageHeader

    def pixels(self) -> np.ndarray:
        """Upright grey, RGB or either with alpha, of any numeric type."""

    def labels(self) -> np.ndarray | None:
        """The stored numbers, if it is 8-bit grey or has a palette."""


def read_image(source: ImageSource) -> np.ndarray:
    """uint8 RGB (h, w, 3) after EXIF rotation. A large one may be read-only."""
    with _opened(source) as decoder:
        return _rgb(source, decoder)


def read_pixels(source: ImageSource) -> np.ndarray:
    """Grey, RGB or either with alpha, of any numeric type, after EXIF rotation."""
    with _opened(source) as decoder:
        return decoder.pixels()


def read_labels(source: ImageSource) -> np.ndarray:
    """(h, w) numbers as they are stored: grey levels, or indices into the palette."""
    with _opened(source) as decoder:
        if (labels := decoder.labels()) is None:
            raise InputError("is neither an 8-bit grey nor a palette image")
        return labels


def read_thumbnail(source: ImageSource, side: int) -> np.ndarray:
    """As `read_image`, shrunk to fit a square of this side. A JPEG is decoded at a fraction of its size."""
    with _opened(source) as decoder:
        if isinstance(decoder, PillowDecoder) and decoder.header.format == "JPEG":
            return as_rgb(decoder.shrunk(side))
        rgb = _rgb(source, decoder)
        if is_large(decoder.header) and (step := min(max(rgb.shape) // (2 * side), *rgb.shape[:2])) > 1:
            import cv2  # Pillow would begin with a copy that is larger than the image.

            rgb = cv2.resize(rgb, None, fx=1 / step, fy=1 / step, interpolation=cv2.INTER_AREA)
        small = Image.fromarray(rgb)
        small.thumbnail((side, side))
        return np.array(small)


def read_header(source: ImageSource) -> ImageHeader:
    with _opened(source) as decoder:
        return decoder.header


def image_size(source: ImageSource) -> tuple[int, int]:
    """(width, height) after EXIF rotation, from the header alone."""
    return read_header(source).size


def image_bytes(image: AnnotatedImage) -> bytes:
    """The image's file as it is."""
    return read_bytes(image.path, MAX_IMAGE_BYTES) if image.embedded is None else image.embedded


def _rgb(source: ImageSource, decoder: _Decoder) -> np.ndarray:
    if not is_large(decoder.header):
        return as_rgb(decoder.pixels())
    return shared(_identity(_content(source)), lambda: as_rgb(decoder.pixels()))


def _content(source: ImageSource) -> Path | bytes:
    if isinstance(source, AnnotatedImage):
        return source.path if source.embedded is None else source.embedded
    return source


def _identity(content: Path | bytes) -> Hashable:
    if isinstance(content, bytes):
        return hash(content)
    status = Path(content).stat()
    return Path(content).resolve(), status.st_size, status.st_mtime_ns, status.st_ctime_ns


@contextmanager
def _opened(source: ImageSource) -> Iterator[_Decoder]:
    """Yield the file's decoder, and turn whatever goes wrong with it into an InputError that names the file."""
    if isinstance(source, AnnotatedImage):
        name, source = str(source.path), _content(source)
    else:
        name = "image data" if isinstance(source, bytes) else str(source)
    if not isinstance(source, bytes):
        check_file(Path(source), MAX_IMAGE_BYTES)
    pixel_count = 0
    try:
        with io.BytesIO(source) if isinstance(source, bytes) else Path(source).open("rb") as file, ExitStack() as files:
            start = file.read(16)
            # WebP's decoder takes its memory before it tells the size.
            pixel_count = MAX_PIXELS if start[8:12] == b"WEBP" else 0
            decoder = _decoder(file, start, name, files)
            pixel_count = decoder.header.size[0] * decoder.header.size[1]
            yield decoder
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
    except Image.DecompressionBombError as error:
        raise InputError(f"{name}: {TOO_MANY_PIXELS}") from error
    except Exception as error:  # Decoders raise nearly every type of exception on damaged files.
        if _lacks_memory(error, pixel_count):
            raise InputError(f"{name}: does not fit in the free memory") from error
        if isinstance(error, PermissionError):
            raise unreadable(name, error) from error
        if isinstance(error, ImportError):
            raise InputError(f"{name}: its decoder could not be loaded: {error}") from error
        raise InputError(f"{name}: the image is damaged or truncated") from error


def _decoder(file: BinaryIO, start: bytes, name: str, files: ExitStack) -> _Decoder:
    if not start:
        raise InputError("the file is empty")
    file.seek(0)
    if not start.startswith(_TIFF_SIGNATURES):
        if picture := open_picture(file):
            return PillowDecoder(file, picture)
    # Most raw files are TIFFs whose first picture is a small preview.
    elif not why_unopened(name):
        from shapestudio.io.images.tiff import TiffDecoder

        return files.enter_context(TiffDecoder.opened(file))
    known = "JPEG, PNG, TIFF, BMP, WebP, GIF, PNM, AVIF, HEIC or JPEG 2000"
    raise InputError(why_unopened(name) or f"is not a {known} image, or is damaged")


def _lacks_memory(error: Exception, pixel_count: int) -> bool:
    """Some libraries say so in a type, some in words, and some report only that they failed."""
    if isinstance(error, MemoryError) or re.search(
        r"(out of|insufficient|allocate) memory|bad_alloc", str(error), re.I
    ):
        return True
    try:
        np.empty(pixel_count * _DECODING_BYTES_PER_PIXEL, np.uint8)  # Never touched, so it costs nothing.
    except MemoryError:
        return True
    return False
