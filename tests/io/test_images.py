import io
import os
import struct
import subprocess
import sys
import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

from shapestudio.annotations import AnnotatedImage
from shapestudio.errors import InputError
from shapestudio.io.images import as_rgb, image_size, list_images, read_image, read_thumbnail, reading

COLOURS = np.array([[[255, 0, 0], [0, 200, 0], [0, 0, 255]], [[255, 255, 255], [0, 0, 0], [90, 120, 150]]], np.uint8)
PLAIN = COLOURS.repeat(32, axis=0).repeat(32, axis=1)
GREY = PLAIN[..., 1]
HEIC = Path(__file__).parents[1] / "fixtures" / "heic"
"""PLAIN with each orientation, as pillow-heif stores it: in the container, and once more in the EXIF."""
LOSSLESS = {".jp2": (cv2.IMWRITE_JPEG2000_COMPRESSION_X1000, 1000)}


def encoded(picture, kind, **options):
    buffer = io.BytesIO()
    picture.save(buffer, kind, **options)
    return buffer.getvalue()


def difference(first, second):
    assert first.shape == second.shape
    return np.abs(first.astype(int) - second).mean()


def turned(pixels, orientation):
    picture = Image.fromarray(pixels)
    picture.getexif()[0x0112] = orientation
    return picture


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientations(tmp_path, kind, orientation):
    picture = turned(PLAIN, orientation)
    data = encoded(picture, kind, exif=picture.getexif())
    (path := tmp_path / "a.jpg").write_bytes(data)
    expected = np.array(ImageOps.exif_transpose(turned(PLAIN, orientation)))
    assert difference(read_image(path), expected) < 4
    assert image_size(path) == expected.shape[1::-1]
    assert difference(read_thumbnail(path, 48), expected[::2, ::2]) < 10
    assert path.read_bytes() == data


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("dtype", [np.uint16, np.float32])
def test_deep_tiff_is_turned_once(tmp_path, orientation, dtype):
    tifffile.imwrite(
        tmp_path / "a.tif", PLAIN.astype(dtype), photometric="rgb", extratags=[(0x0112, "H", 1, orientation, True)]
    )
    expected = np.array(ImageOps.exif_transpose(turned(PLAIN, orientation)))
    assert np.array_equal(read_image(tmp_path / "a.tif"), expected)
    assert image_size(tmp_path / "a.tif") == expected.shape[1::-1]


@pytest.mark.parametrize("plain", [PLAIN, GREY], ids=["colour", "grey"])
@pytest.mark.parametrize(
    ("suffix", "dtype", "white"),
    [
        (".png", np.uint16, 65535),
        (".png", np.uint16, 4095),
        (".jp2", np.uint16, 65535),
        (".pnm", np.uint16, 4095),
        (".tif", np.uint16, 65535),
        (".tif", np.uint16, 4095),
        (".tif", np.float32, 1),
        (".tif", np.float32, 255),
        (".tif", np.float64, 1),
    ],
)
def test_deep_images_equal_the_plain_picture(plain, suffix, dtype, white):
    deep = (plain * (white / 255) + (0.5 if dtype == np.uint16 else 0)).astype(dtype)
    data = cv2.imencode(suffix, deep[..., ::-1] if deep.ndim == 3 else deep, LOSSLESS.get(suffix, ()))[1].tobytes()
    assert np.array_equal(read_image(data), as_rgb(plain))


@pytest.mark.parametrize(
    ("mode", "kind"),
    [("P", "PNG"), ("P", "GIF"), ("RGBA", "PNG"), ("CMYK", "JPEG"), ("CMYK", "TIFF"), ("RGB", "BMP"), ("RGB", "PPM")],
)
def test_colour_modes(mode, kind):
    picture = Image.fromarray(PLAIN).convert(mode, palette=Image.Palette.ADAPTIVE)
    assert difference(read_image(encoded(picture, kind)), PLAIN) < 2


def test_transparent_pixels_are_white():
    picture = Image.fromarray(np.array([[[0, 0, 0, 0], [0, 0, 0, 128], [9, 8, 7, 255]]], np.uint8))
    assert read_image(encoded(picture, "PNG")).tolist() == [[[255] * 3, [127] * 3, [9, 8, 7]]]


def test_arrays():
    assert as_rgb(np.array([[True, False]])).tolist() == [[[255] * 3, [0] * 3]]
    assert as_rgb(np.array([[np.nan, 0.2, np.inf]]))[0, :, 0].tolist() == [0, 51, 255]
    assert as_rgb(np.array([[-1000, 0, 4000]], np.int16))[0, :, 0].tolist() == [0, 51, 255]
    for wrong in (np.zeros(5), np.zeros((3, 20, 20)), np.zeros((0, 0)), np.array([["a"]])):
        with pytest.raises(InputError, match="is not an image"):
            as_rgb(wrong)


