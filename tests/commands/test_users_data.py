"""The commands neither write over a user's data nor lose any of it."""

import json
import shutil
from pathlib import Path

import pytest
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import shapestudio
from shapestudio.io.model_file import save_model
from shapestudio.project import create_project
from tests.batch.support import run

BOXES = Path("set/boxes.json")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, fish_boxes, learned_fish):
    """Two of the scenes, with bare boxes of the category 18."""
    monkeypatch.chdir(tmp_path)
    save_model(learned_fish["shape"].model, Path("m.shapemodel"))
    Path("set").mkdir()
    for image in fish_boxes.images[:2]:
        shutil.copy(image.path, "set")
    given = read(fish_boxes.images[0].path.with_name("boxes.json"))
    document = {
        "info": {},
        "licenses": [{"id": 3, "name": "CC0"}],
        "categories": [{"id": 4, "name": "stone"}, {"id": 18, "name": "fish", "supercategory": "animal"}],
        "images": [one | {"id": 10 * one["id"], "license": 3, "split": "val"} for one in given["images"][:2]],
        "annotations": [
            {"id": n, "image_id": 10 * n, "category_id": 18, "bbox": one["bbox"], "area": 1, "iscrowd": 0}
            for n, one in enumerate(given["annotations"][:2], 1)
        ],
    }
    BOXES.write_text(json.dumps(document))


def read(path):
    return json.loads(Path(path).read_text())


def add_objects(*records):
    document = read(BOXES)
    document["annotations"] += [{"id": 9, "image_id": 10, "category_id": 18} | one for one in records]
    BOXES.write_text(json.dumps(document))


COMMANDS = [
    "detect m.shapemodel set",
    "detect m.shapemodel set --to coco-results",
    "trace m.shapemodel set",
    "convert set --to coco",
    "evaluate m.shapemodel set",
    "export m.shapemodel set --to coco",
]


@pytest.mark.parametrize("command", COMMANDS)
def test_annotations_in_an_input_folder_are_not_replaced(command):
    run("convert", BOXES, "--to", "coco", "-o", "elsewhere.json")
    run("convert", "elsewhere.json", "--to", "coco", "-o", "set/converted.json")
    Path("link.json").symlink_to(BOXES)
    for output in (BOXES, Path("set/converted.json"), Path("link.json")):
        before = output.read_bytes()
        result = run(*command.split(), "-o", output)
        assert (result.exit_code, output.read_bytes()) == (1, before)
        assert "would be overwritten" in result.stderr


@pytest.mark.parametrize(
    "command",
    [
        *(f"{command} -o set/out.json" for command in COMMANDS),
        "convert set --to cvat -o set/out.xml",
        "evaluate m.shapemodel set -o set/out.png",
        "export m.shapemodel set --to shape-png -o set/out.png",
    ],
)
def test_a_command_runs_again_into_its_own_output(command):
    output = Path(command.split()[-1])
    assert run(*command.split()).exit_code == 0
    first = output.read_bytes()
    assert (run(*command.split()).exit_code, output.read_bytes()) == (0, first)
    if output.suffix == ".png":
        Image.open(output).verify()


@pytest.mark.parametrize("command", ["trace m.shapemodel set", "convert set --to coco"])
def test_annotations_that_are_linked_into_a_folder_are_not_replaced(command):
    shutil.copy(BOXES, "real.json")
    Path("set/link.json").symlink_to("../real.json")
    assert run(*command.split(), "-o", "real.json").exit_code == 1
    assert read("real.json") == read(BOXES)


def test_an_output_that_the_user_has_edited_is_theirs():
    run("trace", "m.shapemodel", "set", "-o", output := Path("set/outlines.json"))
    output.write_text(output.read_text().replace('"fish"', '"pike"'))
    assert run("trace", "m.shapemodel", "set", "-o", output).exit_code == 1
    assert "pike" in output.read_text()


