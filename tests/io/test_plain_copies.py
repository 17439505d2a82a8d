import io

import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps

from shapestudio.annotations import AnnotatedImage
from shapestudio.io.images import plain_bytes, plain_suffix, read_image
from tests.io.test_images import GREY, HEIC, PLAIN, difference, encoded, turned
from tests.io.test_tiff import KINDS, with_band

PICTURE, TURNED = Image.fromarray(PLAIN), turned(PLAIN, 6)


def png_with_late_exif():
    data = encoded(TURNED, "PNG", exif=TURNED.getexif())
    start, stop = data.index(b"eXIf") - 4, data.index(b"IDAT") - 4
    return data[:start] + data[stop:-12] + data[start:stop] + data[-12:]


def exported(folder, name, data):
    """The suffix and the bytes, having checked that every way of reading them gives our picture."""
    (folder / name).write_bytes(data)
    image = AnnotatedImage(folder / name, name)
    suffix, copy = plain_suffix(image), plain_bytes(image)
    picture = Image.open(io.BytesIO(copy))
    assert Image.registered_extensions()[suffix.lower()] == picture.format
    seen = [np.array(one.convert("RGB")) for one in (picture, ImageOps.exif_transpose(picture))]
    for flags in (cv2.IMREAD_COLOR, cv2.IMREAD_UNCHANGED):
        seen.append(np.atleast_3d(cv2.imdecode(np.frombuffer(copy, np.uint8), flags))[..., ::-1] + np.zeros(3, int))
    assert max(difference(read_image(image), one) for one in seen) < 1
    return suffix, copy


@pytest.mark.parametrize(
    ("name", "data", "suffix"),
    [
        ("a.JPEG", encoded(PICTURE, "JPEG"), ".JPEG"),
        ("a.jfif", encoded(PICTURE, "JPEG"), ".jpg"),
        ("a.jpg", encoded(PICTURE, "PNG"), ".png"),
        ("a.png", encoded(PICTURE.convert("P"), "PNG"), ".png"),
        ("a.png", encoded(Image.fromarray(GREY), "PNG"), ".png"),
        ("a.tiff", encoded(PICTURE, "TIFF", compression="tiff_lzw"), ".tiff"),
        ("a.bmp", encoded(PICTURE, "BMP"), ".bmp"),
        ("a.webp", encoded(PICTURE, "WEBP"), ".webp"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_plain_file_stays_as_it_is(tmp_path, name, data, suffix):
    assert exported(tmp_path, name, data) == (suffix, data)


@pytest.mark.parametrize(
    ("name", "data", "suffix"),
    [
        ("turned.jpeg", encoded(TURNED, "JPEG", exif=TURNED.getexif()), ".jpeg"),
        ("turned.tif", encoded(TURNED, "TIFF", exif=TURNED.getexif()), ".png"),
        ("late_exif.png", png_with_late_exif(), ".png"),
        ("cmyk.jpg", encoded(PICTURE.convert("CMYK"), "JPEG"), ".jpg"),
        ("alpha.png", encoded(Image.fromarray(with_band(PLAIN, 100)), "PNG"), ".png"),
        ("clear_colour.png", encoded(PICTURE, "PNG", transparency=(0, 0, 0)), ".png"),
        ("deep.png", encoded(Image.fromarray(GREY.astype(np.uint16) + 29_000), "PNG"), ".png"),
        ("moving.webp", encoded(PICTURE, "WEBP", save_all=True, append_images=[PICTURE.rotate(180)]), ".png"),
        ("a.gif", encoded(PICTURE, "GIF"), ".png"),
        ("a.avif", encoded(PICTURE, "AVIF"), ".jpg"),
        ("a.HEIC", (HEIC / "orientation_6.heic").read_bytes(), ".jpg"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_any_other_becomes_the_picture_that_we_see(tmp_path, name, data, suffix):
    assert exported(tmp_path, name, data)[0] == suffix


def test_every_kind_of_tiff(tmp_path):
    assert {exported(tmp_path, "a.tif", make())[0] for make, _ in KINDS.values()} == {".tif", ".png"}
