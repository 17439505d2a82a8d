import base64
import io
import shutil

import numpy as np
import pytest
from PIL import Image, ImageDraw
from pycocotools import mask as coco_masks

from shapestudio.errors import InputError
from shapestudio.geometry.masks import paint_ring
from shapestudio.io.formats import NoAnnotationsError, read_annotations
from shapestudio.io.formats.run_lengths import decode_runs
from shapestudio.io.images import read_image
from tests.io.samples import SIZE, boxes, coco, cvat, labelme, picture, put, voc, written_as

KINDS = ["coco", "voc", "labelme", "cvat", "yolo", "ethz"]
BOX = (10, 20, 30, 50)
CUP = ("cup", *BOX)
COCO_BOX = {"bbox": [10, 20, 20, 30]}


@pytest.fixture
def folder(tmp_path):
    picture(tmp_path / "a.jpg")
    return tmp_path


@pytest.mark.parametrize("kind", KINDS)
def test_file_folder_and_zip_read_alike(folder, kind, tmp_path_factory):
    file = written_as(kind, folder, [BOX])
    put(folder / "settings.json", {"theme": "dark"})
    put(folder / "notes.txt", "5 cups were photographed")
    put(folder / f"._{file.name}", "junk")
    archive = shutil.make_archive(tmp_path_factory.mktemp("zip") / "set", "zip", folder)
    for path in (file, folder, archive):
        data = read_annotations(path)
        assert (boxes(data), data.classes, data.skipped) == ({"a.jpg": [CUP]}, ("cup",), ())
        assert data.images[0].finished
        assert read_image(data.images[0]).shape == (60, 80, 3)


@pytest.mark.parametrize("kind", KINDS)
def test_images_in_another_folder(tmp_path, kind):
    file = written_as(kind, tmp_path / "marks", [BOX])
    path = picture(tmp_path / "photos" / "a.jpg")
    with pytest.raises(InputError, match="not found"):
        read_annotations(file)
    data = read_annotations(file, images=path.parent)
    assert (boxes(data), data.images[0].path) == ({"a.jpg": [CUP]}, path)


@pytest.mark.parametrize("kind", KINDS)
def test_byte_order_mark_crlf_blank_lines_and_tabs(folder, kind):
    written_as(kind, folder, [BOX, BOX])
    for file in set(folder.iterdir()) - {folder / "a.jpg"}:
        put(file, "\ufeff" + file.read_text().replace(" ", "\t ").replace("\n", "\r\n\r\n"))
    data = read_annotations(folder)
    assert (boxes(data), data.skipped) == ({"a.jpg": [CUP, CUP]}, ())


@pytest.mark.parametrize("kind", KINDS)
def test_swapped_overhanging_and_empty_boxes(folder, kind):
    data = read_annotations(written_as(kind, folder, [(30, 50, 10, 20), (-8, 30, 40, 75), (90, 5, 99, 9)]))
    assert boxes(data) == {"a.jpg": [CUP, ("cup", -8, 30, 40, 75)]}
    assert ["wholly outside" in line for line in data.skipped] == [True]
    if kind != "voc":  # Its corners are inclusive, so its boxes always have an area.
        data = read_annotations(written_as(kind, folder, [(5, 5, 5, 9), BOX]))
        assert boxes(data) == {"a.jpg": [CUP]}
        assert ["zero area" in line for line in data.skipped] == [True]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("value", "cause"), [(np.nan, "finite"), (np.inf, "finite"), (1e300, "beyond the limit")])
def test_wild_coordinates_cost_one_record(folder, kind, value, cause):
    file = written_as(kind, folder, [(1, 1, value, 9), BOX])
    data = read_annotations(file)
    assert boxes(data) == {"a.jpg": [CUP]}
    assert [cause in line and file.name in line for line in data.skipped] == [True]


