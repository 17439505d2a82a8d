import json
import shutil
from dataclasses import replace

import pytest

import shapestudio
from shapestudio.cli.evaluating import CRITERIA, TABLES
from shapestudio.errors import Cancelled, InputError
from shapestudio.evaluation.matching import Criterion
from shapestudio.evaluation.published import ETHZ, HORSES, published
from shapestudio.features import contours
from shapestudio.io.drawings import drawing_to_svg
from shapestudio.settings import LearnSettings
from shapestudio.workflows import cross_validation
from shapestudio.workflows.experiments.running import run_experiments
from shapestudio.workflows.experiments.tables import experiments
from shapestudio.workflows.experiments.trials import Variant, make_trials
from shapestudio.workflows.synthetic import LABEL, write_scenes
from tests.core.two_classes import two_class_scene
from tests.evaluation.samples import run

WINDOW = LearnSettings(method="window")


@pytest.fixture(scope="module")
def models(truth_file, tmp_path_factory):
    paths = [tmp_path_factory.mktemp("models") / f"{method}.shapemodel" for method in ("shape", "window")]
    for path in paths:
        shapestudio.learn(truth_file, method=path.stem).save(path)
    return paths


@pytest.fixture(scope="module")
def detections(models, truth_file):
    path = models[0].with_name("found.json")
    shapestudio.detect(shapestudio.load(models[0]), truth_file, output=path, min_score=0)
    return path


def test_the_options_list_what_exists():
    assert (tuple(Criterion), tuple(experiments("paper"))) == (CRITERIA, TABLES)


def test_a_model_scores_as_its_detections_do(models, detections, truth_file, tmp_path):
    result = run("evaluate", *models, detections, truth_file, "-o", tmp_path / "r.json", "-o", tmp_path / "r.svg")
    assert result.exit_code == 0
    assert "may be too good" in result.stdout
    shape, window, found = json.loads((tmp_path / "r.json").read_text())["tables"][0]["rows"]
    assert shape | {"model": "found"} == pytest.approx(found, abs=0.3)
    assert min(shape["AP"], window["AP"], shape["outline coverage"]) > 80
    assert window["outline coverage"] is None


def test_models_share_the_analysis_of_each_image(models, truth_file, monkeypatch):
    calls, analyse = [], contours.analyse_copy
    monkeypatch.setattr(contours, "analyse_copy", lambda *words: calls.append(1) or analyse(*words))
    result = shapestudio.evaluate([shapestudio.load(models[1])] * 2, truth_file)
    assert [one.name for one in result.evaluations] == ["fish (window) 1", "fish (window) 2"]
    assert len(calls) == 14


def test_mistakes_get_one_line(models, detections, truth_file, tmp_path):
    other = tmp_path / "other.json"
    other.write_text(json.dumps({"images": [{"id": 1, "file_name": "x.jpg", "width": 9, "height": 9}]}))
    for words, cause in [
        ([truth_file, detections], "detections first"),
        ([other, truth_file], "none of the images"),
        ([models[0], truth_file, "--class", "cat"], "'cat'"),
        ([models[0], truth_file, "-o", truth_file], "overwritten"),
        ([models[0], truth_file, "-o", tmp_path / "r.txt"], "must end in"),
    ]:
        result = run("evaluate", *words)
        assert result.exit_code == 1
        assert cause in result.stderr
        assert len(result.stderr.splitlines()) == 1


def test_an_unreadable_image_is_named_and_left_out(models, truth_file, tmp_path):
    folder = shutil.copytree(truth_file.parent, tmp_path / "copy")
    (folder / "0.png").write_bytes((folder / "0.png").read_bytes()[:2000])
    result = shapestudio.evaluate(models[1], folder / truth_file.name)
    assert result.evaluations[0].objects == 9
    assert ["0.png" in line for line in result.skipped] == [True]


def test_cross_validation_never_tests_on_a_training_image(scenes, monkeypatch):
    assessments, search = [], cross_validation.assess
    monkeypatch.setattr(
        cross_validation, "assess", lambda some, **more: assessments.extend(some) or search(some, **more)
    )
    result = cross_validation.cross_validate_class(scenes.images, LABEL, folds=2, settings=WINDOW)
    assert [
        set(assessment.model.origin.sources) & {one.name for one in assessment.images} for assessment in assessments
    ] == [set()] * 6
    assert sorted(one.name for one in result.evaluation.images) == sorted(one.name for one in scenes.images)
    assert [point.boxes for point in result.learning_curve.points] == [2, 3, 5]
    assert result.learning_curve.points[-1].value == result.evaluation.average_precision > 0.5


