"""What goes in comes out, or is named as left out."""

import json

import numpy as np
import pytest
import yaml
from pycocotools import mask as coco_masks

import shapestudio
from shapestudio.io.formats import EXPORT_FORMATS, read_annotations
from tests.io.samples import SIZE, coco, cvat, labelme, picture, put, voc

BOX = {"bbox": [10, 20, 20, 30]}
ATTRIBUTES = {"occluded": True, "difficult": True, "colour": "dark <red>", "serial": "007"}


def crowd():
    mask = np.zeros(SIZE[::-1], np.uint8, order="F")
    mask[5:15, 50:70] = 1
    runs = coco_masks.encode(mask)
    return {
        "bbox": [50, 5, 20, 10],
        "iscrowd": 1,
        "area": 200,
        "segmentation": runs | {"counts": runs["counts"].decode()},
    }


@pytest.fixture
def rich(tmp_path):
    """A COCO file with something of every kind."""
    images = [
        {"id": 90, "file_name": "a.jpg", "license": 4, "split": "train", "tags": ["night"], "date_captured": "2020"},
        {"id": 0, "file_name": "b.jpg", "split": "val"},
        {"id": 5, "file_name": "c.jpg", "split": "test"},
    ]
    objects = [
        BOX | {"keypoints": [12, 22, 2, 0, 0, 0, 25, 40, 1], "num_keypoints": 2, "attributes": ATTRIBUTES, "by": "x"},
        {"bbox": [8, 8, 44, 34], "segmentation": [[10, 10, 50, 10, 10, 40]], "area": 611.5, "category_id": 18},
        crowd(),
        BOX | {"image_id": 0, "clicks": [[11, 21, 1], [15, 25, 0]]},
    ]
    document = {
        "info": {"year": 2020},
        "licenses": [{"id": 4, "name": "CC BY"}],
        "categories": [
            {
                "id": 7,
                "name": "cup",
                "supercategory": "dish",
                "keypoints": ["rim", "ear", "foot"],
                "skeleton": [[1, 2]],
            },
            {"id": 18, "name": "jug", "supercategory": "dish"},
        ],
        "images": [one | {"width": SIZE[0], "height": SIZE[1]} for one in images],
        "annotations": [{"id": n, "image_id": 90, "category_id": 7} | one for n, one in enumerate(objects, 1)],
    }
    for one in images:
        picture(tmp_path / "in" / one["file_name"])
    return put(tmp_path / "in" / "set.json", document)


def convert(source, to, folder, name="out"):
    target = folder / f"{name}{EXPORT_FORMATS[to].suffix or ''}"
    return target, " ".join(shapestudio.convert(source, to, target).notes)


def test_coco_to_coco_changes_no_field(rich, tmp_path):
    out, said = convert(rich, "coco", tmp_path)
    given, kept = json.loads(rich.read_text()), json.loads(out.read_text())
    assert (kept["info"], kept["licenses"], said) == (given["info"], given["licenses"], "")
    for table in ("categories", "images", "annotations"):
        assert all(new.items() >= old.items() for old, new in zip(given[table], kept[table], strict=True))


@pytest.mark.parametrize("to", ["voc", "labelme", "cvat"])
def test_what_a_format_has_room_for_comes_back(rich, tmp_path, to):
    out, said = convert(rich, to, tmp_path)
    data = read_annotations(out)
    first, *_ = images = sorted(data.images, key=lambda image: image.path.name)
    marked, outlined, many = first.annotations
    assert ([image.split for image in images], data.skipped) == (["train", "val", "test"], ())
    assert (marked.attributes, many.crowd, outlined.box) == (ATTRIBUTES, True, (8, 8, 52, 42))
    assert np.array_equal(outlined.polygons, [[[10, 10], [50, 10], [10, 40]]])
    if to != "voc":
        assert (marked.keypoints.tolist(), first.tags) == ([[12, 22, 2], [0, 0, 0], [25, 40, 1]], ("night",))
        assert [one.keypoints for one in data.categories if one.name == "cup"] == [("rim", "ear", "foot")]
    assert ("keypoints (1)" in said, "tags (1)" in said) == (to == "voc",) * 2
    assert all(word in said for word in ("supercategory", "license", "category ids", "clicks"))


