"""Keypoints and masks as converters and annotation tools write them."""

import numpy as np
import pytest
from pycocotools import mask as coco_masks

from shapestudio.geometry.masks import ring_area
from shapestudio.io.formats import read_annotations
from shapestudio.project import create_project, read_project
from tests.io.samples import coco, picture, put

BOX = {"bbox": [5, 5, 50, 40]}
MARKED = [40, 12, 2, 30, 30, 2]
RUNS = {"size": [60, 80], "counts": [610, 9, 51, 9, 51, 9, 4061]}


@pytest.fixture
def read(tmp_path):
    def read(record):
        document = coco(record)
        document["categories"][0]["keypoints"] = ["a", "b", "c"]
        return read_annotations(put(picture(tmp_path / "a.jpg").with_name("a.json"), document))

    return read


@pytest.mark.parametrize(
    "keypoints",
    [
        [float("nan"), float("nan"), 0, *MARKED],
        [None, None, 2, *MARKED],
        [-1, -1, -1, *MARKED],
        [0, 0, 40, 12, 30, 30],
        [[None, None], [40, 12], [30, 30]],
    ],
)
def test_each_way_to_leave_a_keypoint_unmarked(read, keypoints):
    (one,) = read(BOX | {"keypoints": keypoints}).images[0].annotations
    assert one.keypoints.ravel().tolist() == [0, 0, 0, *MARKED]


@pytest.mark.parametrize("marks", [{"keypoints": [0, 0, 0, *MARKED]}, {"segmentation": [[30, 12, 40, 12, 30, 30]]}])
def test_a_box_of_four_zeros_was_never_drawn(read, marks):
    assert read({"bbox": [0, 0, 0, 0]} | marks).images[0].annotations[0].box == (30, 12, 40, 30)


@pytest.mark.parametrize("segmentation", [[[10, 10], [13, 10], [13, 19], [10, 19]], [RUNS]], ids=["pairs", "masks"])
def test_other_layouts_of_a_segmentation(read, segmentation):
    (ring,) = read(BOX | {"segmentation": segmentation}).images[0].annotations[0].polygons
    assert (ring_area(ring), *ring.min(axis=0)) == (27, 10, 10)


def test_run_lengths_that_were_saved_as_the_text_of_bytes(read):
    mask = np.zeros((60, 80), np.uint8, order="F")
    mask[20:32, 10:14] = mask[10:54, 20] = 1
    counts = str(coco_masks.encode(mask)["counts"])
    assert "\\\\" in counts
    rings = read(BOX | {"segmentation": RUNS | {"counts": counts}}).images[0].annotations[0].polygons
    assert sum(map(ring_area, rings)) == mask.sum()


def test_a_mask_of_another_size_is_not_laid_on_the_image(read):
    (line,) = read(BOX | {"segmentation": RUNS | {"size": [80, 60]}}).skipped
    assert "its mask is 60×80, but its image 80×60" in line


def test_flags_under_the_name_of_our_scores_do_not_spoil_a_project(read, tmp_path):
    data = read(BOX | {"keypoints": [9, 9, 2, *MARKED], "keypoint_scores": [True, True, False]})
    create_project(tmp_path / "a.shapestudio", data).close()
    assert read_project(tmp_path / "a.shapestudio").images[0].annotations[0].extra["keypoint_scores"][0] is True
