"""The one loader of images, for viewing, learning and export."""

from shapestudio.io.images.header import MAX_IMAGE_BYTES, MAX_PIXELS, ImageHeader
from shapestudio.io.images.listing import IMAGE_SUFFIXES, PHOTOGRAPH_SUFFIXES, list_images
from shapestudio.io.images.plain_copies import plain_bytes, plain_suffix
from shapestudio.io.images.reading import (
    ImageSource,
    image_bytes,
    image_size,
    read_header,
    read_image,
    read_labels,
    read_pixels,
    read_thumbnail,
)
from shapestudio.io.pixels import as_rgb

__all__ = [
    "IMAGE_SUFFIXES",
    "MAX_IMAGE_BYTES",
    "MAX_PIXELS",
    "PHOTOGRAPH_SUFFIXES",
    "ImageHeader",
    "ImageSource",
    "as_rgb",
    "image_bytes",
    "image_size",
    "list_images",
    "plain_bytes",
    "plain_suffix",
    "read_header",
    "read_image",
    "read_labels",
    "read_pixels",
    "read_thumbnail",
]
