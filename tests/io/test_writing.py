import csv
import json
from dataclasses import replace

import globox
import numpy as np
import pytest
import yaml
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from shapestudio.annotations import AnnotatedImage, Annotation, DataSet
from shapestudio.cli.convert import FORMAT_NAMES, convert
from shapestudio.errors import Cancelled, InputError
from shapestudio.geometry.boxes import Box
from shapestudio.io.formats import EXPORT_FORMATS, read_annotations, write_annotations
from tests.io.samples import ODD_LABEL, READABLE, SIZE, TRIANGLE, boxes, image, picture, sample, written_as

CUP = Annotation("cup", Box(10, 20, 30, 50))


def export(data, to, folder, **options):
    path = folder / f"out{EXPORT_FORMATS[to].suffix or ''}"
    write_annotations(data, to, path, **options)
    return path


@pytest.fixture
def data(tmp_path):
    return sample(tmp_path / "photos")


@pytest.mark.parametrize("to", READABLE)
def test_round_trip(data, tmp_path, to):
    back = read_annotations(export(data, to, tmp_path))
    assert (boxes(back), back.classes, back.skipped) == (boxes(data), data.classes, ())
    assert [one.finished for one in back.images] == [True, False, True]
    assert [one.path.read_bytes() for one in back.images] == [one.path.read_bytes() for one in data.images[:3]]
    outlined = back.images[0].annotations[0]
    if to not in ("voc", "yolo"):
        assert np.allclose(outlined.polygons, [TRIANGLE], atol=1e-3)
    if to in ("coco", "labelme", "cvat"):
        assert (np.array(outlined.strokes).tolist(), outlined.score) == ([TRIANGLE[:2].tolist()], 0.75)
    if to in ("coco", "labelme"):
        assert outlined.details == {"view": 2, "flip": True}


words = st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1, max_size=4)
labels = st.lists(words, min_size=1, max_size=2).map(" ".join)
corners = st.tuples(st.floats(0, 40), st.floats(0, 30), st.floats(42, 80), st.floats(32, 60))


@pytest.mark.parametrize("to", READABLE)
@settings(max_examples=20)
@given(objects=st.lists(st.builds(Annotation, labels, corners.map(Box._make)), max_size=4), finished=st.booleans())
def test_any_boxes_and_names_survive(tmp_path_factory, to, objects, finished):
    folder, objects = tmp_path_factory.mktemp("trip"), [*objects, CUP]
    data = DataSet((image(folder, "a.png", *objects, finished=finished),), ())
    (back,) = read_annotations(export(data, to, folder)).images
    assert ([one.label for one in back.annotations], back.finished) == ([one.label for one in objects], finished)
    tolerance = 0.501 if to == "voc" else 0.002
    assert np.allclose([one.box for one in back.annotations], [one.box for one in objects], atol=tolerance)


@pytest.mark.parametrize("to", READABLE)
def test_one_name_in_two_folders_and_a_rotated_image(tmp_path, to):
    turned = AnnotatedImage(picture(tmp_path / "x/a.jpg", orientation=8), "x/a.jpg", annotations=(CUP,))
    data = DataSet((turned, image(tmp_path, "y/a.jpg")), ())
    back = read_annotations(export(data, to, tmp_path))
    assert (boxes(back), [one.size for one in back.images]) == (boxes(data), [(60, 80), (80, 60)])


@pytest.mark.parametrize("to", [name for name, kind in EXPORT_FORMATS.items() if kind.is_folder])
def test_a_collision_is_refused_before_anything_is_written(tmp_path, to):
    data = DataSet((image(tmp_path, "a.jpg", CUP), image(tmp_path, "A.png", CUP)), ())
    with pytest.raises(InputError, match=r"a\.jpg and .*A\.png would both be written"):
        export(data, to, tmp_path)
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize("to", EXPORT_FORMATS)
def test_cancelling_leaves_nothing(data, tmp_path, to):
    def cancel(step):
        if step.done == 2:
            raise Cancelled

    with pytest.raises(Cancelled):
        export(data, to, tmp_path, progress=cancel)
    assert [path.name for path in tmp_path.iterdir()] == ["photos"]


@pytest.mark.parametrize("to", EXPORT_FORMATS)
def test_a_name_cannot_lead_out_of_the_folder(tmp_path, to):
    content = picture(tmp_path / "a.jpg").read_bytes()
    wild = AnnotatedImage(tmp_path / "gone.jpg", "../../../b.jpg", SIZE, (CUP,), embedded=content)
    export(DataSet((wild,), ()), to, tmp_path / "1/2/3")
    assert {path.relative_to(tmp_path).parts[:3] for path in tmp_path.rglob("*.*")} == {("a.jpg",), ("1", "2", "3")}


@pytest.mark.parametrize("to", READABLE)
def test_embedded_images_come_along(tmp_path, to):
    content = picture(tmp_path / "b.jpg").read_bytes()
    data = DataSet((AnnotatedImage(tmp_path / "a.jpg", "a.jpg", SIZE, (CUP,), embedded=content),), ())
    assert read_annotations(export(data, to, tmp_path)).images[0].path.read_bytes() == content


def test_an_image_is_never_the_target(data):
    with pytest.raises(InputError, match=r"written as a \.json file"):
        write_annotations(data, "coco", data.images[0].path)


