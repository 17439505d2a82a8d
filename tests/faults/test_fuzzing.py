"""Seeded damage to the kinds of file that tests/io/test_limits.py leaves: drawings, zips, masks and class lists."""

import zipfile

import numpy as np
import pytest
from PIL import Image, ImageDraw

from shapestudio.errors import InputError
from shapestudio.io.drawings import read_drawing
from tests.chance import ROUNDS
from tests.faults.damage import damaged
from tests.io.samples import coco, cvat, labelme, picture, put, voc
from tests.io.test_limits import assert_sound_or_refused

SVG = """<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 90 90" width="90" height="90">
<defs><path id="a" d="M5 5C20 9 30 20 40 5A9 7 3 0 1 50 20Q60 30 9 40z"/></defs>
<g transform="rotate(9) scale(2)" stroke="black" fill="none"><use href="#a" x="3"/><circle cx="9" cy="9" r="5"/></g>
<rect width="30" height="20" rx="4" opacity="1"/><polygon points="1,1 30,4 9,25"/></svg>"""
SHAPES = labelme(
    {"shape_type": "circle", "points": [[20, 20], [25, 30]]},
    {"shape_type": "linestrip", "points": [[1, 1], [30, 4], [9, 25]]},
    {"shape_type": "polygon", "points": [[1, 1], [30, 4], [9, 25]]},
)
CVAT_SHAPES = """<mask label="cup" rle="7, 4, 2, 4, 2, 4, 7" left="5" top="5" width="6" height="5"/>
<ellipse label="cup" cx="30" cy="30" rx="9" ry="5" rotation="20"/>
<polyline label="cup" points="1,1;30,4;9,25" group_id="1"/>
<box label="cup" xtl="1" ytl="1" xbr="30" ybr="25" rotation="10" group_id="1"/>"""
RUN_LENGTHS = coco(
    {"segmentation": {"size": [60, 80], "counts": [610, 9, 51, 9, 51, 9, 4061]}},
    {"segmentation": {"size": [60, 80], "counts": "Rc09c1000Zm3"}},
)


def line_drawing(path):
    image = Image.new("L", (40, 40), "white")
    ImageDraw.Draw(image).ellipse((5, 8, 34, 30), outline="black", width=2)
    image.save(path)


def zipped(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(zipfile.ZipInfo("a.xml"), voc((10, 20, 30, 50)), zipfile.ZIP_DEFLATED)
        archive.writestr(zipfile.ZipInfo("a.jpg"), path.with_name("a.jpg").read_bytes(), zipfile.ZIP_DEFLATED)


def described(path):
    put(path.with_name("a.txt"), "0 .5 .5 .2 .2\n1 .1 .1 .5 .1 .1 .5\n")
    put(path, "path: .\ntrain: [., images]\nval: images\nnc: 2\nnames:\n  0: cup\n  1: mug\n")


DRAWINGS = {"a.svg": lambda path: put(path, SVG), "a.json": lambda path: put(path, SHAPES), "a.pgm": line_drawing}
ANNOTATIONS = {
    "a.zip": zipped,
    "data.yaml": described,
    "cvat.xml": lambda path: put(path, cvat(CVAT_SHAPES)),
    "masks.json": lambda path: put(path, RUN_LENGTHS),
    "labelme.json": lambda path: put(path, SHAPES),
}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", DRAWINGS)
def test_a_damaged_drawing_gives_strokes_or_one_line(tmp_path, name):
    DRAWINGS[name](tmp_path / name)
    assert read_drawing(tmp_path / name)
    for path in damaged(tmp_path / name, 50 * ROUNDS):
        try:
            strokes = read_drawing(path)
        except InputError as error:
            assert str(error).startswith(str(path)) and "\n" not in str(error)
        else:
            assert all(len(stroke) > 1 and stroke.shape[1] == 2 and np.isfinite(stroke).all() for stroke in strokes)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", ANNOTATIONS)
def test_damaged_annotations_give_sound_boxes_or_one_line(tmp_path, name):
    picture(tmp_path / "a.jpg")
    ANNOTATIONS[name](tmp_path / name)
    before = set(tmp_path.rglob("*"))
    for path in damaged(tmp_path / name, 50 * ROUNDS):
        assert_sound_or_refused(path)
    assert set(tmp_path.rglob("*")) == before
