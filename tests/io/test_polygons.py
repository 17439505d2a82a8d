"""No file that is written holds a polygon that crosses or touches itself."""

import json

import numpy as np
import pytest
import shapely
from click.testing import CliRunner

from shapestudio.annotations import Annotation
from shapestudio.cli.commands import commands
from shapestudio.geometry.boxes import Box
from shapestudio.geometry.polygons import pieces_of, region_of
from shapestudio.geometry.rings import join_rings
from shapestudio.io.formats import read_annotations, write_annotations
from tests.project.support import data_set, photograph

SQUARE = Box(20, 20, 80, 80)
BOW_TIE = Annotation("tie", SQUARE, (SQUARE.corners[[0, 2, 1, 3]],))
WASHER = Annotation(
    "washer",
    Box(100, 20, 190, 80),
    (join_rings([Box(100, 20, 160, 80).corners, Box(120, 40, 140, 60).corners]), Box(180, 20, 190, 30).corners),
)


@pytest.fixture
def data(tmp_path):
    photograph(tmp_path / "a.png")
    return data_set(tmp_path, {"a.png": [BOW_TIE, WASHER]})


@pytest.mark.parametrize(
    ("to", "name"), [("coco", "o.json"), ("voc", "o"), ("yolo-polygons", "o"), ("labelme", "o"), ("cvat", "o.xml")]
)
def test_a_crossing_and_a_hole_are_written_as_simple_rings_that_cover_the_same(data, tmp_path, to, name):
    write_annotations(data, to, tmp_path / name)
    tie, washer = read_annotations(tmp_path / name).images[0].annotations
    assert all(shapely.Polygon(ring).is_valid for ring in (*tie.polygons, *washer.polygons))
    assert [region_of(one.polygons).area for one in (tie, washer)] == pytest.approx([1800, 3300], abs=1)
    assert [len(piece.interiors) for piece in pieces_of(region_of(washer.polygons))] == [1, 0]


def test_the_tidy_command_changes_one_class_and_never_its_input(data, tmp_path):
    source, target = tmp_path / "in.json", tmp_path / "out.json"
    write_annotations(data, "coco", source)
    before = source.read_bytes()

    def tidy(*options):
        return CliRunner().invoke(commands, ["tidy", str(source), *map(str, options)])

    assert tidy("--class", "washer", "--fill-holes", "--drop-pieces", 0.5, "-o", target).exit_code == 0
    records = json.loads(target.read_text())["annotations"]
    assert [one["area"] for one in records] == pytest.approx([1800, 3600], abs=0.5)
    assert np.allclose(records[1]["bbox"], (100, 20, 60, 60), atol=0.02)
    for options, cause in ((("-o", source), "is also an input"), (("--class", "nut", "-o", target), "nut")):
        refused = tidy("--fill-holes", *options)
        assert (refused.exit_code, cause in refused.output) == (1, True)
    assert source.read_bytes() == before
