"""The one loader of images, for viewing, learning and export."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from shapestudio.annotations import AnnotatedImage
from shapestudio.errors import InputError
from shapestudio.io.files import MEGABYTE, check_file, list_files, read_bytes, unreadable
from shapestudio.io.pixels import as_rgb

__all__ = [
    "IMAGE_SUFFIXES",
    "MAX_IMAGE_BYTES",
    "MAX_PIXELS",
    "ImageHeader",
    "ImageSource",
    "as_rgb",
    "image_bytes",
    "image_size",
    "list_images",
    "read_header",
    "read_image",
    "read_labels",
    "read_pixels",
    "read_thumbnail",
]

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".jfif", ".png", ".tif", ".tiff", ".bmp", ".webp", ".gif", ".ppm", ".pgm", ".pbm")
MAX_PIXELS = 160_000_000
MAX_IMAGE_BYTES = 1024 * MEGABYTE

ImageSource = Path | bytes | AnnotatedImage

# Pillow knows more formats, and opens some by running another program.
_FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "WEBP", "GIF", "PPM")
_TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_PNG_BIT_DEPTH_OFFSET = 24
_TOO_MANY_PIXELS = f"has more than the limit of {MAX_PIXELS // 10**6} megapixels"

# MAX_PIXELS takes the place of Pillow's lower threshold, and damaged metadata does not harm the picture.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.TiffImagePlugin")


@dataclass(frozen=True)
class ImageHeader:
    format: str
    """Pillow's name for it, whatever the file's suffix."""
    stored_size: tuple[int, int]
    orientation: int
    """The EXIF code: 1 is upright, and 5 to 8 exchange width and height."""
    deep: bool
    """It has more than 8 bits a channel."""

    @property
    def size(self) -> tuple[int, int]:
        return self.stored_size[::-1] if self.orientation >= 5 else self.stored_size


def list_images(folder: Path) -> list[Path]:
    """The images in a folder and its subfolders, in natural order. No file is opened."""
    return list_files(folder, IMAGE_SUFFIXES)


def read_image(source: ImageSource) -> np.ndarray:
    """uint8 RGB (h, w, 3) after EXIF rotation."""
    return as_rgb(read_pixels(source))


def read_pixels(source: ImageSource) -> np.ndarray:
    """Grey, RGB or either with alpha, at the file's own depth, after EXIF rotation."""
    with _opened(source) as file:
        header, picture = _identify(file)
        return _decode(file, header, picture)


def read_labels(source: ImageSource) -> np.ndarray:
    """(h, w) numbers as they are stored: grey levels, or indices into the palette."""
    with _opened(source) as file:
        picture = _identify(file)[1]
        if picture is None or picture.mode not in ("1", "L", "P"):
            raise InputError("is neither an 8-bit grey nor a palette image")
        return np.array(picture)


def read_thumbnail(source: ImageSource, side: int) -> np.ndarray:
    """As `read_image`, shrunk to fit a square of this side. A JPEG is decoded at a fraction of its size."""
    with _opened(source) as file:
        header, picture = _identify(file)
        if picture is not None and header.format == "JPEG":
            picture.thumbnail((side, side))
            return as_rgb(_upright(_as_array(picture), header.orientation))
        small = Image.fromarray(as_rgb(_decode(file, header, picture)))
        small.thumbnail((side, side))
        return np.array(small)


def read_header(source: ImageSource) -> ImageHeader:
    with _opened(source) as file:
        return _identify(file)[0]


def image_size(source: ImageSource) -> tuple[int, int]:
    """(width, height) after EXIF rotation, from the header alone."""
    return read_header(source).size


def image_bytes(image: AnnotatedImage) -> bytes:
    """The image's file as it is."""
    return read_bytes(image.path, MAX_IMAGE_BYTES) if image.embedded is None else image.embedded


@contextmanager
def _opened(source: ImageSource) -> Iterator[BinaryIO]:
    """Yield the open file, and turn whatever goes wrong with it into an InputError that names it."""
    if isinstance(source, AnnotatedImage):
        name, source = str(source.path), source.path if source.embedded is None else source.embedded
    else:
        name = "image data" if isinstance(source, bytes) else str(source)
    if not isinstance(source, bytes):
        check_file(Path(source), MAX_IMAGE_BYTES)
    try:
        with io.BytesIO(source) if isinstance(source, bytes) else Path(source).open("rb") as file:
            yield file
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
    except Image.DecompressionBombError as error:
        raise InputError(f"{name}: {_TOO_MANY_PIXELS}") from error
    except MemoryError as error:
        raise InputError(f"{name}: does not fit in the free memory") from error
    except PermissionError as error:
        raise unreadable(name, error) from error
    except Exception as error:  # Decoders raise nearly every type of exception on damaged files.
        raise InputError(f"{name}: the image is damaged or truncated") from error


