"""Whatever is read from a damaged file must also be usable: kept in a project, measured, tidied and written."""

import itertools
import json
import re
import shutil
from contextlib import contextmanager, suppress

import ezdxf
import pytest

import shapestudio
from shapestudio.errors import ImagesNotFound, InputError
from shapestudio.io.formats import read_annotations
from shapestudio.io.formats.writing import EXPORT_FORMATS
from shapestudio.project import create_project, read_project
from tests.chance import ROUNDS
from tests.faults.damage import damaged, mistyped
from tests.io.samples import bare_dxf, coco, cvat, labelme, picture, put

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

READ_BACK = ("coco", "coco-folders", "voc", "yolo", "yolo-polygons", "yolo-obb", "yolo-pose", "labelme", "cvat", "tps")
RING = [10, 10, 50, 12, 45, 40, 12, 35]
PART = {
    "model_points": [[10, 10], [50, 12], [45, 40]],
    "pose": [[30, 0, 30], [0, 30, 25]],
    "transform": [[1, 0, 30], [0, 1, 25]],
    "deviation": 0.5,
    "visible": 1.0,
    "symmetry": "none",
    "passed": True,
    "inspection": {
        **{"centre": [30, 25], "angle": 0, "mirrored": False, "pixels_per_unit": 1, "metres_per_unit": 0.001},
        **{"worst": [50, 12], "fault": "too large", "tolerance": 1.0, "extra_edges": [[[20, 20, 8], [25, 20, 8]]]},
        "profile": [[[10, 10, 0.1, 0], [50, 12, 0.5, 0], [45, 40, 0, 2]]],
    },
}
COCO = coco(
    {"bbox": [10, 10, 40, 30], "segmentation": [RING], "keypoints": [12, 12, 2, 40, 15, 1, 30, 30, 2], "area": 9}
    | {"keypoint_scores": [None, 0.4, 0.9], "clicks": [[20, 20, 1], [5, 5, 0]], "attributes": {"age": 3, "sex": "f"}},
    {
        "bbox": [9, 9, 44, 33],
        "keypoints": [10, 14, 2, 45, 12, 2, 33, 36, 2],
        "outline_points": [[9, 9], [50, 9], [9, 40]],
    },
    {"segmentation": {"size": [60, 80], "counts": [610, 9, 51, 9, 51, 9, 4061]}, "iscrowd": 1},
    {"segmentation": [RING], "outline": [[[10, 10], [50, 12]]], "score": 0.9, "details": {"angle": 3}} | PART,
) | {"flip_idx": [1, 0, 2], "info": {}, "licenses": [{"id": 1}]}
COCO["images"][0] |= {"pixel_size": {"length": 0.1, "unit": "mm", "ruler": [1, 1, 9, 9]}, "split": "val", "tags": ["a"]}
COCO["categories"][0] |= {"keypoints": ["left", "right", "tip"], "skeleton": [[1, 2]], "color": "#ff0000"} | {
    "dimensions": {"width": ["left", "right"], "corner": ["left", "tip", "right"]},
    "attributes": [{"name": "sex", "input_type": "select", "values": "f\nm"}],
}
LABELME = labelme(
    {"shape_type": "polygon", "points": [[10, 10], [50, 12], [45, 40]], "group_id": 1, "flags": {"occluded": True}}
    | {"keypoint_names": ["tip", "end"], "box_margins": [-1, -1, 1, 1], "attributes": {"age": 3}, "score": 0.5},
    {"label": "tip", "shape_type": "point", "points": [[12, 12]], "group_id": 1},
)
TPS = "".join(
    f"LM=3\n10.5 50\n{middle}\n70 20\nCURVES=1\nPOINTS=3\n20 50\n30 55\n40 50\n"
    f"OUTLINES=1\nPOINTS=4\n8 10\n72 10\n72 56\n8 56\nIMAGE=a.jpg\nID={number}\nSCALE=0.025\nVARIABLES=sex=f\n"
    'COMMENT=Shape Studio {"class":"cup","box":[5,2,75,55],"size":[80,60],"unit":"mm","landmarks":["a","b","c"]}\n'
    for number, middle in enumerate(("-1 -1", "30 20", "33 24"))
)
SKELETONS = cvat(
    """<skeleton label="cup" group_id="1">\n<points label="tip" points="12,12" outside="0" occluded="1"/>
<points label="end" points="30,30" outside="0"/>\n</skeleton>
<mask label="cup" rle="7, 4, 2, 4, 2, 4, 7" left="5" top="5" width="6" height="5" group_id="1">
<attribute name="age">3</attribute></mask>\n<points label="cup" points="5,5;20,9"/>"""
)