def test_coco_keeps_image_ids(data, tmp_path):
    images = tuple(replace(one, source_id=given) for one, given in zip(data.images, [None, 1, "x"], strict=False))
    document = json.loads(export(DataSet(images, ()), "coco", tmp_path).read_text())
    assert [one["id"] for one in document["images"]] == [2, 1, "x"]
    assert [(one["id"], one["image_id"]) for one in document["annotations"]] == [(1, 2), (2, 2), (3, 1)]


def test_pycocotools_scores_our_file_perfectly_against_itself(data, tmp_path):
    truth = COCO(export(data, "coco", tmp_path))
    found = [
        {key: one[key] for key in ("image_id", "category_id", "bbox")} | {"score": 1} for one in truth.anns.values()
    ]
    scoring = COCOeval(truth, truth.loadRes(found), "bbox")
    scoring.evaluate()
    scoring.accumulate()
    scoring.summarize()
    assert scoring.stats[0] == pytest.approx(1)
    assert truth.annToMask(truth.anns[1]).sum() == pytest.approx(truth.anns[1]["area"], abs=15)


@pytest.mark.parametrize("to", ["coco", "labelme", "cvat"])
def test_globox_reads_our_boxes(data, tmp_path, to):
    read = {"coco": "from_coco", "labelme": "from_labelme", "cvat": "from_cvat"}[to]
    if to == "labelme":  # globox reads only its rectangles, which an object with a polygon does not get.
        data = replace(data, images=data.images[1:])
    found = getattr(globox.AnnotationSet, read)(export(data, to, tmp_path))
    assert {one.image_id: [(box.label, *box.ltrb) for box in one.boxes] for one in found} == boxes(data)


@pytest.mark.parametrize("to", ["voc", "yolo", "yolo-polygons"])
def test_supervision_reads_our_boxes(data, tmp_path, to):
    from supervision import DetectionDataset

    out = export(data, to, tmp_path)
    if to == "voc":
        found = DetectionDataset.from_pascal_voc(str(out / "JPEGImages"), str(out / "Annotations"))
    else:
        found = DetectionDataset.from_yolo(str(out / "images"), str(out / "labels"), str(out / "data.yaml"))
    for ours, path in zip(data.images[:3], sorted(found.image_paths), strict=True):
        theirs = found.annotations[path]
        assert [found.classes[i] for i in theirs.class_id] == [one.label for one in ours.annotations]
        assert np.allclose(theirs.xyxy, np.reshape([one.box for one in ours.annotations], (-1, 4)), atol=0.01)


def test_yolo_keeps_a_split_and_cuts_boxes_to_the_image(tmp_path):
    overhanging = Annotation("cup", Box(-40, 0, 40, 90))
    data = DataSet((image(tmp_path, "train/images/a.jpg", overhanging), image(tmp_path, "valid/images/a.jpg")), ())
    out = export(data, "yolo", tmp_path)
    description = {"train": "images/train", "val": "images/valid", "nc": 1, "names": {0: "cup"}}
    assert yaml.safe_load((out / "data.yaml").read_text()) == description
    assert (out / "labels/train/a.txt").read_text() == "0 0.250000 0.500000 0.500000 1.000000\n"


def test_masks(tmp_path):
    rings = (Box(40, 10, 70, 40).corners, Box(50, 20, 60, 30).corners)
    washer = Annotation("washer", Box(40, 10, 70, 40), strokes=tuple(np.vstack([ring, ring[:1]]) for ring in rings))
    out = export(DataSet((image(tmp_path, "a.jpg", washer, CUP),), ("cup", "washer")), "masks", tmp_path)
    expected = np.zeros((60, 80), int)
    expected[20:50, 10:30], expected[10:40, 40:70], expected[20:30, 50:60] = 1, 2, 0
    assert np.array_equal(Image.open(out / "classes/a.png"), expected)
    assert np.array_equal(Image.open(out / "objects/a.png"), np.array([0, 2, 1])[expected])


def test_csv_keeps_text_as_text(data, tmp_path):
    rows = list(csv.DictReader(export(data, "csv", tmp_path).read_text("utf-8-sig").splitlines()))
    assert [row["class"] for row in rows] == ["zebra", f"'{ODD_LABEL}", "zebra", ""]
    assert list(rows[0].values()) == ["a.jpg", "80", "60", "1", "zebra", "10", "10", "50", "40", "0.75", "2", "True"]


def test_csv_keeps_negative_numbers_as_numbers(tmp_path):
    data = DataSet((image(tmp_path, "-a.jpg", Annotation("@cup", Box(-2.5, -1e-9, 30, 50))),), ())
    assert export(data, "csv", tmp_path).read_text().splitlines()[1] == "'-a.jpg,80,60,1,'@cup,-2.5,0,30,50,"


def test_the_command_writes_the_rest_and_names_what_it_skipped(tmp_path):
    source = written_as("coco", tmp_path, [(10, 20, 30, 50), (5, 5, 5, 5)])
    result = CliRunner().invoke(convert, [str(source), "--to", "coco", "-o", str(tmp_path / "out.json")])
    assert result.exit_code == 1
    assert "out.json: 1 object in 1 image." in result.stderr
    assert "zero area" in result.stderr and "1 of 1 images were written without their image" in result.stderr
    written = json.loads((tmp_path / "out.json").read_text())["annotations"]
    assert [(one["image_id"], one["bbox"]) for one in written] == [(0, [10, 20, 20, 30])]
    assert tuple(EXPORT_FORMATS) == FORMAT_NAMES
