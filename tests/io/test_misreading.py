"""Files as other tools write them, which must not be taken for something else."""

import zipfile

import numpy as np
import pytest

import shapestudio
from shapestudio.errors import ImagesNotFound, InputError
from shapestudio.io.formats import read_annotations
from tests.io.samples import boxes, coco, labelme, picture, put, voc, written_as

KINDS = ["coco", "voc", "labelme", "cvat", "yolo", "ethz"]
BOX = (10, 20, 30, 50)
CUP = ("cup", *BOX)
COCO_BOX = {"bbox": [10, 20, 20, 30]}
ROW = f"0 0.25 {35 / 60} 0.25 0.5"


@pytest.fixture
def folder(tmp_path):
    picture(tmp_path / "a.jpg")
    return tmp_path


def yolo_set(root, *names, listing="classes.txt"):
    for name in names:
        picture(root / "images" / f"{name}.jpg")
        put(root / "labels" / f"{name}.txt", ROW)
    put(root / listing, "cup\n")
    return root


def voc_object(folder, inner):
    put(folder / "a.xml", voc().replace("</annotation>", f"<object><name>cup</name>{inner}</object></annotation>"))
    return read_annotations(folder).images[0].annotations[0]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("bad", [(1, 1, np.nan, 9), (90, 5, 99, 9)])
def test_an_image_with_a_skipped_label_is_not_finished(folder, kind, bad):
    for corners in ([bad], [bad, BOX]):
        assert not read_annotations(written_as(kind, folder, corners)).images[0].finished


@pytest.mark.parametrize("change", [{"image_id": 99}, {"category_id": 99}])
def test_an_object_with_an_unknown_id_leaves_no_negative(folder, change):
    assert not read_annotations(put(folder / "a.json", coco(COCO_BOX | change))).images[0].finished


def test_a_list_of_images_alone_holds_no_negatives(folder):
    assert not read_annotations(put(folder / "a.json", {"images": coco()["images"]})).images[0].finished


def test_images_without_a_label_file(tmp_path):
    picture(yolo_set(tmp_path, "a") / "images/b.jpg")
    assert boxes(read_annotations(tmp_path)) == {"a.jpg": [CUP], "b.jpg": []}
    assert [one.name for one in read_annotations(tmp_path, unlabelled_are_negatives=False).images] == ["a.jpg"]
    put(tmp_path / "labels/b (1).txt", ROW)
    data = read_annotations(tmp_path)
    assert (boxes(data), data.lacks_images) == ({"a.jpg": [CUP]}, True)


def test_detections_in_a_folder_are_proposals(folder):
    document = coco(COCO_BOX | {"score": 0.9})
    document["images"].append({"id": 1, "file_name": picture(folder / "b.jpg").name})
    source = put(folder / "found.json", document)
    images = read_annotations(folder, detections_are_proposals=True).images
    assert [(len(one.annotations), len(one.proposals), one.finished) for one in images] == [
        (0, 1, False),
        (0, 0, False),
    ]
    assert boxes(read_annotations(source, detections_are_proposals=True)) == {"a.jpg": [CUP], "b.jpg": []}
    put(folder / "c.json", labelme({"points": [BOX[:2], BOX[2:]]}, name=picture(folder / "c.jpg").name))
    assert boxes(read_annotations(folder)) == {"c.jpg": [CUP]}


@pytest.mark.parametrize(
    "inner",
    [
        "<robndbox><cx>40</cx><cy>30</cy><w>40</w><h>10</h><angle>1.5707963</angle></robndbox>",
        "<bndbox><xmin>20</xmin><ymin>25</ymin><xmax>60</xmax><ymax>35</ymax></bndbox>"
        "<attributes><attribute><name>rotation</name><value>90.0</value></attribute></attributes>",
        "<polygon><x1>36</x1><y1>11</y1><x2>46</x2><y2>11</y2><x3>46</x3><y3>51</y3></polygon>",
        "<polygon><pt><x>36</x><y>11</y></pt><pt><x>46</x><y>11</y></pt><pt><x>46</x><y>51</y></pt></polygon>",
    ],
)
def test_voc_rotations_and_polygons(folder, inner):
    one = voc_object(folder, inner)
    assert np.allclose(
        [one.box, np.ravel([one.polygons[0].min(0), one.polygons[0].max(0)])], (35, 10, 45, 50), atol=1e-3
    )
    assert not one.attributes


def test_a_rotation_is_clockwise_and_applied_once(folder):
    source = put(folder / "a.json", coco({"bbox": [20, 25, 40, 10], "attributes": {"rotation": 30.0}}))
    shapestudio.convert(source, "coco", folder / "b.json")
    for path in (source, folder / "b.json"):
        corner = read_annotations(path).images[0].annotations[0].polygons[0][0]
        assert np.allclose(corner, (40 - 20 * 0.866 + 5 * 0.5, 30 - 20 * 0.5 - 5 * 0.866), atol=0.01)