def yolo_pose(path):
    put(path.with_name("data.yaml"), "train: .\nnames: [cup]\nkpt_shape: [3, 3]\nflip_idx: [1, 0, 2]\n")
    return put(path, "0 .5 .5 .5 .5 .3 .3 2 .7 .3 1 0 0 0\n0 .4 .4 .5 .5 .2 .3 2 .6 .3 2 .4 .6 2\n")


def documents(document):
    return lambda path, count: (put(path, one) for one in mistyped(document, count))


VERSIONS = {
    "coco.json": documents(COCO),
    "labelme.json": documents(LABELME),
    "a.tps": lambda path, count: damaged(put(path, TPS), count),
    "cvat.xml": lambda path, count: damaged(put(path, SKELETONS), count),
    "a.txt": lambda path, count: damaged(yolo_pose(path), count),
    "data.yaml": lambda path, count: yolo_pose(path.with_name("a.txt")) and damaged(path, count),
}


@contextmanager
def works_or_says_why(path):
    try:
        yield
    except InputError as error:
        assert (path.name in str(error) or str(path.parent.parent) in str(error)) and "\n" not in str(error)
    except Exception as error:
        error.add_note(f"The file was {path.read_bytes()[:4000]}")
        raise


def use(path, out, to):
    """How many of the jobs could be done."""
    project, written, done = out / "p.shapestudio", out / f"as{EXPORT_FORMATS[to].suffix or ''}", 0
    for job in (
        lambda: create_project(project, read_annotations(path, keep_missing=True)).close(),
        lambda: shapestudio.measure(path, output=out / "sizes.csv"),
        lambda: shapestudio.tidy(path, merge_touching=True, fill_holes=True, simplify=1, output=out / "tidy.json"),
        lambda: shapestudio.convert(project, to, written),
    ):
        with works_or_says_why(path):
            job()
            done += 1
    if project.exists() and read_project(project).images and written.exists() and to in READ_BACK:
        # An image that is missing stays so, and a box at the limit may lie beyond it in another format's terms.
        with suppress(ImagesNotFound):
            assert all("limit" in line for line in read_annotations(written, keep_missing=True).skipped)
    return done


@pytest.mark.parametrize("name", VERSIONS)
def test_what_is_read_can_be_kept_measured_tidied_and_written(tmp_path, name):
    picture(tmp_path / "in" / "a.jpg")
    used = 0
    for path, to in zip(VERSIONS[name](tmp_path / "in" / name, 5 * ROUNDS), itertools.cycle(EXPORT_FORMATS)):
        used += use(path, tmp_path / "out", to)
        shutil.rmtree(tmp_path / "out", ignore_errors=True)
    assert used >= 4 * ROUNDS


def entities_of_every_kind(path):
    document = ezdxf.new("R2000", units=4)
    space, hole = document.modelspace(), document.blocks.new("hole")
    space.add_lwpolyline([(60, -20, 1), (60, 20, 0), (0, 20, 0)], "xyb")
    space.add_arc((0, 0), 20, 90, 270)
    space.add_open_spline([(0, -20), (10, -22), (20, -18), (30, -20)])
    space.add_line((30, -20), (60, -20))
    space.add_ellipse((30, 10), (6, 0), 0.5)
    space.add_polyline2d([(20, -5, 0), (30, -5, 0.5), (25, -12, 0)], "xyb", close=True)
    hole.add_circle((0, 0), 2)
    space.add_blockref("hole", (0, 0), dxfattribs={"xscale": 2, "rotation": 10}).grid(size=(1, 2), spacing=(1, 50))
    document.saveas(path)
    # The tables and objects, which may be left out, would take nearly all the damage.
    blocks, entities = (
        re.search(rf"(?s)\n{name}\n(.*?) *0\nENDSEC", path.read_text())[1] for name in ("BLOCKS", "ENTITIES")
    )
    return put(path, bare_dxf(f"{entities}0\nENDSEC\n0\nSECTION\n2\nBLOCKS\n{blocks}", "9\n$ACADVER\n1\nAC1015\n"))


def test_a_damaged_dxf_file_gives_a_model_or_one_line(tmp_path):
    (tmp_path / "in").mkdir()
    path = entities_of_every_kind(tmp_path / "in" / "part.dxf")
    (whole := shapestudio.sketch(path, rigid=True)).save(tmp_path / "part.shapemodel")
    assert whole.info()["strokes"] == 5
    for _, rigid in zip(damaged(path, 10 * ROUNDS), itertools.cycle((True, True, False))):
        with works_or_says_why(path):
            shapestudio.sketch(path, rigid=rigid).save(tmp_path / "part.shapemodel")
        json.dumps(shapestudio.load(tmp_path / "part.shapemodel").info(), allow_nan=False)
