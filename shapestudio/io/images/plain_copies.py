"""Images for an export, which must look to a trainer as they look here.

Trainers pick files by suffix and read them with Pillow or OpenCV, some with regard to EXIF and some without.
"""

import io

from PIL import Image

from shapestudio.annotations import AnnotatedImage
from shapestudio.io.images.header import ImageHeader
from shapestudio.io.images.reading import image_bytes, read_header, read_image

_TRAINERS_SUFFIXES = {
    "JPEG": (".jpg", ".jpeg"),
    "PNG": (".png",),
    "TIFF": (".tif", ".tiff"),
    "BMP": (".bmp",),
    "WEBP": (".webp",),
}
_CAMERA_FORMATS = ("JPEG", "HEIF", "AVIF")
"""They are lossy already, and would be ten times as large as PNG."""
_JPEG_QUALITY = 98
"""With colour at full resolution, a pixel then changes by less than one level on average."""


def plain_suffix(image: AnnotatedImage) -> str:
    """The suffix that goes with `plain_bytes`, from the header alone. It is the file's own if that fits."""
    fitting = _TRAINERS_SUFFIXES[_plain_format(read_header(image))]
    return image.path.suffix if image.path.suffix.lower() in fitting else fitting[0]


def plain_bytes(image: AnnotatedImage) -> bytes:
    """The file as it is if every trainer sees the same in it, or else our upright 8-bit picture as JPEG or PNG."""
    header = read_header(image)
    if _can_stay(header):
        data = image_bytes(image)
        # A PNG may hold its EXIF behind the pixels, where only some readers look.
        if header.format != "PNG" or data.find(b"eXIf", data.rfind(b"IDAT")) < 0:
            return data
    copy = io.BytesIO()
    picture = Image.fromarray(read_image(image))
    if _plain_format(header) == "JPEG":
        picture.save(copy, "JPEG", quality=_JPEG_QUALITY, subsampling="4:4:4")
    else:
        picture.save(copy, "PNG", compress_level=1)
    return copy.getvalue()


def _can_stay(header: ImageHeader) -> bool:
    return header.plain and header.orientation == 1 and header.format in _TRAINERS_SUFFIXES


def _plain_format(header: ImageHeader) -> str:
    return header.format if _can_stay(header) else "JPEG" if header.format in _CAMERA_FORMATS else "PNG"
