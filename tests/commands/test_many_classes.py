import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import shapestudio
from shapestudio.geometry.boxes import overlaps
from shapestudio.io.model_file import model_to_bytes
from shapestudio.networks import shipped
from shapestudio.project import create_project
from tests.commands.test_commands import read, run
from tests.core.two_classes import two_class_scene


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, two_classes):
    shutil.copytree(two_classes.boxes.parent, tmp_path / "photos")
    two_classes.model.save(tmp_path / "both.shapemodel")
    monkeypatch.chdir(tmp_path)


def labels(path, having="bbox"):
    content = read(path)
    names = {one["id"]: one["name"] for one in content["categories"]}
    return sorted(names[one["category_id"]] for one in content["annotations"] if one.get(having))


def test_info_describes_each_class():
    facts = json.loads(run("info", "--json", "both.shapemodel").stdout)
    assert [(one["class"], one["boxes"]) for one in facts["classes"]] == [("fish", 4), ("diver", 4)]
    assert run("info", "both.shapemodel").stdout.count("features-1, objects-2, looks-1, figure-2") == 2


def test_detect_gives_each_object_one_label_with_its_points_and_pose():
    assert run("detect", "both.shapemodel", "both.shapemodel", "photos/0.png", "-o", "out.json").exit_code == 0
    assert labels("out.json") == labels("out.json", "model_points") == labels("out.json", "pose") == ["diver", "fish"]


@pytest.mark.parametrize(("words", "outlined"), [((), {"fish", "diver"}), (("--class", "diver"), {"diver"})])
def test_trace_outlines_each_class_with_its_own_model(words, outlined):
    assert run("trace", "both.shapemodel", "photos/boxes.json", *words, "-o", "out.json").exit_code == 0
    assert labels("out.json", "outline") == sorted(4 * [*outlined])
    assert min(one.get("score", 1) for one in read("out.json")["annotations"]) > 0.5


def test_evaluate_scores_each_class():
    result = run("evaluate", "both.shapemodel", "photos/boxes.json", "-o", "r.json")
    rows = read("r.json")["tables"][0]["rows"]
    assert [(row["model"], row["AP"]) for row in rows] == [("both: fish", 100), ("both: diver", 100)]
    assert "Mean over the 2 classes: AP 100.0" in result.stdout


def test_classes_of_one_model_compete_in_evaluate_but_separate_models_do_not(two_classes):
    fish = two_classes.model.only("fish").core
    carp = replace(fish, label="carp", scorer=fish.scorer.centred(-1, 1))
    (beaten,) = shapestudio.evaluate(shapestudio.Model(carp, fish), "photos/boxes.json", label="fish").evaluations
    apart = shapestudio.evaluate(list(map(shapestudio.Model, (carp, fish))), "photos/boxes.json", label="fish")
    assert [one.at(0.5).recall for one in (beaten, *apart.evaluations)] == [0, 1, 1]


def test_export_takes_all_classes_or_one(two_classes):
    assert run("export", "both.shapemodel", "photos/1.png", "--to", "coco", "-o", "out.json").exit_code == 0
    assert labels("out.json") == ["diver", "fish"]
    refused = run("export", "both.shapemodel", "--to", "shape-json", "-o", "shape.json")
    assert (refused.exit_code, "name one of fish, diver" in refused.stderr) == (1, True)
    run("export", "both.shapemodel", "--class", "diver", "--to", "shape-json", "-o", "shape.json")
    assert read("shape.json")["class"] == "diver"
    with create_project(Path("p.shapestudio"), two_classes.data) as project:
        for one in two_classes.model.classes:
            project.models.add(one.label, model_to_bytes(one))
    run("export", "p.shapestudio", "--to", "model", "-o", "again.shapemodel")
    assert Path("again.shapemodel").read_bytes() == Path("both.shapemodel").read_bytes()


def test_learn_names_a_class_that_it_cannot_learn_and_writes_the_others():
    content = read("photos/boxes.json")
    content["categories"] += [{"id": 8, "name": "blank"}, {"id": 9, "name": "shoal"}]
    first = {"image_id": content["images"][0]["id"], "bbox": [100, 400, 100, 60]}
    content["annotations"] += [first | {"id": 98, "category_id": 8}, first | {"id": 99, "category_id": 9, "iscrowd": 1}]
    Path("photos/more.json").write_text(json.dumps(content))
    result = run("learn", "photos/more.json", "--method", "window", "-o", "m.shapemodel")
    assert (result.exit_code, shapestudio.load("m.shapemodel").labels) == (1, ("fish", "diver"))
    assert "Skipped the class 'blank'" in result.stderr and "'shoal' has only crowds" in result.stderr


def test_the_api_finds_and_names_objects(two_classes):
    scene, model = two_class_scene(41), shapestudio.load("both.shapemodel")
    boxes = [one.box for one in scene.objects]
    assert [one.label for one in model.trace(scene.rgb, boxes)] == ["fish", "diver"]
    (diver,) = model.only("diver").detect(scene.rgb)
    assert np.argmax(overlaps(diver.box, boxes)) == 1
    with pytest.raises(shapestudio.InputError, match="has no class 'cat'; it has fish, diver"):
        model.only("cat")


def test_a_missing_network_is_one_error_before_any_work(monkeypatch, tmp_path):
    monkeypatch.setattr(shipped, "resource", lambda name: tmp_path / name)
    result = run("detect", "both.shapemodel", "photos", "-o", "out.json")
    assert (result.exit_code, result.stderr.count("features-1 is missing"), Path("out.json").exists()) == (1, 1, False)
    assert run("info", "both.shapemodel").exit_code == 0