def _identify(file: BinaryIO) -> tuple[ImageHeader, Image.Image | None]:
    """The header, and Pillow's undecoded picture unless it is a TIFF of a kind that Pillow does not know."""
    start = file.read(_PNG_BIT_DEPTH_OFFSET + 1)
    file.seek(0)
    if not start:
        raise InputError("the file is empty")
    picture: Image.Image | None
    try:
        picture = Image.open(file, formats=_FORMATS)
    except UnidentifiedImageError:
        if not start.startswith(_TIFF_SIGNATURES):
            raise InputError("is not a JPEG, PNG, TIFF, BMP, WebP, GIF or PNM image, or is damaged") from None
        picture = None
    if picture is None or picture.format == "TIFF":
        header = _tiff_header(file)
    else:
        kind = "JPEG" if picture.format == "MPO" else str(picture.format)
        deep = kind == "PNG" and start[_PNG_BIT_DEPTH_OFFSET] == 16
        header = ImageHeader(kind, picture.size, _exif_orientation(picture), deep)
    if header.size[0] * header.size[1] > MAX_PIXELS:
        raise InputError(_TOO_MANY_PIXELS)
    return header, picture


def _exif_orientation(picture: Image.Image) -> int:
    try:
        # The PNG reader's own getexif decodes the whole picture first.
        return _orientation(Image.Image.getexif(picture).get(ExifTags.Base.Orientation))
    except (SyntaxError, ValueError, OSError):
        return 1


def _orientation(code: object) -> int:
    return code if isinstance(code, int) and 1 <= code <= 8 else 1


def _tiff_header(file: BinaryIO) -> ImageHeader:
    file.seek(0)
    tags = Image.Exif()
    tags.load_from_fp(file)
    size = int(tags[ExifTags.Base.ImageWidth]), int(tags[ExifTags.Base.ImageLength])
    deep = bool(np.max(tags.get(ExifTags.Base.BitsPerSample, 1)) > 8)
    return ImageHeader("TIFF", size, _orientation(tags.get(ExifTags.Base.Orientation)), deep)


def _decode(file: BinaryIO, header: ImageHeader, picture: Image.Image | None) -> np.ndarray:
    # Pillow cuts deep colour to its top 8 bits, and copies a JPEG twice on its way to an array.
    if (
        picture is None
        or (header.deep and picture.mode in ("RGB", "RGBA"))
        or (header.format == "JPEG" and picture.mode == "RGB")
    ):
        pixels = _decode_with_opencv(file, header)
    else:
        pixels = _as_array(picture)
    # Both libraries turn a TIFF upright by themselves.
    return pixels if header.format == "TIFF" else _upright(pixels, header.orientation)


def _decode_with_opencv(file: BinaryIO, header: ImageHeader) -> np.ndarray:
    import cv2

    file.seek(0)
    flags = cv2.IMREAD_COLOR_RGB | cv2.IMREAD_IGNORE_ORIENTATION if header.format == "JPEG" else cv2.IMREAD_UNCHANGED
    pixels = cv2.imdecode(np.frombuffer(file.read(), np.uint8), flags)
    if pixels is None:
        raise ValueError("OpenCV could not decode it")
    if header.format != "JPEG" and pixels.ndim == 3 and pixels.shape[2] >= 3:
        pixels[..., :3] = pixels[..., 2::-1]
    return pixels


def _as_array(picture: Image.Image) -> np.ndarray:
    if picture.mode.startswith(("I", "F")):
        return np.array(picture)
    mode = "RGBA" if picture.has_transparency_data else "L" if picture.mode in ("1", "L") else "RGB"
    return np.array(picture if picture.mode == mode else picture.convert(mode))


def _upright(pixels: np.ndarray, orientation: int) -> np.ndarray:
    if orientation == 1:
        return pixels
    import cv2

    if orientation >= 5:
        pixels = cv2.transpose(pixels)
    mirror_axis = {2: 1, 3: -1, 4: 0, 6: 1, 7: -1, 8: 0}.get(orientation)
    return pixels if mirror_axis is None else cv2.flip(pixels, mirror_axis, dst=pixels)