def test_classes_that_are_cross_validated_together_compete_within_each_fold(tmp_path, monkeypatch):
    images = write_scenes(tmp_path, {f"{seed}.png": two_class_scene(seed) for seed in range(2)}).images
    assessments, search = [], cross_validation.assess
    monkeypatch.setattr(
        cross_validation, "assess", lambda some, **more: assessments.extend(some) or search(some, **more)
    )
    cross_validation.cross_validate_class(images, LABEL, together=True, settings=WINDOW)
    for image in images:
        team = [one for one in assessments if image in one.images]
        assert [one.label for one in team] == [LABEL, "diver"] and team[0].team == team[1].team != ""
        assert all(image.name not in one.model.origin.sources for one in team)


def test_cross_validation_of_unfinished_images_measures_recall(scenes):
    images = [replace(one, finished=False) for one in scenes.images[:2]]
    result = cross_validation.cross_validate_class(images, LABEL, settings=WINDOW)
    assert (result.folds, result.learning_curve.measure, result.learning_curve.more_boxes_help) == (2, "recall", None)
    with pytest.raises(InputError, match=r"0\.png.*at least two"):
        cross_validation.cross_validate_class(images[:1], LABEL)


def test_the_cross_validation_command_gives_advice(truth_file, tmp_path):
    result = run("cross-validate", truth_file, "--method", "window", "--folds", 2, "-o", tmp_path / "r.svg")
    assert "From 3 to 5 boxes" in result.stdout
    assert "Training boxes" in (tmp_path / "r.svg").read_text()


@pytest.mark.parametrize("stage", ["Learning", "Detecting"])
def test_experiments_are_cancelled_through_progress(truth_file, stage):
    def cancel(step):
        if step.stage == stage:
            raise Cancelled

    with pytest.raises(Cancelled):
        run_experiments([truth_file], tables=["window"], trials=1, progress=cancel)


def test_splits_follow_the_papers(scenes, tmp_path):
    first, second = make_trials(scenes, tmp_path, LABEL, 2)
    for settings, sizes in ((LearnSettings(method="shape"), (5, 9)), (WINDOW, (9, 5)), (None, (0, 14))):
        training, test = first.split(Variant(settings))
        assert (len(training), len(test)) == sizes
        assert {*training, *test} == set(scenes.images)
    assert first.positives != second.positives


def test_published_means_need_all_their_classes():
    assert published("detection", "full system, PASCAL", ["mugs", "swans"]) == [80.0, 70.5, 75.25]
    assert published("k", "k = 3, 0.4 FPPI", [*ETHZ, HORSES])[-1] == 70
    assert published("k", "k = 3, 0.4 FPPI", ETHZ) == [None] * 6


def test_the_experiments_fill_every_table(scenes, truth_file, tmp_path):
    folder = shutil.copytree(truth_file.parent, tmp_path / "data")
    (folder / "models").mkdir()
    (folder / "models" / f"{LABEL}.svg").write_text(drawing_to_svg(scenes.images[0].annotations[0].strokes))
    assert run("experiments", folder, "--trials", 1, "-o", tmp_path / "r.json", "-o", tmp_path / "r.md").exit_code == 0
    tables = dict(zip(TABLES, json.loads((tmp_path / "r.json").read_text())["tables"], strict=True))
    means = {name: {row["experiment"]: row["mean"] for row in table["rows"]} for name, table in tables.items()}
    assert all(0 <= mean <= 100 for table in means.values() for mean in table.values())
    assert means["outlines"]["full system, coverage"] > means["outlines"]["true box, coverage"] + 20
    assert min(means["learned"]["full system, coverage"], means["drawings"]["20%"]) > 60
    assert means["window"]["0.3 FPPI, 20%"] == means["k"]["k = 2, 0.3 FPPI"] == means["tiles"]["tiles = 30"]
    assert (tmp_path / "r.md").read_text().count("###") == len(TABLES)
