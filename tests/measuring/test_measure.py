import csv
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import shapestudio
from shapestudio.annotations import Annotation
from shapestudio.errors import InputError
from shapestudio.geometry.boxes import Box
from shapestudio.geometry.scale import Scale
from shapestudio.io.formats import read_annotations, write_annotations
from shapestudio.measuring.dimensions import Dimension
from shapestudio.project import create_project
from shapestudio.project.specimens import set_dimensions
from tests.commands.test_commands import run
from tests.measuring.specimens import data_set, fish, pictured, two_lakes

BAR = Annotation(
    "fish",
    Box(90, 90, 210, 150),
    (Box(100, 100, 200, 140).corners,),
    keypoints=np.array([(100, 100, 2), (130, 100, 2), (130, 140, 1), (0, 0, 0), (150, 120, 2)], float),
)


def rows_in(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def written(data, path):
    write_annotations(data, "coco", path)
    return path


@pytest.mark.parametrize(
    "text", ["0.05 mm", "0,05mm/px", "20 px/mm", "10 mm = 200 px", "200 pixels per 10 MM", "50 um"]
)
def test_a_scale_can_be_written_in_many_ways(text):
    assert Scale.parse(text).length_in("mm") == pytest.approx(0.05)


@pytest.mark.parametrize(
    "text", ["", "0.05", "0 mm", "-1 mm", "5 mm = 0 px", "3 ells", "1,000 px/mm", "nan mm", "20 px"]
)
def test_what_is_no_scale_is_refused(text):
    with pytest.raises(InputError):
        Scale.parse(text)


def test_what_an_object_lacks_gives_empty_cells(tmp_path):
    bare = Annotation("fish", Box(10, 10, 50, 50), (Box(10, 10, 50, 50).corners,), attributes={"area_px2": "=1"})
    images = [
        pictured(tmp_path, "a.png", BAR, bare, replace(BAR, crowd=True), extra=Scale(0.5, "mm").as_extra()),
        pictured(tmp_path, "b.png", BAR, extra={"pixel_size": 0.3}),
        pictured(tmp_path, "c.png", BAR, extra=Scale(0.1, "cm").as_extra()),
    ]
    named = "--distance", "head=snout,3", "--distance", "length=snout,belly", "--angle", "jaw=snout,fin,tail"
    result = run("measure", written(data_set(images), tmp_path / "in.json"), *named, "-o", tmp_path / "out.csv")
    assert result.exit_code == 0 and "in pixels only: 1 of 4" in result.output
    rows = rows_in(tmp_path / "out.csv")
    expected = {
        "count_in_image": ["2", "2", "1", "1"],
        "length_px": ["100.0", "", "100.0", "100.0"],
        "length_mm": ["50.0", "", "", "100.0"],
        "area_mm2": ["1000.0", "", "", "4000.0"],
        "centroid_x_px": ["150.0", "", "150.0", "150.0"],
        "head_mm": ["25.0", "", "", "50.0"],
        "jaw_deg": ["90.0", "", "90.0", "90.0"],
        "named_length_px": [""] * 4,
        "centroid_size_px": [""] * 4,
        "landmark_belly_x_px": [""] * 4,
        "landmarks_missing": ["1", "5", "1", "1"],
        "attribute_area_px2": ["", "'=1", "", ""],
    }
    assert {name: [row[name] for row in rows] for name in expected} == expected


def test_the_command_and_the_api_give_the_same_table_with_scores_and_aligned_points(tmp_path):
    source = written(two_lakes(tmp_path), tmp_path / "in.json")
    assert run("measure", source, "--scale", "20 px/mm", "--unit", "um", "-o", tmp_path / "out.csv").exit_code == 0
    rows, table = rows_in(tmp_path / "out.csv"), shapestudio.measure(source, scale="50 µm")
    assert list(rows[0]) == list(table.as_dict())
    for name in ("length_um", "area_um2", "PC1", "PC6", "aligned_eye_y"):
        np.testing.assert_allclose([float(row[name]) for row in rows], table[name], rtol=1e-6, atol=1e-8)
    np.testing.assert_array_equal(table["aligned_snout_x"], table.spaces["fish"].aligned[:, 0, 0])
    north, south = (table["PC1"][table["folder"] == lake] for lake in ("north", "south"))
    assert north.max() < south.min() or south.max() < north.min()


def test_proposed_landmarks_are_counted_and_doubtful_ones_pointed_out(tmp_path):
    proposed = replace(BAR, keypoint_scores=(None, 0.9, 0.2, None, None))
    table = shapestudio.measure(written(data_set([pictured(tmp_path, "a.png", BAR, proposed)]), tmp_path / "in.json"))
    np.testing.assert_array_equal([table["landmarks_proposed"], table["least_confidence"]], [[0, 2], [np.nan, 0.2]])
    assert "Proposed landmarks that are doubtful: 1 of 2." in table.notes


def test_trace_keeps_the_scale(tmp_path):
    image = pictured(tmp_path, "a.png", Annotation("fish", BAR.box), extra=Scale(0.5, "mm").as_extra())
    shapestudio.trace(written(data_set([image]), tmp_path / "in.json"), output=tmp_path / "out.json", workers=1)
    table = shapestudio.measure(tmp_path / "out.json")
    assert table["length_mm"] == pytest.approx(table["length_px"] / 2)


def test_an_image_that_nobody_has_looked_at_has_no_count(tmp_path):
    images = [
        pictured(tmp_path, "a.png", BAR, BAR),
        pictured(tmp_path, "b.png"),
        pictured(tmp_path, "c.png", finished=False),
    ]
    create_project(tmp_path / "p.shapestudio", data_set(images)).close()
    shapestudio.measure(tmp_path / "p.shapestudio", counts=tmp_path / "counts.csv")
    assert [row["count"] for row in rows_in(tmp_path / "counts.csv")] == ["2", "0", ""]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (("--distance", "a=snout,nose"), "fish has snout, fin"),
        (("--distance", "a=snout"), "needs two landmarks"),
        (("--angle", "a=snout,fin,snout"), "different"),
        (("--angle", "snout,fin,tail"), "NAME=A,B,C"),
        (("--class", "carp"), "it has fish"),
        (("--scale", "12"), "is not a scale"),
        (("--objects", "detections"), "only a project"),
        (("-o", "in.json"), "a .csv file"),
    ],
)
def test_a_mistake_is_explained_and_nothing_is_written(tmp_path, monkeypatch, words, cause):
    monkeypatch.chdir(tmp_path)
    before = written(two_lakes(tmp_path, 1), tmp_path / "in.json").read_bytes()
    result = run("measure", "in.json", "-o", "out.csv", *words)
    assert result.exit_code != 0 and cause in result.output
    assert not (tmp_path / "out.csv").exists() and (tmp_path / "in.json").read_bytes() == before


