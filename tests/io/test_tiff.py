import io

import numpy as np
import pytest
import tifffile
from PIL import Image

from shapestudio.errors import InputError
from shapestudio.io.images import as_rgb, image_size, read_image
from tests.io.test_images import GREY, PLAIN, difference, encoded

DEEP = PLAIN.astype(np.uint16) * 257
PLANES = np.moveaxis(DEEP, 2, 0)
HALF_CLEAR = (PLAIN * 0.6 + 0.4 * 255).round()
INKS = np.dstack([255 - PLAIN, np.zeros_like(GREY)])
PALETTE, INDICES = np.unique(PLAIN.reshape(-1, 3), axis=0, return_inverse=True)
INDICES = INDICES.reshape(GREY.shape)


def tiff(*pages, **options):
    """Each page is its samples, or those and its own options."""
    file = io.BytesIO()
    of_file = {key: options.pop(key) for key in ("bigtiff", "byteorder", "imagej", "ome") if key in options}
    with tifffile.TiffWriter(file, **of_file) as writer:
        for page in pages:
            samples, own = page if isinstance(page, tuple) else (page, {})
            writer.write(samples, **options, **own)
    return file.getvalue()


def with_band(samples, value):
    return np.dstack([samples, np.full(GREY.shape, value, samples.dtype)])


def colour_map(length, scale):
    return np.pad(PALETTE.astype(np.uint16) * scale, ((0, length - len(PALETTE)), (0, 0))).T