def test_one_pixel_and_embedded_bytes(tmp_path):
    data = encoded(Image.new("L", (1, 1), 7), "PNG")
    assert read_image(AnnotatedImage(tmp_path / "gone.png", "gone.png", embedded=data)).tolist() == [[[7, 7, 7]]]


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "BMP", "AVIF", "JPEG2000"])
def test_truncated_images_are_refused(tmp_path, kind):
    data = encoded(Image.fromarray(np.random.default_rng(0).integers(0, 255, (90, 90, 3), np.uint8)), kind)
    (tmp_path / "cut.img").write_bytes(data[: len(data) * 2 // 3])
    for read in (read_image, lambda path: read_thumbnail(path, 16)):
        with pytest.raises(InputError, match=r"cut\.img.*damaged"):
            read(tmp_path / "cut.img")


def test_causes_are_named(tmp_path, monkeypatch):
    (tmp_path / "empty.jpg").touch()
    (tmp_path / "text.jpg").write_text("%!PS-Adobe-3.0 EPSF-3.0")
    for name, cause in {"empty.jpg": "is empty", "text.jpg": "is not a JPEG", "gone.jpg": "no such file"}.items():
        with pytest.raises(InputError, match=f"{name}.*{cause}"):
            read_image(tmp_path / name)
    monkeypatch.setattr(reading, "MAX_IMAGE_BYTES", 5)
    with pytest.raises(InputError, match="larger than the limit"):
        read_image(tmp_path / "text.jpg")


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [13_000, 60_000])
def test_too_many_pixels_are_refused_from_the_header(side):
    small = encoded(Image.new("L", (1, 1)), "PNG")
    chunk = b"IHDR" + struct.pack(">II", side, side) + small[24:29]
    with pytest.raises(InputError, match="160 megapixels"):
        read_image(small[:12] + chunk + struct.pack(">I", zlib.crc32(chunk)) + small[33:])


@given(st.sampled_from(["JPEG", "PNG", "BMP", "WEBP", "TIFF"]), st.integers(0, 700), st.binary(min_size=1, max_size=2))
def test_damaged_bytes_give_a_picture_or_a_message(kind, place, junk):
    data = bytearray(encoded(Image.fromarray(PLAIN), kind))
    place %= len(data)
    data[place : place + len(junk)] = junk
    try:
        assert read_image(bytes(data)).shape[1::-1] == image_size(bytes(data))
    except InputError as error:
        assert str(error).startswith("image data: ")


def test_listing(tmp_path):
    wanted = ["a.jpg", "a.png", "img2.JPG", "IMG10.jpg", "sub 2/é [猫].webp", "sub 10/a.jpg"]
    for name in [*wanted, "._a.jpg", "Thumbs.db", "__MACOSX/a.jpg", ".cache/a.jpg", "notes.txt"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "sub 2" / "loop").symlink_to(tmp_path)
    assert list_images(tmp_path) == [tmp_path / name for name in wanted]
    with pytest.raises(InputError, match="gone"):
        list_images(tmp_path / "gone")


@pytest.mark.parametrize("orientation", range(1, 9))
def test_heic_is_turned_once(orientation):
    path = HEIC / f"orientation_{orientation}.heic"
    expected = np.array(ImageOps.exif_transpose(turned(PLAIN, orientation)))
    assert difference(read_image(path), expected) < 2
    assert image_size(path) == expected.shape[1::-1]
    with pytest.raises(InputError, match="damaged"):
        read_image(path.read_bytes()[:-40])


def test_no_photograph_leaves_a_folder_unnamed(tmp_path, monkeypatch):
    opened, unopened = ["a.avif", "b.HEIC", "c.jp2"], ["d.CR2", "e.dcm", "f.exr", "g.jxl", "h.nii.gz", "i.psd"]
    (tmp_path / "locked").mkdir()
    for name in [*opened, *unopened, "notes.txt"]:
        (tmp_path / name).touch()

    def scandir(folder, real=os.scandir):
        if Path(folder).name == "locked":
            raise PermissionError(13, "Permission denied")
        return real(folder)

    monkeypatch.setattr(os, "scandir", scandir)
    skipped = []
    assert list_images(tmp_path, skipped) == [tmp_path / name for name in opened]
    assert sorted(line.split(": ")[0] for line in skipped) == [str(tmp_path / name) for name in [*unopened, "locked"]]


def test_the_preview_in_a_raw_file_is_not_taken_for_the_photograph(tmp_path):
    tifffile.imwrite(tmp_path / "a.nef", PLAIN)
    with pytest.raises(InputError, match=r"a\.nef: is a camera's raw file"):
        read_image(tmp_path / "a.nef")


SHORT_OF_MEMORY = """
import re, resource, sys
from pathlib import Path
import cv2, imagecodecs, tifffile
from PIL import Image
from shapestudio.io.images import read_image
Image.init()
used = int(re.search(r"VmSize:\\s*(\\d+)", Path("/proc/self/status").read_text())[1]) * 1024
for spare in (25, 70):
    resource.setrlimit(resource.RLIMIT_AS, (used + spare * 2**20, -1))
    for path in Path(sys.argv[1]).iterdir():
        try:
            read_image(path)
        except Exception as error:
            print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces the limit.")
def test_running_out_of_memory_is_not_damage(tmp_path):
    picture = Image.new("RGB", (4000, 4000), "teal")
    picture.save(tmp_path / "a.jpg")
    picture.save(tmp_path / "progressive.jpg", progressive=True)
    picture.save(tmp_path / "a.png", compress_level=1)
    picture.save(tmp_path / "a.tif", compression="tiff_lzw")
    picture.save(tmp_path / "a.webp", method=0)
    done = subprocess.run([sys.executable, "-c", SHORT_OF_MEMORY, tmp_path], capture_output=True, text=True, check=True)
    lines = done.stdout.splitlines()
    assert {line.split(": ")[0] for line in lines} == set(map(str, tmp_path.iterdir()))
    assert {line.split(": ")[1] for line in lines} == {"does not fit in the free memory"}