def test_yolo_says_what_it_left_out_and_keeps_the_split(rich, tmp_path):
    out, said = convert(rich, "yolo", tmp_path)
    assert all(word in said for word in ("keypoints", "'occluded'", "polygons", "crowds (1)", "tags", "'licenses'"))
    description = yaml.safe_load((out / "data.yaml").read_text())
    assert [description[split] for split in ("train", "val", "test")] == ["images/train", "images/val", "images/test"]
    back = {image.name: image for image in read_annotations(out / "data.yaml").images}
    assert (len(back["train/a.jpg"].annotations), back["train/a.jpg"].finished) == (2, False)
    assert [back[name].split for name in ("val/b.jpg", "test/c.jpg")] == ["val", "test"]


def test_yolo_pose_keeps_keypoints_and_their_names(rich, tmp_path):
    data = read_annotations(convert(rich, "yolo-pose", tmp_path)[0] / "data.yaml")
    assert np.allclose(data.images[0].annotations[0].keypoints, [[12, 22, 2], [0, 0, 0], [25, 40, 1]], atol=0.01)
    assert data.categories[0].keypoints == ("rim", "ear", "foot")


def test_csv_has_columns_for_what_people_said(rich, tmp_path):
    head, first, *_ = convert(rich, "csv", tmp_path)[0].read_text("utf-8-sig").splitlines()
    assert head.endswith("score,occluded,difficult,colour,serial,iscrowd,split,tags")
    assert first.endswith("True,True,dark <red>,007,,train,night")


@pytest.mark.parametrize("names", ["nc: 6", "names: {2: cup, 5: jug, 9: mug}", "names: [a, b, cup, c, d, cup]"])
@pytest.mark.parametrize("through", ["yolo", "coco"])
def test_yolo_class_numbers_stay(tmp_path, names, through):
    picture(tmp_path / "in/images/a.jpg")
    put(tmp_path / "in/labels/a.txt", "5 .5 .5 .2 .2\n2 .3 .3 .2 .2\n")
    put(tmp_path / "in/data.yaml", names)
    out = convert(convert(tmp_path / "in", through, tmp_path, "between")[0], "yolo", tmp_path)[0]
    assert [row.split()[0] for row in (out / "labels/a.txt").read_text().splitlines()] == ["5", "2"]
    listed = yaml.safe_load((out / "data.yaml").read_text())["names"]
    assert (list(listed), listed[2]) == (list(range(len(listed))), "cup" if "cup" in names else "2")


def test_roboflows_parent_is_kept_but_is_no_class(tmp_path):
    parent = {"id": 0, "name": "cup", "supercategory": "none"}
    document = coco(BOX) | {"categories": [parent, {"id": 7, "name": "cup", "supercategory": "cup"}]}
    for split in ("train", "valid"):
        picture(tmp_path / "in" / split / "a.jpg")
        put(tmp_path / "in" / split / "_annotations.coco.json", document)
    out, said = convert(tmp_path / "in", "coco", tmp_path)
    kept = json.loads(out.read_text())
    assert (kept["categories"], [one["category_id"] for one in kept["annotations"]]) == (document["categories"], [7, 7])
    assert [(one["id"], one["split"]) for one in kept["images"]] == [(0, "train"), (1, "val")]
    assert "image ids that were already taken were replaced (1)" in said


def test_files_that_use_one_id_for_different_things(tmp_path):
    for name in ("cup", "jug"):
        document = coco(BOX, name=picture(tmp_path / "in" / f"{name}.jpg").name)
        document |= {"categories": [{"id": 7, "name": name}], "licenses": [{"id": 1, "name": name}]}
        document["images"][0]["license"] = 1
        put(tmp_path / "in" / f"{name}.json", document)
    kept = json.loads(convert(tmp_path / "in", "coco", tmp_path)[0].read_text())
    assert [(one["id"], one["name"]) for one in kept["categories"]] == [(7, "cup"), (8, "jug")]
    assert [one["category_id"] for one in kept["annotations"]] == [7, 8]
    assert [one["license"] for one in kept["images"]] == [one["id"] for one in kept["licenses"]] == [1, 2]


def test_cvat_attributes_tags_and_skeletons(tmp_path):
    declared = (
        "<meta><task><labels><label><name>cup</name><color>#ff0000</color><attributes><attribute><name>age</name>"
        "<input_type>number</input_type><values>0 9 1</values></attribute></attributes></label></labels></task></meta>"
    )
    shapes = (
        '<box label="cup" xtl="10" ytl="20" xbr="30" ybr="50" occluded="1" z_order="2">'
        '<attribute name="age">3</attribute><attribute name="full">false</attribute></box><tag label="night"/>'
        '<skeleton label="arm"><points label="hand" points="5,6"/><points label="elbow" points="9,9" outside="1"/>'
        '<points label="shoulder" points="40,30" occluded="1"/></skeleton>'
    )
    picture(tmp_path / "a.jpg")
    source = put(tmp_path / "a.xml", cvat(shapes).replace("\n", declared, 1))
    for path in (source, convert(source, "cvat", tmp_path)[0]):
        data = read_annotations(path)
        cup, arm = data.images[0].annotations
        assert cup.attributes == {"age": 3, "full": False, "occluded": True, "z_order": 2}
        assert (arm.box, arm.keypoints.tolist()) == ((5, 6, 40, 30), [[5, 6, 2], [0, 0, 0], [40, 30, 1]])
        assert (data.images[0].tags, data.categories[0].extra["color"]) == (("night",), "#ff0000")