def test_voc_boxes_neither_come_nor_go_below_1(folder, tmp_path_factory):
    assert boxes(read_annotations(put(folder / "a.xml", voc((0, 0, 30, 50))))) == {"a.jpg": [("cup", 0, 0, 30, 50)]}
    out = tmp_path_factory.mktemp("out")
    notes = shapestudio.convert(written_as("coco", folder, [(-8, -5, 90, 50)]), "voc", out).notes
    assert "<xmin>1</xmin> <ymin>1</ymin> <xmax>80</xmax>" in " ".join((out / "Annotations/a.xml").read_text().split())
    assert "overhang" in notes[0]


@pytest.mark.parametrize(("end", "score", "track"), [("0.9 3", 0.9, 3), ("0.9 1", 0.9, 1), ("12", None, 12)])
def test_a_trackers_row_is_a_box(folder, end, score, track):
    (one,) = read_annotations(put(folder / "a.txt", f"{ROW} {end}")).images[0].annotations
    assert (np.round(one.box).tolist(), one.polygons) == (list(BOX), ())
    assert (one.score, one.attributes) == (score, {"track_id": track})


def test_a_triangle_among_polygons_stays_one(folder):
    data = read_annotations(put(folder / "a.txt", "0 .5 .5 .2 .2 .9 1\n0 .1 .1 .5 .1 .5 .5 .1 .5"))
    assert [len(one.polygons[0]) for one in data.images[0].annotations] == [3, 4]


@pytest.mark.parametrize(
    "row", [ROW.replace(" ", ","), ROW.replace(" ", ", "), ROW.replace(".", ",").replace(" ", ";")]
)
def test_rows_from_a_spreadsheet(folder, row):
    put(folder / "classes.txt", "cup")
    put(folder / "a.txt", row)
    assert boxes(read_annotations(folder)) == {"a.jpg": [CUP]}


@pytest.mark.parametrize(
    "name", ["_darknet.labels", "labels.txt", "obj.names", "Classes.TXT", "predefined_classes.txt", "labels/labels.txt"]
)
def test_class_lists_under_other_names(tmp_path, name):
    for path in (yolo_set(tmp_path, "a", listing=name), tmp_path / name):
        data = read_annotations(path)
        assert (boxes(data), data.skipped) == ({"a.jpg": [CUP]}, ())


@pytest.mark.parametrize("path", [".", "cups", "../datasets/cups", "{root}", "/on/another/machine"])
@pytest.mark.parametrize("is_inside", [True, False])
def test_where_a_description_leads(tmp_path, path, is_inside):
    root = yolo_set(tmp_path / "datasets/cups", "train/a", "val/b", "unused/c")
    text = f"path: {path.format(root=root)}\ntrain: images/train\nval: [images/val]\nnames: [cup]"
    description = put((root if is_inside else tmp_path / "project") / "cups.yaml", text)
    if not is_inside and path in (".", "/on/another/machine"):
        yolo_set(tmp_path / "project", "decoy")
        with pytest.raises(InputError, match="train: images/train was not found"):
            read_annotations(description)
        return
    data = read_annotations(description)
    assert [(one.path.name, one.split, len(one.annotations)) for one in data.images] == [
        ("a.jpg", "train", 1),
        ("b.jpg", "val", 1),
    ]


def test_an_emptied_class_list(tmp_path):
    put(yolo_set(tmp_path, "a") / "classes.txt", "\n")
    with pytest.raises(InputError, match=r"classes\.txt: is empty"):
        read_annotations(tmp_path)


def test_darknets_description(tmp_path):
    for name in "ab":
        picture(tmp_path / f"obj/{name}.jpg")
        put(tmp_path / f"obj/{name}.txt", ROW)
        put(tmp_path / f"{name}_list.txt", f"data/obj/{name}.jpg")
    put(tmp_path / "things.txt", "cup")
    settings = "classes = 1\ntrain = data/a_list.txt\nvalid = data/b_list.txt\nnames = data/things.txt"
    data = read_annotations(put(tmp_path / "obj.data", settings))
    assert (boxes(data), [one.split for one in data.images]) == (
        {"obj/a.jpg": [CUP], "obj/b.jpg": [CUP]},
        ["train", "val"],
    )


def test_roboflows_description_and_a_split_that_is_not_there(tmp_path):
    yolo_set(tmp_path / "set/train", "a")
    yolo_set(tmp_path / "train", "decoy")
    data = read_annotations(
        put(tmp_path / "set/data.yaml", "train: ../train/images\nval: ../valid/images\nnames: [cup]")
    )
    assert [(one.path.name, one.split) for one in data.images] == [("a.jpg", "train")]
    assert ["val: ../valid/images was not found" in line for line in data.skipped] == [True]


def test_splits_as_lists_of_images(tmp_path):
    picture(yolo_set(tmp_path, "a", "b", "c") / "images/empty.jpg")
    put(tmp_path / "one.txt", "./images/a.jpg\nimages/empty.jpg\n./images/gone.jpg")
    put(tmp_path / "two.txt", "C:\\set\\images\\b.jpg")
    data = read_annotations(put(tmp_path / "data.yaml", "train: one.txt\nval: two.txt\nnames: [cup]"))
    assert {one.name: one.split for one in data.images} == {"a.jpg": "train", "empty.jpg": "train", "b.jpg": "val"}
    assert ["one.txt: line 3" in line for line in data.skipped] == [True]
    assert [one.split for one in read_annotations(tmp_path).images] == ["train", "val", "", "train"]


