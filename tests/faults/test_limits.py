"""Each stated limit at its real size, in a process whose memory and processor time are capped."""

import os
import struct
import subprocess
import sys
import zipfile
import zlib

import pytest

from tests.io.samples import bare_dxf, coco, labelme, picture, put

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on memory")

MEGABYTE = 2**20
READ_UNDER_CAPS = """
import resource, sys
from pathlib import Path
resource.setrlimit(resource.RLIMIT_AS, (500 * 2**20,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
from shapestudio.errors import InputError
from shapestudio.io.drawings import read_drawing
from shapestudio.io.formats import read_annotations
from shapestudio.io.images import read_pixels
try:
    print(*globals()[sys.argv[1]](Path(sys.argv[2])).skipped)
except InputError as error:
    print(error)
"""


def of_size(megabytes):
    def write(path):
        path.touch()
        os.truncate(path, megabytes * MEGABYTE + 1)

    return write


def holding(make):
    return lambda path: put(path, make())


def svg(body):
    return holding(lambda: f'<svg xmlns="http://www.w3.org/2000/svg">{body}</svg>')


def png_of_many_pixels(path):
    content = picture(path).read_bytes()
    header = b"IHDR" + struct.pack(">II", 13_000, 13_000) + content[24:29]
    path.write_bytes(content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:])


def zip_of_blanks(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.json", b" " * 33 * MEGABYTE)


def zip_that_declares_too_much(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("a.json", "{}")
        archive.infolist()[0].file_size = 2049 * MEGABYTE


DOUBLING = '<path id="0" d="M0 0L9 9"/>' + "".join(
    f'<g id="{level + 1}"><use href="#{level}"/><use href="#{level}"/></g>' for level in range(40)
)
LINES = "".join(f'<path d="M{x} 0V9" stroke="black"/>' for x in range(501))
LONG_CURVE = [[1, 1], [9, 9]] * 500_001
CLICKED = {"bbox": [1, 1, 9, 9], "clicks": [[5, 5, 1]] * 1001}
TPS_CURVE = "LM=0\nCURVES=1\nPOINTS=1000001\n1 2\n"
CIRCLE = "0\nCIRCLE\n10\n0\n20\n0\n40\n1\n"

CASES = {
    "pixels": ("read_pixels", "b.png", png_of_many_pixels, "160 megapixels"),
    "image bytes": ("read_pixels", "b.png", of_size(1024), "limit of 1024 MB"),
    "document bytes": ("read_annotations", "a.json", of_size(512), "limit of 512 MB"),
    "free memory": ("read_annotations", "a.json", of_size(500), "does not fit in the free memory"),
    "YAML bytes": ("read_annotations", "data.yaml", of_size(1), "limit of 1 MB"),
    "XML depth": ("read_annotations", "a.xml", holding(lambda: "<annotation>" * 10**6), "limit of 100"),
    "zip expansion": ("read_annotations", "a.zip", zip_of_blanks, "limit of 200 times"),
    "zip bytes": ("read_annotations", "a.zip", zip_that_declares_too_much, "2048 MB"),
    "boxes": ("read_annotations", "a.txt", holding(lambda: "0 .5 .5 .2 .2\n" * 100_001), "limit of 100,000 objects"),
    "points of an outline": (
        "read_annotations",
        "a.json",
        holding(lambda: coco({"outline": [LONG_CURVE]})),
        "limit of 1,000,000 points",
    ),
    "points of a stroke": (
        "read_drawing",
        "a.json",
        holding(lambda: labelme({"shape_type": "linestrip", "points": LONG_CURVE})),
        "limit of 1,000,000 points",
    ),
    "clicks": ("read_annotations", "a.json", holding(lambda: coco(CLICKED)), "limit of 1,000 clicks"),
    "TPS bytes": ("read_annotations", "a.tps", of_size(512), "limit of 512 MB"),
    "landmarks": ("read_annotations", "a.tps", holding(lambda: "LM=5001\n" + "1 2\n" * 5001), "5,000 landmarks"),
    "points of a TPS curve": (
        "read_annotations",
        "a.tps",
        holding(lambda: TPS_CURVE),
        "1,000,000 points",
    ),
    "DXF bytes": ("read_drawing", "a.dxf", of_size(20), "limit of 20 MB"),
    "DXF points": ("read_drawing", "a.dxf", holding(lambda: bare_dxf(CIRCLE * 2800)), "limit of 1,000,000 points"),
    "strokes": ("read_drawing", "a.svg", svg(LINES), "limit of 500 strokes"),
    "SVG bytes": ("read_drawing", "a.svg", of_size(20), "limit of 20 MB"),
    "SVG depth": ("read_drawing", "a.svg", svg("<g>" * 10**5), "limit of 100"),
    "SVG expansion": ("read_drawing", "a.svg", svg(DOUBLING), "limit of 10,000 elements"),
    "SVG paths": ("read_drawing", "a.svg", svg(f'<path d="M0 0{"l1 1" * 250_001}"/>'), "1,000,000 characters"),
}


@pytest.mark.parametrize("case", CASES)
def test_past_a_limit_comes_one_line(tmp_path, case):
    reader, name, write, cause = CASES[case]
    picture(tmp_path / "a.jpg")
    write(tmp_path / name)
    command = [sys.executable, "-c", READ_UNDER_CAPS, reader, tmp_path / name]
    (line,) = subprocess.check_output(command, text=True, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"}).splitlines()
    assert line.startswith(str(tmp_path / name))
    assert cause in line