def test_labelme_points_flags_and_groups(tmp_path):
    def point(label, group):
        return {"label": label, "shape_type": "point", "points": [[15, 25]], "group_id": group}

    corners = {"points": [[10, 20], [30, 50]]}
    document = labelme(
        corners | {"group_id": 1, "flags": {"chipped": True}, "description": "old"},
        point("rim", 1),
        corners | {"group_id": 2},
        point("foot", 2),
        corners | {"group_id": 8},
        corners | {"group_id": 8, "label": "saucer"},
    )
    picture(tmp_path / "in/a.jpg")
    source = put(tmp_path / "in/a.json", document | {"flags": {"night": True, "day": False}})
    for path in (source, convert(source, "labelme", tmp_path)[0]):
        (image,) = read_annotations(path).images
        first, second, *pair = image.annotations
        assert (first.attributes, image.tags) == ({"chipped": True, "description": "old"}, ("night",))
        assert (first.keypoints[:, 2].tolist(), second.keypoints[:, 2].tolist()) == ([2, 0], [0, 2])
        assert [one.extra for one in pair] == [{"group_id": 8}] * 2


def test_labelmes_other_fields_reach_coco_but_replace_none_of_its_own(tmp_path):
    picture(tmp_path / "a.jpg")
    document = labelme({"points": [[10, 20], [30, 50]], "batch": 4, "bbox": "wide"}) | {"camera": "left", "id": "x"}
    kept = json.loads(convert(put(tmp_path / "a.json", document), "coco", tmp_path)[0].read_text())
    assert kept["images"][0].items() >= {"id": 1, "camera": "left"}.items()
    assert kept["annotations"][0].items() >= (BOX | {"batch": 4}).items()


def test_voc_flags_and_image_sets(tmp_path):
    flags = "<pose>Left</pose><truncated>1</truncated><occluded>1</occluded><difficult>0</difficult><name>cup"
    for name, split in (("a", "train"), ("b", "val")):
        picture(tmp_path / f"JPEGImages/{name}.jpg")
        put(tmp_path / f"Annotations/{name}.xml", voc((1, 1, 9, 9), name=f"{name}.jpg").replace("<name>cup", flags))
        put(tmp_path / f"ImageSets/Main/{split}.txt", f"{name}\n")
    put(tmp_path / "ImageSets/Main/trainval.txt", "a\nb\n")
    data = read_annotations(tmp_path)
    assert [image.split for image in data.images] == ["train", "val"]
    assert data.images[0].annotations[0].attributes == {"pose": "Left", "truncated": True, "occluded": True}
    assert "parts" in data.notes[0]


def test_flags_that_format_1_wrote_among_the_details(tmp_path):
    picture(tmp_path / "a.jpg")
    source = put(tmp_path / "a.json", coco(BOX | {"details": {"difficult": True, "view": 1}}))
    (one,) = read_annotations(source).images[0].annotations
    assert (one.attributes, one.details, one.is_ignored) == ({"difficult": True}, {"view": 1}, True)


@pytest.mark.parametrize("name", ["a_outlines.json", "outlines.json"])
@pytest.mark.parametrize("score", [{}, {"score": 0.8}])
def test_outlines_beside_boxes_are_kept(tmp_path, name, score):
    picture(tmp_path / "a.jpg")
    other, triangle = {"bbox": [1, 1, 5, 5]}, [10, 20, 30, 20, 10, 50]
    put(tmp_path / "boxes.json", coco(BOX | {"attributes": {"full": True}}, other))
    put(tmp_path / name, coco(other | score, BOX | score | {"segmentation": [triangle]}))
    data = read_annotations(tmp_path, detections_are_proposals=True)
    (image,) = data.images
    (one,) = (one for one in image.annotations if one.polygons)
    assert (one.polygons[0].ravel().tolist(), one.attributes, one.is_detection) == (triangle, {"full": True}, False)
    assert (len(image.annotations), image.proposals, image.finished, data.skipped) == (2, (), True, ())