@pytest.mark.parametrize(
    ("listed", "file"),
    [
        ("/data/upload/7/0a1b2c3d-a.jpg", "images/0a1b2c3d-a.jpg"),
        ("images\\7/0a1b2c3d-a.jpg", "images/0a1b2c3d-a.jpg"),
        ("/data/upload/7/0a1b2c3d-a.jpg", "a.jpg"),
        ("/data/local-files/?d=photos/pi%C3%A8ce%201.jpg", "photos/pièce 1.jpg"),
        ("https://example.org/set/a.jpg?signature=1", "images/a.jpg"),
        ("a.png", "a.jpg"),
        ("Photos/A.jpg", "photos/a.JPG"),
        ("a%20b.jpg", "a%20b.jpg"),
    ],
)
def test_other_spellings_of_a_path(tmp_path, listed, file):
    path = picture(tmp_path / file)
    assert read_annotations(put(tmp_path / "set.json", coco(COCO_BOX, name=listed))).images[0].path == path


def test_a_wrong_suffix_in_labelme(tmp_path):
    path = picture(tmp_path / "photos/a.jpg")
    source = put(tmp_path / "marks/first.json", labelme({"points": [BOX[:2], BOX[2:]]}, name="..\\photos\\a.png"))
    assert read_annotations(source).images[0].path == path


@pytest.mark.parametrize("other", ["A.jpg", "a.png"])
def test_a_missing_image_does_not_take_its_namesake(folder, other):
    document = coco(COCO_BOX, name=other)
    document["images"].append({"id": 1, "file_name": "a.jpg"})
    data = read_annotations(put(folder / "set.json", document))
    assert (boxes(data), [f"{other}: the image was not found" in one for one in data.skipped]) == (
        {"a.jpg": []},
        [True],
    )
    with pytest.raises(ImagesNotFound):
        read_annotations(put(folder / "set.json", coco(COCO_BOX, name="b.jpg")))


def test_images_whose_names_differ_only_in_case(tmp_path):
    picture(yolo_set(tmp_path, "a") / "images/A.jpg")
    if len(list((tmp_path / "images").iterdir())) == 1:
        pytest.skip("this file system ignores letter case")
    assert boxes(read_annotations(tmp_path)) == {"a.jpg": [CUP], "A.jpg": []}


@pytest.mark.parametrize(("name", "encoding"), [("垫圈", "utf-8"), ("pièce", "cp437"), ("垫圈", "gbk")])
def test_names_in_a_zip_that_does_not_declare_them(tmp_path, name, encoding):
    raw = name.encode(encoding)
    with zipfile.ZipFile(path := tmp_path / "set.zip", "w") as archive:
        archive.write(picture(tmp_path / "a.jpg"), "@" * len(raw) + ".jpg")
        archive.write(put(tmp_path / "set.json", coco(COCO_BOX, name=f"{name}.jpg")), "set.json")
    path.write_bytes(path.read_bytes().replace(b"@" * len(raw) + b".jpg", raw + b".jpg"))
    if encoding == "gbk":
        with pytest.raises(InputError, match="UTF-8"):
            read_annotations(path)
    else:
        assert boxes(read_annotations(path)) == {f"{name}.jpg": [CUP]}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_with_its_mark(folder, kind, encoding):
    written_as(kind, folder, [BOX])
    for file in set(folder.iterdir()) - {folder / "a.jpg"}:
        file.write_bytes(("\ufeff" + file.read_text()).encode(encoding))
    assert boxes(read_annotations(folder)) == {"a.jpg": [CUP]}


@pytest.mark.parametrize(("label", "encoding"), [("垫圈", "GB2312"), ("座金", "Shift_JIS"), ("pièce", "windows-1252")])
def test_xml_in_the_encoding_that_it_declares(folder, label, encoding):
    text = voc((11, 21, 30, 50)).replace("cup", label)
    (folder / "a.xml").write_bytes(f"<?xml version='1.0' encoding='{encoding}'?>{text}".encode(encoding))
    assert read_annotations(folder).classes == (label,)
    (folder / "a.xml").write_bytes(text.encode(encoding))
    with pytest.raises(InputError, match=r"a\.xml: .* save it as UTF-8"):
        read_annotations(folder)


@pytest.mark.parametrize("name", ["classes.txt", "obj.names", "data.yaml", "cups.yaml"])
@pytest.mark.parametrize("encoding", ["gbk", "utf-16-le"])
def test_a_class_list_that_cannot_be_read_ends_the_reading(folder, name, encoding):
    put(folder / "a.txt", ROW)
    (folder / name).write_bytes(("names: [垫圈]" if "yaml" in name else "垫圈\n").encode(encoding))
    with pytest.raises(InputError, match=f"{name}: .* save it as UTF-8"):
        read_annotations(folder)
