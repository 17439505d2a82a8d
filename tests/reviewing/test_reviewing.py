import csv
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

import shapestudio
from shapestudio.annotations import AnnotatedImage, Annotation
from shapestudio.cli.commands import commands
from shapestudio.geometry.boxes import Box, overlaps
from shapestudio.io.formats import write_annotations
from shapestudio.project import create_project
from shapestudio.project.checks import Checks
from shapestudio.reviewing.duplicates import twins
from shapestudio.reviewing.missing import is_unmarked, missing_doubts
from tests.reviewing.counters import PLANTED, sound_counters, spoiled_counters


def stored(data):
    path = data.images[0].path.with_name("all.json")
    write_annotations(data, "coco", path)
    return path


def reasons(review):
    return {
        (one.image.name, one.image.annotations.index(one.annotation)): one.doubts[0].reason for one in review.doubtful
    }


def with_objects(data, number, objects):
    images = list(data.images)
    images[number] = replace(images[number], annotations=tuple(objects))
    return replace(data, images=tuple(images))


def test_planted_mistakes_come_first_with_their_reasons(tmp_path):
    review = shapestudio.review(stored(spoiled_counters(tmp_path)), missing=False)
    assert reasons(review) == PLANTED
    assert review.objects[:4] == review.doubtful
    said = {one.doubts[0].reason: one.doubts[0] for one in review.doubtful}
    assert said["wrong class"].suggestion == "disc"
    assert said["odd size"].explanation == "0.2 times the usual size"


@pytest.mark.parametrize("count", [1, 6])
def test_sound_annotations_raise_no_doubt(tmp_path, count):
    assert reasons(shapestudio.review(stored(sound_counters(tmp_path, count)), missing=False)) == {}


def test_one_object_alone_and_odd_boxes_are_taken_in_stride(tmp_path):
    data = sound_counters(tmp_path, 1)
    assert not shapestudio.review(stored(with_objects(data, 0, data.images[0].annotations[:1])), missing=False).doubtful
    boxes = [(0, 0, 330, 220), (-500, -500, 0.4, 0.4), (10, 10, 10.01, 200), (5, 5, 5.1, 5.1)]
    review = shapestudio.review(
        stored(with_objects(data, 0, [Annotation("a", Box(*one)) for one in boxes])), missing=False
    )
    assert [0 <= one.strength <= 1 for one in review.objects] == [True] * 4


def test_an_object_without_a_box_is_found(tmp_path):
    data = sound_counters(tmp_path, 4)
    lost, *kept = data.images[3].annotations
    (first,) = shapestudio.review(stored(with_objects(data, 3, kept))).doubtful
    assert (first.image.name, first.annotation.label, first.doubts[0].reason) == ("3.png", "disc", "probably missing")
    assert overlaps(first.annotation.box, lost.box) > 0.7


def test_what_is_marked_rejected_or_in_a_crowd_is_not_missing():
    found = [Annotation("a", Box(x, 0, x + 10, 10), score=0.9) for x in (0, 20, 40, 60)]
    marked = Annotation("b", Box(1, 0, 11, 10)), Annotation("b", Box(15, -20, 35, 30), crowd=True)
    image = AnnotatedImage(None, "", annotations=marked, rejected=(Annotation("a", found[2].box),))
    assert [one for one in found if is_unmarked(one.label, one.box, image)] == found[3:]


def test_of_a_flood_of_detections_only_the_best_are_worth_a_look():
    image = AnnotatedImage(None, "", annotations=(Annotation("a", Box(0, 0, 9, 9)),) * 100)
    found = [Annotation("a", Box(0, 0, 9, 9), score=0.8 + n / 1000) for n in range(200)]
    doubts = missing_doubts(found, [image])
    assert [one for one in found if doubts[one].strength >= 0.25] == found[-11:]


def test_crossing_objects_and_classes_that_go_together_are_no_duplicates():
    box, bar = Box(0, 0, 50, 50), np.array([[0, 0], [4, 0], [50, 46], [50, 50], [46, 50], [0, 4]], float)
    wide = Box(0, 0, 50, 60)
    crossing = Annotation("a", box, (bar,)), Annotation("a", wide, (bar * (-1, 1.2) + (50, 0),))
    assert not twins([AnnotatedImage(None, "", annotations=crossing)])
    dressed = AnnotatedImage(None, "", annotations=(Annotation("person", box), Annotation("coat", wide)))
    assert (len(twins([dressed])), len(twins([dressed] * 8))) == (1, 0)


def test_a_check_ends_the_doubt_until_the_shape_changes(tmp_path):
    with create_project(tmp_path / "p.shapestudio", spoiled_counters(tmp_path)) as project:
        mark, checks = project.objects(1)[0], Checks(project.store)
        checks.mark([mark.id], True)
        assert reasons(shapestudio.review(project.path, missing=False)).keys() == PLANTED.keys() - {("0.png", 0)}
        project.reshape([replace(mark, annotation=replace(mark.annotation, polygons=()))], "Remove outline")
        assert not checks.standing()
        project.store.undo()
        assert checks.standing() == {mark.id}


def test_the_command_prints_the_first_writes_all_and_names_an_unreadable_image(tmp_path):
    source = stored(spoiled_counters(tmp_path))
    (tmp_path / "5.png").write_bytes((tmp_path / "5.png").read_bytes()[:500])
    result = CliRunner().invoke(commands, ["review", str(source), "--no-missing", "-o", str(tmp_path / "out.csv")])
    assert (result.exit_code, len(result.stdout.splitlines())) == (1, 2 + len(PLANTED))
    assert "5.png: the image is damaged" in result.stderr
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines()))
    assert (len(rows), {row["Reason"] for row in rows[:4]}) == (37, set(PLANTED.values()))
    before = source.read_bytes()
    for command in ("review", "count"):
        assert "is also an input" in CliRunner().invoke(commands, [command, str(source), "-o", str(source)]).stderr
    assert source.read_bytes() == before


def test_counts_of_each_class_part_and_image(tmp_path):
    data = with_objects(spoiled_counters(tmp_path), 5, [Annotation("bar", Box(0, 0, 90, 90), crowd=True)])
    data = replace(data, images=tuple(replace(one, split="val" if one.name == "0.png" else "") for one in data.images))
    counts = shapestudio.count(stored(data), output=tmp_path / "counts.csv")
    assert counts.classes.columns == ("Class", "Objects", "Images", "Outlined", "train", "val")
    assert counts.classes.rows == (
        ("disc", 14, 5, 13, 12, 2),
        ("bar", 17, 5, 16, 13, 4),
        ("All classes", 31, 6, 29, 25, 6),
    )
    lines = (tmp_path / "counts.csv").read_text("utf-8-sig").splitlines()
    assert lines[:2] + lines[-1:] == [
        "Image,Finished,Part,Objects,disc,bar",
        "0.png,yes,val,6,2,4",
        "5.png,yes,train,0,0,0",
    ]
    assert "All classes" in CliRunner().invoke(commands, ["count", str(tmp_path / "all.json")]).stdout
