import json
import shutil

import numpy as np
import pytest
from scipy.spatial import KDTree

from shapestudio.geometry.strokes import resample
from shapestudio.io.formats import read_annotations
from tests.io.samples import boxes


@pytest.mark.parametrize(
    ("path", "images", "objects", "skipped"),
    [
        ("coco/big_ids", 100, 273, 0),
        ("coco/cvat_export", 100, 273, 0),
        ("coco/datumaro_fixture", 2, 3, 0),
        ("coco/labelme_converter", 3, 12, 0),
        ("coco/xanylabeling", 4, 6, 0),
        ("cvat/cvat_2020_export", 100, 273, 0),
        ("cvat/datumaro_project_fixture", 6, 9, 3),
        ("labelme/labelme_4.0_boxes", 1, 4, 0),
        ("labelme/labelme_4.0_embedded", 1, 4, 0),
        ("labelme/labelme_4.0_polygons", 1, 6, 1),
        ("labelme/labelme_5.7_primitives", 1, 7, 1),
        ("labelme/xanylabeling_3.0", 1, 51, 0),
        ("voc/cvat_export", 3, 4, 0),
        ("voc/labelimg", 2, 2, 0),
        ("voc/labelme_converter", 1, 4, 0),
        ("voc/xanylabeling", 1, 49, 0),
        ("yolo/ultralytics_detection_fixture/data.yaml", 1, 2, 0),
        ("yolo/ultralytics_segmentation_fixture", 1, 2, 0),
    ],
)
def test_files_of_other_tools(real_data, path, images, objects, skipped):
    data = read_annotations(real_data / "formats" / path, keep_missing=True)
    assert (len(data.images), sum(map(len, boxes(data).values())), len(data.skipped)) == (images, objects, skipped)


@pytest.mark.parametrize(
    ("path", "shift"),
    [("coco/cvat_export", 0), ("cvat/cvat_2020_export", 0), ("yolo/cvat_darknet_export", 0), ("voc/voc2012", 1)],
)
def test_four_formats_agree_on_one_photograph(real_data, path, shift):
    data = read_annotations(real_data / "formats" / path)
    assert len(data.images) == 3
    (box,) = next(image for image in data.images if image.path.name == "2007_000243.jpg").boxes("aeroplane")
    assert np.allclose(box, [181 - shift, 127 - shift, 274, 193], atol=0.01)


def test_inria_horses(real_data):
    data = read_annotations(real_data / "horses")
    truth = {image.name: image for image in read_annotations(real_data / "horses/truth.json").images}
    assert (len(data.images), data.classes, data.skipped) == (340, ("horses",), ())
    for image in data.images:
        assert np.allclose(image.boxes("horses"), truth[image.name].boxes("horses"), atol=0.02)


@pytest.mark.parametrize(("name", "images", "outlines"), [("Swans", 32, 33), ("Bottles", 48, 55)])
def test_ethz_outlines_follow_the_sets_own(real_data, tmp_path, name, images, outlines):
    shutil.copytree(real_data / "ethz" / name, tmp_path / name)
    data = read_annotations(tmp_path)
    truth = json.loads((real_data / "ethz/truth.json").read_text())
    names = {image["id"]: image["file_name"] for image in truth["images"]}
    theirs = {
        (names[one["image_id"]], round(one["bbox"][0], 1)): one.get("outline_points") for one in truth["annotations"]
    }
    objects = [(image, one) for image in data.images for one in image.annotations]
    assert (len(data.images), len(objects), data.classes) == (images, outlines, (name.lower(),))
    for image, one in objects:
        ours = np.concatenate([resample(stroke, 1) for stroke in one.strokes])
        assert np.median(KDTree(ours).query(theirs[image.name, round(one.box.left, 1)])[0]) < 3