def test_scales_and_dimensions_are_kept_undone_and_exported(tmp_path):
    data = data_set([pictured(tmp_path, name, BAR) for name in ("a.png", "b.png")])
    with create_project(path := tmp_path / "p.shapestudio", data) as project:
        project.scales.set_for_project(Scale(0.5, "mm"))
        project.scales.set_for_images([2], Scale(2.0, "mm"))
        set_dimensions(project, 1, [Dimension("head", ("snout", "fin"))], "Add distance")
        shapestudio.convert(path, "coco", tmp_path / "out.json")
        for source in (path, tmp_path / "out.json"):
            assert shapestudio.measure(source)["head_mm"].tolist() == [15, 60]
        for lengths in ([50, 200], [50, 50]):
            project.store.undo()
            assert shapestudio.measure(path)["length_mm"] == pytest.approx(lengths)
        project.store.undo()
        assert not shapestudio.measure(path).unit
    # The project's scale must not reach the images of a project that the file is imported into.
    assert not any("scale" in name or "pixel" in name for name in read_annotations(tmp_path / "out.json").extra)


@pytest.mark.parametrize(("size", "length"), [((200, 150), 50), ((200, 300), np.nan)])
def test_a_scale_follows_a_resized_picture_and_is_lost_with_a_stretched_one(tmp_path, size, length):
    with create_project(path := tmp_path / "p.shapestudio", data_set([pictured(tmp_path, "a.png", BAR)])) as project:
        project.scales.set_for_project(Scale(0.5, "mm"))
        Image.new("RGB", size).save(tmp_path / "a.png")
        with pytest.raises(InputError, match="when it was marked"):
            shapestudio.measure(path)
        project.photographs.scale_marks([1])
    np.testing.assert_allclose(shapestudio.measure(path, unit="mm")["length_mm"], [length])


def test_a_project_gives_its_boxes_its_proposals_or_its_detections(tmp_path):
    rng = np.random.default_rng(0)
    images = [pictured(tmp_path, "a.png", BAR), pictured(tmp_path, "b.png", finished=False)]
    found = [fish(rng, centre=(100, 80), score=0.9), fish(rng, centre=(300, 220), score=0.3)]
    with create_project(path := tmp_path / "p.shapestudio", data_set(images)) as project:
        project.proposals.replace(2, {1: found})
        project.models.keep_detections(project.models.add(1, b"").id, 1, found)
    assert shapestudio.measure(path)["image"].tolist() == ["a.png"]
    assert shapestudio.measure(path, objects="proposals")["image"].tolist() == ["a.png", "b.png"]
    assert shapestudio.measure(path, objects="detections", min_score=0.2)["score"].tolist() == [0.9, 0.3]
