import csv
import json
from dataclasses import replace
from itertools import islice
from xml.etree import ElementTree

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

import shapestudio
from shapestudio.cli.commands import commands
from shapestudio.cli.export import EXPORT_NAMES
from shapestudio.gui.menus import model_menu
from shapestudio.io.formats import EXPORT_FORMATS
from shapestudio.io.model_file import model_to_bytes, save_model
from shapestudio.progress import silent
from shapestudio.workflows import comparing, exporting
from shapestudio.workflows.synthetic import LABEL


@pytest.fixture
def model(fish, tmp_path):
    save_model(fish.model("shape"), tmp_path / "fish.shapemodel")
    return tmp_path / "fish.shapemodel"


def export(*arguments):
    return CliRunner().invoke(commands, ["export", *map(str, arguments)], catch_exceptions=False)


def test_the_command_and_the_window_offer_all_that_can_be_written():
    assert tuple(model_menu.STAGE_EXPORTS) == exporting.STAGE_EXPORTS
    sheets = (*exporting.STAGE_EXPORTS, *exporting.SEARCH_EXPORTS)
    assert set(EXPORT_NAMES) == {
        *exporting.MODEL_EXPORTS,
        *sheets,
        exporting.ANNEALING,
        exporting.OVERLAYS,
        *EXPORT_FORMATS,
    }
    suffixes = {name: suffix for name, (suffix, _) in exporting.MODEL_EXPORTS.items()}
    assert {name: suffix for name, (_, suffix) in model_menu.MODEL_EXPORTS.items()} == suffixes


def test_a_projects_model_comes_out_as_it_went_in(fish, tmp_path):
    project, target = fish.project(tmp_path, "shape", "window"), tmp_path / "out.shapemodel"
    for options, method in (((), "window"), (("--name", "Model 1"), "shape")):
        assert export(project, "--to", "model", "-o", target, *options).exit_code == 0
        assert target.read_bytes() == model_to_bytes(fish.model(method))


def test_json_and_arrays_rebuild_any_instance(fish, model, tmp_path):
    shape = fish.model("shape").template.shape
    shapestudio.export(model, "shape-json", tmp_path / "shape.json")
    shapestudio.export(shapestudio.load(model), "shape-npz", tmp_path / "shape.npz")
    (view,) = json.loads((tmp_path / "shape.json").read_text())["views"]
    with np.load(tmp_path / "shape.npz") as file:
        arrays = {name.removesuffix("_0"): file[name] for name in file}
    for source in (view, arrays):
        points, modes, variances = (np.array(source[name]) for name in ("points", "modes", "variances"))
        np.testing.assert_allclose(points + 2 * np.sqrt(variances[1]) * modes[1], shape.instance([0, 2]))
    assert view["strokes"] == [path.tolist() for path in shape.paths]
    assert len(arrays["lines"]) == sum(len(path) - 1 for path in shape.paths)


def test_the_drawing_shows_each_mode_and_keeps_a_name_as_text(fish, tmp_path):
    model = replace(fish.model("shape"), label="<b>fish & chips")
    for kind in ("svg", "png"):
        shapestudio.export(shapestudio.Model(model), f"shape-{kind}", tmp_path / f"shape.{kind}")
    root, shape = ElementTree.parse(tmp_path / "shape.svg").getroot(), model.template.shape
    assert root.find("{*}title").text == model.label
    assert len(root.findall(".//{*}polyline")) == len(shape.paths) * (1 + 3 * len(shape.variances))
    with Image.open(tmp_path / "shape.png") as picture:
        assert picture.size == (int(root.get("width")), int(root.get("height")))
        assert np.asarray(picture).min() < 60


def words_of(path):
    return " ".join(one.text for one in ElementTree.parse(path).findall(".//{*}text"))


def test_the_drawing_labels_views_and_modes_in_both_kinds_of_file(fish, tmp_path):
    model = fish.model("combined")
    model = replace(model, views=model.views[:1] * 2)
    shape, pictures = model.templates[0].shape, []
    shapestudio.export(shapestudio.Model(model), "shape-svg", tmp_path / "shape.svg")
    words, share = words_of(tmp_path / "shape.svg"), shape.variances[0] / shape.total_variance
    assert ("View 2 of 2" in words, f"Mode 1 {share:.1%} of the total variance" in words) == (True, True)
    for total in (shape.total_variance, 0.0):
        template = replace(model.templates[0], shape=replace(shape, total_variance=total))
        changed = shapestudio.Model(replace(model, views=(replace(model.views[0], template=template),)))
        for kind in ("png", "svg"):
            shapestudio.export(changed, f"shape-{kind}", tmp_path / f"shape.{kind}")
        pictures.append((tmp_path / "shape.png").read_bytes())
    assert (pictures[0] != pictures[1], "of the total" in words_of(tmp_path / "shape.svg")) == (True, False)


def test_the_stages_and_the_comparison_are_learned_again_and_say_whose_each_step_is(fish, tmp_path):
    project = fish.project(tmp_path, "shape")
    result = export(project, "--to", "stages-svg", "-o", tmp_path / "stages.svg")
    words = words_of(tmp_path / "stages.svg")
    assert (result.exit_code, "different model" in words + result.stderr) == (0, False)
    assert all(one in words for one in ("Figures  ·  Ours", "Votes  ·  Paper §4.1", "Retracing  ·  Ours"))
    shapestudio.export(shapestudio.Model(fish.model("paper")), "comparison-svg", tmp_path / "all.svg", project)
    words = words_of(tmp_path / "all.svg")
    assert words.index("paper: the given model") < words.index("shape: Model 1") < words.index("combined")
    assert (words.count("Not in this method"), "Not available" in words) == (1, False)


