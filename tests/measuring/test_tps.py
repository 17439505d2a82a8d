import numpy as np
import pytest
from ktch.io import read_tps, write_tps
from PIL import Image

import shapestudio
from shapestudio.errors import ImagesNotFound, InputError
from shapestudio.geometry.scale import Scale
from shapestudio.io.formats import read_annotations, write_annotations
from shapestudio.io.images import read_image
from tests.io.samples import ODD_LABEL, picture, put
from tests.measuring.specimens import NAMES, data_set, fish, pictured, two_lakes

PLAIN = "LM=3\n10.5 50\n-1 -1\n70 20\nIMAGE=a.jpg\nID=7\nSCALE=0.025\n"
LANDMARKS = [[10.5, 10, 2], [0, 0, 0], [70, 40, 2]]


@pytest.fixture
def read(tmp_path):
    picture(tmp_path / "a.jpg")
    picture(tmp_path / "b.jpg")
    return lambda text: read_annotations(put(tmp_path / "in.TPS", text))


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        "\ufeff" + PLAIN.replace("\n", "\r\n\r\n") + "\x1a",
        PLAIN.lower().replace("=", " = ").replace("-1 -1", "NA NA"),
        PLAIN.replace("10.5", "10,50000").replace("0.025", "0,025").replace("-1 -1", "-1,00000 -1,00000"),
        PLAIN.replace(" ", "\t").replace("\n", "\t\t\n").replace("-1", "-999"),
        PLAIN.replace(" ", ",").replace("70", "70."),
        PLAIN.replace("a.jpg", "C:\\Users\\me\\Fish\\A.JPG"),
        PLAIN.replace("IMAGE=a.jpg\nID=7", "ID=a.jpg"),
        "Perch, left side\n" + PLAIN,
        PLAIN.replace("LM=3", "LM=3 left side"),
    ],
)
def test_files_as_people_save_them(read, text):
    data = read(text)
    ((image,), (one,)) = data.images, data.images[0].annotations
    assert (image.name, Scale.of(image.extra), data.skipped) == ("a.jpg", Scale(0.025, "unit"), ())
    assert one.keypoints.tolist() == LANDMARKS and one.box.contains(one.keypoints[[0, 2]]).all()


def test_a_file_name_in_the_code_page_of_windows(tmp_path):
    picture(tmp_path / "röding.jpg")
    (tmp_path / "in.tps").write_bytes(PLAIN.replace("a.jpg", "röding.jpg").encode("cp1252"))
    assert read_annotations(tmp_path / "in.tps").images[0].name == "röding.jpg"


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ("LM=3\n1 2\n3 4\n", "LM=3 is followed by 2 points"),
        ("LM=2\n1 2\n3 4\n", "has 2 landmarks and the others 3"),
        ("LM=3\n1 2\n3 x\n5 6\n", "'x' is not a number"),
        ("LM=3\n1 2\n3 1e99\n5 6\n", "beyond the limit"),
        ("LM3=1\n1 2 3\n", "three-dimensional"),
        ("LM=3\n1 2\n3 4\n5 6\nSCALE=-2\n", "SCALE is -2"),
    ],
)
def test_a_bad_specimen_is_named_and_the_others_are_read(read, bad, cause):
    data = read(f"{PLAIN}{bad}IMAGE=b.jpg\n")
    (line,) = data.skipped
    assert "specimen 2 (line 8)" in line and cause in line
    assert [image.name for image in data.images if image.finished or image.annotations] == ["a.jpg"]


@pytest.mark.parametrize(
    "waiting", ["LM=0\nIMAGE=b.jpg\nID=8\nSCALE=0\n", "LM=3\n0 0\n0 0\n0 0\nID=b.jpg\n"], ids=["tpsUtil", "geomorph"]
)
def test_an_image_that_is_yet_to_be_digitised_is_no_negative(read, waiting):
    data = read(PLAIN + waiting)
    assert [(image.finished, len(image.annotations), bool(image.extra)) for image in data.images] == [
        (1, 1, 1),
        (0, 0, 0),
    ]


def test_curves_are_semilandmarks_if_all_have_as_many_points_and_else_strokes(read, tmp_path):
    first = PLAIN.replace("IMAGE", "CURVES=1\nPOINTS=3\n20 50\n30 55\n40 50\nIMAGE")
    data = read(first + first.replace("a.jpg", "b.jpg"))
    assert data.categories[0].keypoints == ("1", "2", "3", "curve1_1", "curve1_2", "curve1_3")
    write_annotations(data, "tps", tmp_path / "out.tps")
    theirs = read_tps(tmp_path / "out.tps")[0]
    assert (len(theirs.landmarks), theirs.curves[0].tolist()) == (3, [[20, 50], [30, 55], [40, 50]])
    (one,) = read(first + first.replace("a.jpg", "b.jpg").replace("=3\n20 50", "=2")).images[0].annotations
    assert len(one.keypoints) == 3 and one.strokes[0].tolist() == [[20, 10], [30, 5], [40, 10]]


@pytest.mark.parametrize("block", ["OUTLINES=1\nPOINTS=4", "CURVES=1\nPOINTS=5\n10.2 10"])
def test_an_outline_or_a_closed_curve_can_be_measured(read, tmp_path, block):
    read(f"LM=0\n{block}\n60 10\n60 40\n10 41\n10 10\nIMAGE=a.jpg\nSCALE=0.1\n")
    assert shapestudio.measure(tmp_path / "in.TPS", unit="cm")["area_cm2"] == pytest.approx([15.25])