@pytest.mark.parametrize(
    "command",
    [
        "evaluate m.shapemodel set",
        f"evaluate m.shapemodel {BOXES}",
        "evaluate m.shapemodel p.shapestudio",
        "export m.shapemodel set --to shape-png",
        f"export m.shapemodel {BOXES} --to shape-png",
    ],
)
def test_a_photograph_is_not_replaced(command):
    create_project(Path("p.shapestudio"), shapestudio.convert(BOXES, "coco", "copy.json")).close()
    before = Path("set/1.png").read_bytes()
    assert run(*command.split(), "-o", "set/1.png").exit_code == 1
    assert Path("set/1.png").read_bytes() == before


@pytest.mark.parametrize("command", ["detect", "trace"])
def test_ids_licences_and_splits_pass_through(command):
    run(command, "m.shapemodel", BOXES, "-o", "set/out.json")
    given, kept = read(BOXES), read("set/out.json")
    assert (kept["licenses"], kept["images"], kept["categories"][1]) == (
        given["licenses"],
        given["images"],
        given["categories"][1],
    )
    assert [(one["image_id"], one["category_id"]) for one in kept["annotations"]] == [(10, 18), (20, 18)]


def test_trace_keeps_what_people_made():
    marks = {"keypoints": [30, 30, 2], "attributes": {"old": True}}
    drawn = {"bbox": [20, 20, 90, 60], "segmentation": [[20, 20, 110, 20, 60, 80]]}
    corners = {"bbox": [20, 20, 90, 60], "segmentation": [[20, 20, 110, 20, 110, 80, 20, 80]]}
    add_objects(drawn, {"bbox": [5, 5, 99, 99], "iscrowd": 1}, corners | marks)
    for options in ([], ["--overwrite"]):
        run("trace", "m.shapemodel", BOXES, *options, "-o", "out.json")
        _, polygon, crowd, box, _ = read("out.json")["annotations"]
        assert (polygon["segmentation"] == drawn["segmentation"]) == (not options)
        assert (crowd["iscrowd"], crowd["segmentation"]) == (1, [])
        assert box.items() >= marks.items() and len(box["segmentation"][0]) > 8


def test_pycocotools_and_evaluate_take_the_list_of_results():
    run("detect", "m.shapemodel", BOXES, "--to", "coco-results", "-o", "results.json")
    truth = COCO(BOXES)
    scoring = COCOeval(truth, truth.loadRes("results.json"), "bbox")
    scoring.evaluate()
    scoring.accumulate()
    scoring.summarize()
    assert scoring.stats[1] == pytest.approx(1)
    assert shapestudio.evaluate("results.json", BOXES).evaluations[0].at(0.5).recall == 1


@pytest.mark.parametrize("mark", [{"iscrowd": 1}, {"attributes": {"difficult": True}}, {"ignore": 1}])
def test_crowds_and_difficult_objects_are_neither_learned_nor_missed(mark):
    add_objects({"bbox": [1, 1, 60, 40]} | mark)
    assert shapestudio.learn(BOXES, method="shape").info()["boxes"] == 2
    document = read(BOXES)
    document["annotations"][1] |= mark
    BOXES.write_text(json.dumps(document))
    point = shapestudio.evaluate("m.shapemodel", BOXES).evaluations[0].at(0.5)
    assert (point.recall, point.precision) == (1, 1)


def test_detections_beside_the_boxes_are_not_learned_from(fish_boxes):
    shutil.copy(fish_boxes.images[2].path, "set")
    run("detect", "m.shapemodel", "set", "--min-score", 0, "-o", "set/found.json")
    model = shapestudio.learn("set", method="shape")
    assert (model.info()["boxes"], model.skipped) == (2, ())


def test_learning_from_a_project_leaves_out_what_the_user_did():
    with create_project(Path("p.shapestudio"), shapestudio.convert(BOXES, "coco", "copy.json")) as project:
        project.leave_out([project.objects(project.images()[0].id)[0].id], True)
    assert shapestudio.learn("p.shapestudio", method="shape").info()["boxes"] == 1
