"""Every format but TIFF. Pillow reads the headers, and the pixels unless it would be slow or drop bits."""

import re
import warnings
from typing import BinaryIO

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from shapestudio.io.images.header import ImageHeader, valid_orientation
from shapestudio.io.images.orientation import upright
from shapestudio.io.levels import bands_of

# Pillow knows more formats, and opens some by running another program.
_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "PPM", "WEBP", "AVIF", "JPEG2000")
_PNG_BIT_DEPTH_OFFSET = 24
_PNM_HEADER_BYTES = 4096

# MAX_PIXELS takes the place of Pillow's lower threshold, and damaged metadata does not harm the picture.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.TiffImagePlugin")


def open_picture(file: BinaryIO) -> Image.Image | None:
    """The undecoded picture, or None if the file is of no known format."""
    try:
        return Image.open(file, formats=_FORMATS)
    except UnidentifiedImageError:
        file.seek(0)
    import pi_heif

    if not pi_heif.is_supported(file):
        return None
    # It turns the picture upright as it decodes, and reports the size and the EXIF to match.
    return pi_heif.HeifImageFile(file)


class PillowDecoder:
    def __init__(self, file: BinaryIO, picture: Image.Image) -> None:
        self._file, self._picture = file, picture
        kind = "JPEG" if picture.format == "MPO" else str(picture.format)
        self._deep = _is_deep(file, kind)
        plain = (
            not self._deep
            and picture.mode in ("1", "L", "P", "RGB")
            and not picture.has_transparency_data
            and (kind not in ("PNG", "WEBP") or not getattr(picture, "is_animated", False))
            # Decoders differ on the run lengths and bit fields of BMP.
            and (kind != "BMP" or not picture.info.get("compression"))
        )
        self.header = ImageHeader(kind, picture.size, _exif_orientation(picture), plain)

    def pixels(self) -> np.ndarray:
        # Pillow cuts deep colour to its top 8 bits, and copies a JPEG twice on its way to an array.
        if self.header.format == "JPEG" and self._picture.mode == "RGB":
            import cv2

            stored = decode_with_opencv(self._file, cv2.IMREAD_COLOR_RGB | cv2.IMREAD_IGNORE_ORIENTATION)
        elif self._deep and self._picture.mode in ("LA", "RGB", "RGBA"):
            import cv2

            stored = decode_with_opencv(self._file, cv2.IMREAD_UNCHANGED)
            for band in bands_of(stored):
                band[..., :3] = band[..., 2::-1]
        elif self.header.format == "JPEG2000" and self._picture.mode in ("LA", "RGB", "RGBA"):
            import imagecodecs

            self._file.seek(0)
            stored = imagecodecs.jpeg2k_decode(self._file.read(), planar=False)
        else:
            stored = _as_array(self._picture)
        return upright(stored, self.header.orientation)

    def shrunk(self, side: int) -> np.ndarray:
        self._picture.thumbnail((side, side))
        return upright(_as_array(self._picture), self.header.orientation)

    def labels(self) -> np.ndarray | None:
        return np.array(self._picture) if self._picture.mode in ("1", "L", "P") else None


def decode_with_opencv(file: BinaryIO, flags: int) -> np.ndarray:
    import cv2

    file.seek(0)
    pixels = cv2.imdecode(np.frombuffer(file.read(), np.uint8), flags)
    if pixels is None:
        raise ValueError("OpenCV could not decode it")
    return pixels


def _is_deep(file: BinaryIO, kind: str) -> bool:
    """Whether a PNG or PNM has more than 8 bits a channel, which Pillow does not tell of colour."""
    if kind not in ("PNG", "PPM"):
        return False
    file.seek(0)
    start = file.read(_PNM_HEADER_BYTES)
    if kind == "PNG":
        return start[_PNG_BIT_DEPTH_OFFSET] == 16
    return start[1:2] in b"2356" and int(re.sub(rb"#.*", b"", start).split()[3]) > 255


def _exif_orientation(picture: Image.Image) -> int:
    try:
        # The PNG reader's own getexif decodes the whole picture first.
        return valid_orientation(Image.Image.getexif(picture).get(ExifTags.Base.Orientation))
    except (SyntaxError, ValueError, OSError):
        return 1


def _as_array(picture: Image.Image) -> np.ndarray:
    if picture.mode.startswith(("I", "F")):
        return np.array(picture)
    mode = "RGBA" if picture.has_transparency_data else "L" if picture.mode in ("1", "L") else "RGB"
    return np.array(picture if picture.mode == mode else picture.convert(mode))