@pytest.mark.parametrize("orientation", range(1, 9))
def test_coordinates_are_those_of_the_picture_as_it_is_stored(tmp_path, orientation):
    pixels, exif = np.zeros((60, 80), np.uint8), Image.Exif()
    pixels[10, 20], exif[0x0112] = 255, orientation
    Image.fromarray(pixels).save(tmp_path / "a.png", exif=exif)
    data = read_annotations(put(tmp_path / "in.tps", "LM=1\n20.5 49.5\nIMAGE=a.png\n"))
    x, y, _ = data.images[0].annotations[0].keypoints[0].astype(int)
    assert read_image(data.images[0])[y, x, 0] == 255
    write_annotations(data, "tps", tmp_path / "out.tps")
    assert read_tps(tmp_path / "out.tps").landmarks.tolist() == [[20.5, 49.5]]


def test_ktch_reads_our_file_and_we_read_it_whole(tmp_path):
    rng = np.random.default_rng(0)
    fishes = [fish(rng, label=ODD_LABEL, attributes={"site": "LM=2", "age": n}) for n in range(3)]
    fishes[1].keypoints[2] = 0
    scales = [Scale(0.5, "mm"), Scale(0.25, "mm"), Scale(0.002, "cm")]
    data = data_set([pictured(tmp_path, f"é {n}.png", fishes[n], extra=scales[n].as_extra()) for n in range(3)])
    write_annotations(data, "tps", tmp_path / "out.tps")
    theirs, ours = read_tps(tmp_path / "out.tps"), read_annotations(tmp_path / "out.tps")
    assert [(one.specimen_name, one.image_path, one.scale) for one in theirs] == [
        (f"é {n}", f"é {n}.png", length) for n, length in enumerate((0.5, 0.25, 0.02))
    ]
    np.testing.assert_allclose(theirs[0].landmarks, fishes[0].keypoints[:, :2] * (1, -1) + (0, 300), atol=1e-3)
    assert theirs[1].landmarks[2].tolist() == [-1, -1] and {one.curves[0].shape for one in theirs} == {(100, 2)}
    assert ours.categories[0].keypoints == NAMES and Scale.of(ours.images[2].extra) == Scale(0.02, "mm")
    for image, before in zip(ours.images, fishes, strict=True):
        (one,) = image.annotations
        assert one.label == ODD_LABEL and one.attributes.items() >= before.attributes.items() and one.has_drawn_outline
        np.testing.assert_allclose(
            [*one.keypoints.ravel(), *one.box], [*before.keypoints.ravel(), *before.box], atol=1e-3
        )


def test_a_file_of_ktch_without_images_can_be_measured_but_not_placed(tmp_path):
    shapes = np.array([[(0, 0), (3, 0), (0, 4 + n)] for n in range(4)], float) - (1, 2)
    write_tps(tmp_path / "in.tps", shapes, scale=2.0)
    table = shapestudio.measure(
        tmp_path / "in.tps", unit="mm", distances={"base": (1, 2)}, angles={"corner": (2, 1, 3)}
    )
    assert (table["base_mm"].tolist(), table["corner_deg"].tolist()) == ([6] * 4, [90] * 4)
    assert np.isfinite(table["PC1"]).all() and np.isnan(table["landmark_1_y_px"]).all()
    with pytest.raises(InputError, match="names no image"):
        shapestudio.convert(tmp_path / "in.tps", "coco", tmp_path / "out.json")


def test_coordinates_are_never_placed_on_a_guess(read):
    with pytest.raises(ImagesNotFound):
        read(PLAIN.replace("a.jpg", "elsewhere.jpg"))
    with pytest.raises(InputError, match="not pixels"):
        read("LM=2\n0.26 1.25\n1.75 0.5\nID=a.jpg\n")


def test_a_folder_of_files_tells_them_apart(tmp_path):
    for name, text in {"a": PLAIN, "b": PLAIN, "c": PLAIN.replace("=3\n10.5 50", "=2")}.items():
        put(tmp_path / f"{name}.tps", text.replace("a.jpg", picture(tmp_path / f"{name}.jpg").name))
    found = [
        (one.label, one.attributes["file"]) for image in read_annotations(tmp_path).images for one in image.annotations
    ]
    assert found == [("specimen", "a"), ("specimen", "b"), ("specimen (2 landmarks)", "c")]


@pytest.mark.parametrize(("to", "name"), [("coco", "out.json"), ("yolo-pose", "out"), ("tps", "again.tps")])
def test_landmarks_go_through_other_formats_and_back(tmp_path, to, name):
    data = two_lakes(tmp_path / "photos", 2)
    data.images[0].annotations[0].keypoints[1] = 0
    write_annotations(data, "tps", tmp_path / "in.tps")
    shapestudio.convert(tmp_path / "in.tps", to, tmp_path / name)
    shapestudio.convert(tmp_path / name, "tps", tmp_path / "back.tps")
    back = read_annotations(tmp_path / "back.tps")
    assert back.categories[0].keypoints == NAMES
    found = sorted(image.annotations[0].keypoints.tolist() for image in back.images)
    np.testing.assert_allclose(
        found, sorted(image.annotations[0].keypoints.tolist() for image in data.images), atol=0.01
    )
