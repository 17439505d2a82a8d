import pytest

from shapestudio.errors import InputError
from shapestudio.io.formats import read_annotations
from tests.io.samples import boxes, picture, put

BOX = "0 0.5 0.5 0.5 0.5"


def read_row(folder, row, description=""):
    picture(folder / "images" / "a.jpg")
    put(folder / "labels" / "a.txt", row)
    put(folder / "data.yaml", f"train: images\nnames: [cup]\n{description}")
    return read_annotations(folder)


@pytest.mark.parametrize(
    ("keypoints", "description"),
    [
        ("0.1 0.1 2 0.9 0.9 1", ""),
        ("0.1 0.1 2.000000", ""),
        ("0 0 0 0 0 0", ""),
        ("0.1 0.1 0.9 0.9", "kpt_shape: [2, 2]"),
        ("0.1 0.1 0.97 0.9 0.9 0.3", "kpt_shape: [2, 3]"),
    ],
)
def test_a_yolo_row_with_keypoints_gives_its_box(tmp_path, keypoints, description):
    for data in (read_row(tmp_path, f"{BOX} {keypoints}", description), read_annotations(tmp_path / "data.yaml")):
        (found,) = data.images[0].annotations
        assert (boxes(data), found.polygons, found.score) == ({"a.jpg": [("cup", 20, 15, 60, 45)]}, (), None)


def test_a_polygon_along_the_border_is_not_taken_for_keypoints(tmp_path):
    (found,) = read_row(tmp_path, "0 0 0 0.5 0 1 0.5 1 1 0 1").images[0].annotations
    assert (found.box, len(found.polygons[0])) == ((0, 0, 80, 60), 5)


def test_one_row_with_a_visible_keypoint_speaks_for_the_other_files(tmp_path):
    picture(tmp_path / "images" / "b.jpg")
    put(tmp_path / "labels" / "b.txt", f"{BOX} 0.4 0.4 1 0.6 0.6 1")
    data = read_row(tmp_path, f"{BOX} 0.4 0.4 2 0.6 0.6 1")
    assert boxes(data) == {name: [("cup", 20, 15, 60, 45)] for name in ("a.jpg", "b.jpg")}


@pytest.mark.parametrize(
    "keypoints", ["0.65 0.7 0.75 0.65", "0.65 0.7 0 0", "0.65 0.7 1", "0.65 0.7 0.9 0.75 0.65 0.4"]
)
def test_rows_that_only_look_like_keypoints_are_not_guessed_at(tmp_path, keypoints):
    with pytest.raises(InputError, match=r"a\.txt: .* add `kpt_shape` to data\.yaml"):
        read_row(tmp_path, f"0 0.7 0.7 0.2 0.2 {keypoints}")


@pytest.mark.parametrize("corners", ["0.4 0.4 0.5 0.4 0.5 0.5 0.4 0.5", "0.5 0.2 0.8 0.5 0.5 0.8 0.2 0.5"])
def test_rectangles_stay_polygons(tmp_path, corners):
    (found,) = read_row(tmp_path, f"0 {corners}").images[0].annotations
    assert len(found.polygons[0]) == 4