@pytest.mark.parametrize("kind", ["coco", "voc", "labelme", "cvat"])
def test_declared_sizes(tmp_path, kind):
    picture(tmp_path / "a.jpg", orientation=6)
    with pytest.raises(InputError, match="80×60 is the image's before its EXIF rotation"):
        read_annotations(written_as(kind, tmp_path, [BOX], SIZE))
    with pytest.raises(InputError, match="30×40 but the image is 60×80"):
        read_annotations(written_as(kind, tmp_path, [BOX], (30, 40)))
    for size in ((60, 80), (0, 0)):
        assert read_annotations(written_as(kind, tmp_path, [BOX], size)).images[0].size == (60, 80)


def test_bad_images_and_files_do_not_sink_the_rest(folder):
    (folder / "empty.jpg").touch()
    for name in ("a", "empty", "gone"):
        put(folder / f"{name}.xml", voc((11, 21, 30, 50), name=f"{name}.jpg"))
    put(folder / "cut.xml", "<annotation><obj")
    data = read_annotations(folder)
    assert boxes(data) == {"a.jpg": [CUP]}
    causes = ("cut.xml: is not valid XML", "empty.jpg: the file is empty", "gone.jpg: the image was not found")
    assert all(cause in line for cause, line in zip(causes, data.skipped, strict=True))
    assert list(boxes(read_annotations(folder, keep_missing=True))) == ["a.jpg", "gone.jpg"]


def test_what_is_not_annotations(folder):
    with pytest.raises(NoAnnotationsError, match="holds no COCO"):
        read_annotations(folder)
    with pytest.raises(InputError, match="list of COCO results"):
        read_annotations(put(folder / "results.json", [{"image_id": 1}]))
    with pytest.raises(InputError, match="no such file"):
        read_annotations(folder / "gone.json")


def test_a_second_description_of_an_image(folder):
    written_as("labelme", folder, [BOX])
    put(folder / "0 export.json", coco(COCO_BOX))
    put(folder / "0 found.json", coco({"bbox": [1, 1, 9, 9], "score": 0.5}))
    data = read_annotations(folder)
    assert boxes(data) == {"a.jpg": [CUP]}
    assert (data.skipped, data.images[0].finished) == ((), True)
    assert ["found.json: a model's detections (1)" in line for line in data.notes] == [True]
    put(folder / "0 export.json", coco({"bbox": [1, 1, 9, 9]}))
    data = read_annotations(folder)
    assert (boxes(data), data.images[0].finished) == ({"a.jpg": [CUP]}, False)
    assert ["export.json" in line and "already gives other boxes" in line for line in data.skipped] == [True]


def test_an_image_is_never_guessed(folder):
    picture(folder / "a.png")
    with pytest.raises(InputError, match=r"either .*a\.jpg or .*a\.png"):
        read_annotations(written_as("yolo", folder, [BOX]))
    picture(folder / "right" / "b.jpg")
    with pytest.raises(InputError, match="not found"):
        read_annotations(put(folder / "set.json", coco(COCO_BOX, name="left/b.jpg")), images=folder)


@pytest.mark.parametrize("name", ["A.JPG", "..\\photos\\a.jpg", "C:\\Users\\me\\a.jpg", "/gone/a.jpg"])
def test_paths_from_other_machines(folder, name):
    assert read_annotations(put(folder / "set.json", coco(COCO_BOX, name=name))).images[0].path == folder / "a.jpg"


@pytest.mark.parametrize("identifier", [0, "first", 2**40])
def test_coco_ids_are_opaque(folder, identifier):
    document = coco(COCO_BOX | {"image_id": identifier}, COCO_BOX | {"image_id": 99}, {"image_id": identifier})
    document["images"][0]["id"] = identifier
    data = read_annotations(put(folder / "set.json", document))
    assert (boxes(data), data.images[0].source_id, len(data.skipped)) == ({"a.jpg": [CUP]}, identifier, 2)