def test_stages_from_other_boxes_are_not_passed_off_as_the_models(fish, tmp_path):
    shapestudio.convert(fish.project(tmp_path), "coco", tmp_path / "boxes.json")
    model, notes = fish.model("paper"), []
    other = shapestudio.Model(replace(model, usual_votes=2 * model.usual_votes))
    shapestudio.export(other, "stages-png", tmp_path / "stages.png", tmp_path / "boxes.json", note=notes.append)
    assert (len(notes), "different model" in notes[0], (tmp_path / "stages.png").exists()) == (1, True, True)


def test_a_model_of_other_boxes_is_compared_by_its_shape_alone(fish, tmp_path):
    model = fish.model("paper")
    moved = replace(model.template, shape=replace(model.template.shape, points=model.template.shape.points + 0.01))
    entrants, known = [comparing.Entrant("old", "paper", replace(model, template=moved))], {}
    list(islice(comparing.learn_missing(entrants, fish.training, LABEL, known, silent), 1))
    old, new = (comparing.rows_of(one, known)[0] for one in comparing.with_every_method(entrants, known)[:2])
    assert [bool(card.scene.graphics) for card in old.cards] == [False, False, False, False, True]
    assert (new.heading, bool(new.cards[0].scene.graphics)) == ("paper", True)


@pytest.mark.parametrize("method", ["paper", "combined", "window"])
def test_the_steps_of_a_search_make_a_sheet(fish, tmp_path, method):
    model = shapestudio.Model(fish.model(method))
    shapestudio.export(model, "search-svg", tmp_path / "search.svg", fish.new[0].path, min_score=0.05)
    words = words_of(tmp_path / "search.svg")
    assert f"scores {model.detect(fish.new[0].path, min_score=0.05)[0].score:.2f}" in words
    assert ("last frame" in words, "figure network's mask" in words) == (method != "window", method == "combined")


def test_an_annealing_takes_another_schedule(fish, model, tmp_path):
    options = "--min-score", 0.05, "--steps", 3, "--bending", 5
    assert export(model, fish.new[0].path, "--to", "annealing", *options, "-o", tmp_path / "a.gif").exit_code == 0
    with Image.open(tmp_path / "a.gif") as film:
        assert film.n_frames == 5


def test_the_annealing_is_an_animation(fish, model, tmp_path):
    assert (
        export(model, fish.new[0].path, "--to", "annealing", "--min-score", 0.05, "-o", tmp_path / "a.gif").exit_code
        == 0
    )
    with Image.open(tmp_path / "a.gif") as film:
        first = np.array(film.convert("RGB"))
        assert film.n_frames == 2 * fish.model("shape").schedule.steps - 1
        film.seek(film.n_frames - 1)
        assert (np.array(film.convert("RGB")) != first).mean() > 0.01


def test_detections_become_a_table_and_pictures_and_a_bad_image_is_named(fish, model, tmp_path):
    (tmp_path / "bad.png").write_text("no picture")
    inputs, before = [model, fish.new[0].path, tmp_path / "bad.png", "--min-score", 0.05], fish.new[0].path.read_bytes()
    for to, name in (("csv", "found.csv"), ("overlays", "pictures")):
        result = export(*inputs, "--to", to, "-o", tmp_path / name)
        assert (result.exit_code, "bad.png" in result.stderr) == (1, True)
    best = next(csv.DictReader((tmp_path / "found.csv").read_text("utf-8-sig").splitlines()))
    assert float(best["score"]) == pytest.approx(
        shapestudio.load(model).detect(fish.new[0].path, min_score=0.05)[0].score, abs=1e-5
    )
    assert [path.name for path in (tmp_path / "pictures").iterdir()] == ["0.png"]
    assert fish.new[0].path.read_bytes() == before != (tmp_path / "pictures" / "0.png").read_bytes()


@pytest.mark.parametrize(
    ("method", "options", "cause"),
    [
        ("shape", "--to shape-svg -o out.jpg", "must end in .svg"),
        ("shape", "--to annealing -o out.gif", "of one image"),
        ("shape", "--to model --name other -o out.shapemodel", "no such model"),
        ("shape", "--to stages-png -o out.svg", "must end in .png"),
        ("shape", "--to coco --steps 5 -o out.json", "only an annealing"),
        ("window", "--to shape-json -o out.json", "no shape"),
    ],
)
def test_a_mistake_gets_one_line_and_writes_nothing(fish, tmp_path, monkeypatch, method, options, cause):
    monkeypatch.chdir(tmp_path)
    result = export(fish.project(tmp_path, method), *options.split())
    (line,) = result.stderr.splitlines()
    assert (result.exit_code, cause in line, list(tmp_path.glob("out*"))) == (1, True, [])


def test_a_training_image_is_never_replaced_by_a_drawing(fish, tmp_path):
    before = fish.training[0].path.read_bytes()
    result = export(fish.project(tmp_path, "shape"), "--to", "shape-png", "-o", fish.training[0].path)
    assert (result.exit_code, fish.training[0].path.read_bytes()) == (1, before)


@pytest.mark.parametrize("to", ["overlays", "yolo", "coco"])
def test_a_target_that_is_taken_is_refused_before_the_search(fish, model, tmp_path, to):
    steps = []
    with pytest.raises(shapestudio.InputError, match=r"already exists|it is a folder"):
        shapestudio.export(model, to, tmp_path, fish.new[0].path, progress=steps.append)
    assert steps == []
