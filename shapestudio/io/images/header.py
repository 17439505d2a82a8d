"""What is known of an image before it is decoded, and the limits that it must keep."""

from dataclasses import dataclass

from shapestudio.errors import InputError
from shapestudio.io.files import MEGABYTE

MAX_PIXELS = 160_000_000
MAX_IMAGE_BYTES = 1024 * MEGABYTE
MAX_DECODED_BYTES = 2048 * MEGABYTE
TOO_MANY_PIXELS = f"has more than the limit of {MAX_PIXELS // 10**6} megapixels"


@dataclass(frozen=True)
class ImageHeader:
    format: str
    """Pillow's name for it, whatever the file's suffix."""
    stored_size: tuple[int, int]
    orientation: int
    """The EXIF code: 1 is upright, and 5 to 8 exchange width and height."""
    plain: bool
    """It is one opaque 8-bit picture, stored in a way on which all decoders agree."""

    def __post_init__(self) -> None:
        if self.stored_size[0] * self.stored_size[1] > MAX_PIXELS:
            raise InputError(TOO_MANY_PIXELS)

    @property
    def size(self) -> tuple[int, int]:
        return self.stored_size[::-1] if self.orientation >= 5 else self.stored_size


def valid_orientation(code: object) -> int:
    return int(code) if isinstance(code, int) and 1 <= code <= 8 else 1