def test_coco_subsets_may_repeat_names(tmp_path):
    for subset in ("train2017", "val2017"):
        picture(tmp_path / subset / "a.jpg")
        put(tmp_path / "annotations" / f"instances_{subset}.json", coco(COCO_BOX))
    assert boxes(read_annotations(tmp_path)) == {"train2017/a.jpg": [CUP], "val2017/a.jpg": [CUP]}


@pytest.mark.parametrize("seed", range(4))
def test_run_lengths_become_polygons_that_fill_the_same_pixels(folder, seed):
    mask = np.random.default_rng(seed).random((20, 20)).repeat(3, 0).repeat(4, 1) < 0.3 + 0.15 * seed
    encoded = coco_masks.encode(np.asfortranarray(mask, np.uint8))
    segmentation = {"size": encoded["size"], "counts": encoded["counts"].decode()}
    data = read_annotations(put(folder / "set.json", coco({"segmentation": segmentation})))
    painted = np.zeros_like(mask)
    for ring in data.images[0].annotations[0].polygons:
        paint_ring(painted, ring, True)
    assert np.array_equal(painted, mask)


@pytest.mark.parametrize("name", ["a.v2", "a.v2.jpg", "", "before renaming.jpg"])
def test_voc_layout_and_file_names(tmp_path, name):
    picture(tmp_path / "JPEGImages" / "a.v2.jpg")
    put(tmp_path / "Annotations" / "a.v2.xml", voc((1, 1, 80.0, 59.5), name=name))
    assert boxes(read_annotations(tmp_path)) == {"a.v2.jpg": [("cup", 0, 0, 80, 59.5)]}


def test_ultralytics_layout(tmp_path):
    root = tmp_path / "images" / "set"
    for name in ("train/a", "train/empty", "train/unlabelled", "val/a"):
        picture(root / "images" / f"{name}.jpg")
    put(root / "labels/train/a.txt", "1 0.25 0.5 0.25 0.5 0.9\n5 0.5 0.5 0.1 0.1\n0 20 30 10 10")
    put(root / "labels/train/empty.txt", "")
    put(root / "labels/val/a.txt", "0 0 0 0.5 0 0 0.5")
    description = put(root / "data.yaml", "train: images/train\nval: images/val\nnames: [no, 007]\ndownload: exit(1)")
    expected = {
        "train/a.jpg": [("007", 10, 15, 30, 45)],
        "train/empty.jpg": [],
        "train/unlabelled.jpg": [],
        "val/a.jpg": [("no", 0, 0, 40, 30)],
    }
    for data in map(read_annotations, (root, description, root / "labels")):
        assert (boxes(data), data.classes, len(data.skipped)) == (expected, ("no", "007"), 2)
        assert data.images[0].annotations[0].score == 0.9


def test_blank_lines_in_a_class_list_shift_no_id(folder):
    put(folder / "classes.txt", "\ncup\n\nmug\njug\n")
    assert boxes(read_annotations(put(folder / "a.txt", "1 .5 .5 1 1"))) == {"a.jpg": [("mug", 0, 0, 80, 60)]}


def test_a_label_file_in_another_letter_case_leaves_no_negative(tmp_path):
    picture(tmp_path / "images" / "a.jpg")
    put(tmp_path / "labels" / "A.TXT", "0 .5 .5 1 1")
    data = read_annotations(tmp_path)
    assert (boxes(data), data.skipped) == ({"a.jpg": [("0", 0, 0, 80, 60)]}, ())


def test_names_that_differ_only_in_their_spaces_are_one_class(folder):
    shapes = ({"label": label, "points": [BOX[:2], BOX[2:]]} for label in ("tea cup", "tea\xa0cup", " tea  cup"))
    assert read_annotations(put(folder / "a.json", labelme(*shapes))).classes == ("tea cup",)