RGB, BANDS = {"photometric": "rgb"}, {"photometric": "minisblack", "planarconfig": "contig"}
KINDS = {
    "planar": (lambda: tiff(PLANES, planarconfig="separate", **RGB), PLAIN),
    "planar bytes": (lambda: tiff(np.moveaxis(PLAIN, 2, 0), planarconfig="separate", **RGB), PLAIN),
    "planar 10 bits": (lambda: tiff(PLANES >> 6, planarconfig="separate", bitspersample=10, **RGB), PLAIN),
    "white is zero": (lambda: tiff(255 - GREY, photometric="miniswhite"), GREY),
    "white is zero, 16 bits": (lambda: tiff(65535 - DEEP[..., 1], photometric="miniswhite"), GREY),
    "bilevel": (lambda: tiff(GREY > 150, photometric="minisblack"), (GREY > 150) * 255),
    "bilevel, white is zero": (lambda: tiff(GREY <= 150, photometric="miniswhite"), (GREY > 150) * 255),
    "fax": (lambda: encoded(Image.fromarray(GREY > 150), "TIFF", compression="group4"), (GREY > 150) * 255),
    "4 bits": (lambda: tiff(GREY // 17, bitspersample=4), GREY // 17 * 17),
    "12 bits": (lambda: tiff(DEEP[..., 1] >> 4, bitspersample=12), GREY),
    "palette": (lambda: tiff(INDICES.astype(np.uint8), colormap=colour_map(256, 257)), PLAIN),
    "palette of bytes": (lambda: tiff(INDICES.astype(np.uint8), colormap=colour_map(256, 1)), PLAIN),
    "palette of 16 bits": (lambda: tiff(INDICES.astype(np.uint16), colormap=colour_map(2**16, 257)), PLAIN),
    "CMYK of 16 bits": (lambda: tiff(INKS.astype(np.uint16) * 257, photometric="separated"), PLAIN),
    "CMYK as JPEG": (lambda: encoded(Image.fromarray(PLAIN).convert("CMYK"), "TIFF", compression="jpeg"), PLAIN),
    "YCbCr": (lambda: encoded(Image.fromarray(PLAIN).convert("YCbCr"), "TIFF"), PLAIN),
    "YCbCr, LZW": (lambda: encoded(Image.fromarray(PLAIN).convert("YCbCr"), "TIFF", compression="tiff_lzw"), PLAIN),
    "RGB as JPEG": (lambda: encoded(Image.fromarray(PLAIN), "TIFF", compression="jpeg"), PLAIN),
    "seven bands": (lambda: tiff(np.dstack([DEEP, DEEP[::-1], GREY]), **BANDS), PLAIN),
    "six planes": (lambda: tiff(np.r_[PLANES, PLANES[::-1]], photometric="minisblack", planarconfig="separate"), PLAIN),
    "two bands": (lambda: tiff(with_band(GREY, 9), extrasamples=["unspecified"], **BANDS), GREY),
    "an array of bands": (lambda: tiff(np.dstack([DEEP, DEEP])), PLAIN),
    "infrared": (lambda: tiff(with_band(PLAIN, 30), extrasamples=["unspecified"], **RGB), PLAIN),
    "alpha": (lambda: tiff(with_band(DEEP, 153 * 257), extrasamples=["unassalpha"], **RGB), HALF_CLEAR),
    "alpha after infrared": (lambda: tiff(with_band(with_band(PLAIN, 9), 153), extrasamples=[0, 2], **RGB), HALF_CLEAR),
    "associated alpha": (lambda: tiff(with_band(PLAIN / 255 * 0.6, 0.6), extrasamples=[1], **RGB), HALF_CLEAR),
    "half floats": (lambda: tiff((PLAIN / 255).astype(np.float16), **RGB), PLAIN),
    "signed": (lambda: tiff((DEEP.astype(int) - 2**15).astype(np.int16), **RGB), PLAIN),
    "signed bytes": (lambda: tiff((GREY.astype(int) - 128).astype(np.int8)), GREY),
    "32 bits": (lambda: tiff(GREY.astype(np.uint32) * 0x01010101), GREY),
    "BigTIFF, big-endian": (lambda: tiff(DEEP, bigtiff=True, byteorder=">"), PLAIN),
    "tiles": (lambda: tiff(DEEP, tile=(48, 80), compression="lzw", predictor=True), PLAIN),
    "float predictor": (lambda: tiff((GREY / 255).astype(np.float32), compression="zlib", predictor=True), GREY),
    "pyramid": (lambda: tiff((PLAIN, {"subifds": 1}), (PLAIN[::2, ::2], {"subfiletype": 1})), PLAIN),
    "preview first": (lambda: tiff((PLAIN[::4, ::4], {"subfiletype": 1}), PLAIN), PLAIN),
    "preview above": (lambda: tiff((PLAIN[::4, ::4], {"subfiletype": 1, "subifds": 1}), PLAIN), PLAIN),
    "stack": (lambda: tiff(np.stack([GREY] + [255 - GREY] * 5)), GREY),
    "volume": (lambda: tiff(np.stack([GREY] + [255 - GREY] * 5), volumetric=True, tile=(2, 32, 32)), GREY),
    "ImageJ channels": (lambda: tiff(np.stack([PLANES, PLANES[::-1]]), imagej=True, metadata={"axes": "ZCYX"}), PLAIN),
    "OME channels": (lambda: tiff(np.stack([PLANES, PLANES[::-1]], 1), ome=True, metadata={"axes": "CZYX"}), PLAIN),
    **{
        name: (lambda name=name: tiff(PLAIN, compression=name), PLAIN)
        for name in ("lzw", "zlib", "packbits", "zstd", "lzma", "jpeg", "jpeg2000", "webp", "jpegxl", "lerc", "png")
    },
}


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_shows_the_picture(kind):
    make, expected = KINDS[kind]
    data = make()
    assert image_size(data) == GREY.shape[::-1]
    assert difference(read_image(data), as_rgb(expected.astype(np.uint8))) < (3 if "jpeg" in kind.lower() else 1)


def test_lab():
    lab = np.zeros((8, 8, 3), np.uint8)
    lab[:4] = 136, 80, 67  # L* = 53 is pure red.
    seen = read_image(tiff(lab, photometric="cielab"))
    assert seen[0, 0, 0] > 230 and seen[0, 0, 1:].max() < 60 and seen[7].max() < 30


@pytest.mark.parametrize(("dtype", "no_data"), [(np.uint16, "12345"), (np.int16, "-1"), (np.float32, "-3.4028235e+38")])
def test_the_value_that_gdal_reserves_is_black_and_sets_no_level(dtype, no_data):
    values = (GREY.astype(dtype) + 2000).astype(dtype)
    values[:, :5] = float(no_data)
    seen = read_image(tiff(values, extratags=[(42113, "s", 0, no_data, True)]))[..., 0]
    assert not seen[:, :5].any() and np.array_equal(seen[:, 5:], GREY[:, 5:])


@pytest.mark.parametrize("options", [{}, {"compression": "lzw"}, {"compression": "jpeg"}, {"tile": (32, 32)}])
def test_a_truncated_file_is_not_filled_in(options):
    with pytest.raises(InputError, match="damaged or truncated"):
        read_image(tiff(PLAIN, **options)[:-30])


@pytest.mark.parametrize(
    ("tags", "cause"),
    [
        ({"ImageWidth": 60_000, "ImageLength": 60_000}, "160 megapixels"),
        ({"ImageWidth": 12_000, "ImageLength": 12_000}, "limit of 2048 MB"),
        ({"TileWidth": 60_000, "TileLength": 60_000}, "limit of 2048 MB"),
        ({"Compression": 34661}, "its compression, JBIG"),
        ({"PhotometricInterpretation": 32803}, "raw file"),
    ],
)
def test_refusals_need_only_the_header(tags, cause):
    file = io.BytesIO(tiff(np.zeros((16, 16, 8), np.float32), tile=(16, 16), **BANDS))
    with tifffile.TiffFile(file) as opened:
        for name, value in tags.items():
            opened.pages.first.tags[name].overwrite(value)
    with pytest.raises(InputError, match=cause):
        image_size(file.getvalue())