def test_a_small_mask_in_a_large_image_is_placed_without_decoding_the_rest(tmp_path):
    side = 12_000
    runs = [9000 * side + 70, 5, side - 5, 5, 2999 * side - 75]
    document = coco(*[{"segmentation": {"size": [side, side], "counts": runs}}] * 2, size=(side, side))
    data = read_annotations(put(tmp_path / "a.json", document), keep_missing=True)
    assert boxes(data) == {"a.jpg": [("cup", 9000, 70, 9002, 75)] * 2}
    assert decode_runs(runs, side, side)[1].shape == (2, side)


def test_a_class_list_counts_only_for_its_own_data_set(tmp_path):
    put(tmp_path / "classes.txt", "dog\n")
    picture(tmp_path / "cups" / "a.jpg")
    assert read_annotations(written_as("voc", tmp_path / "cups", [BOX])).classes == ("cup",)


def test_labelme_shapes_and_embedded_image(tmp_path):
    stamp = io.BytesIO()
    Image.new("1", (4, 2), 1).save(stamp, "PNG")
    document = labelme(
        {"points": [[30, 20], [30, 50], [10, 50], [10, 20]]},
        {"shape_type": "circle", "points": [[20, 20], [23, 24]]},
        {"shape_type": "polygon", "points": [[1, 1], [5, 1], [1, 5]], "group_id": 0},
        {"shape_type": "linestrip", "points": [[7, 7], [9, 8]], "group_id": 0},
        {"shape_type": "mask", "points": [[3, 3], [6, 4]], "mask": base64.b64encode(stamp.getvalue()).decode()},
        name="..\\gone\\a.jpg",
    )
    document["imageData"] = base64.b64encode(picture(tmp_path / "b.jpg").read_bytes()).decode()
    data = read_annotations(put(tmp_path / "a.json", document))
    assert boxes(data) == {"a.jpg": [CUP, ("cup", 15, 15, 25, 25), ("cup", 1, 1, 9, 8), ("cup", 3, 3, 7, 5)]}
    assert read_image(data.images[0]).shape == (60, 80, 3)


def test_cvat_shapes(folder):
    shapes = (
        '<box label="a" xtl="10" ytl="20" xbr="30" ybr="30" rotation="90"/><tag label="night"/>'
        '<ellipse label="b" cx="40" cy="30" rx="10" ry="5"/>'
        '<mask label="c" rle="4, 2, 3" left="5" top="5" width="3" height="3"/>'
    )
    data = read_annotations(put(folder / "annotations.xml", cvat(shapes)))
    assert boxes(data) == {"a.jpg": [("a", 15, 15, 25, 35), ("b", 30, 25, 50, 35), ("c", 6, 6, 8, 7)]}


def test_ethz_layout(tmp_path):
    for name in ("M/big.jpg", "M/big_one.jpg", "M/big_edges.tif", "models/mug.tif", "neg/c.jpg", "neg_BSE/c.pgm"):
        picture(tmp_path / name)
    put(tmp_path / "M/big_tea_mugs.groundtruth", "50 10 70 50\n10 10 30 50")
    put(tmp_path / "M/big_one_entires.groundtruth", "1 2 3 4")
    outlines = Image.new("L", SIZE, 227)
    for box, level in (((10, 10, 30, 50), 0), ((50, 10, 70, 50), 110), ((35, 0, 45, 8), 255)):
        ImageDraw.Draw(outlines).ellipse(box, outline=level, width=2)
    outlines.save(tmp_path / "M/big_half_tea_mugs_outlines.pgm")
    data = read_annotations(tmp_path)
    assert boxes(data) == {
        "M/big.jpg": [("tea_mugs", 50, 10, 70, 50), ("tea_mugs", 10, 10, 30, 50)],
        "M/big_one.jpg": [("horses", 1, 2, 3, 4)],
        "neg/c.jpg": [],
    }
    for annotation in data.images[0].annotations:
        (stroke,) = annotation.strokes
        assert np.allclose([*stroke.min(axis=0), *stroke.max(axis=0)], annotation.box, atol=2.5)
