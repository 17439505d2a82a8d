import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

import shapestudio
from shapestudio.cli.commands import commands
from shapestudio.geometry.boxes import overlaps
from shapestudio.io.drawings import drawing_to_svg
from shapestudio.io.model_file import save_model
from shapestudio.render.pictures import draw_strokes
from shapestudio.workflows.synthetic import draw_scene


def run(*words):
    return CliRunner().invoke(commands, [str(word) for word in words], catch_exceptions=False)


def read(path):
    return json.loads(Path(path).read_text())


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, fish_boxes, learned_fish):
    shutil.copytree(fish_boxes.images[0].path.parent, tmp_path / "photos")
    save_model(learned_fish["combined"].model, tmp_path / "fish.shapemodel")
    monkeypatch.chdir(tmp_path)


def test_learn_info_detect_and_trace():
    assert run("learn", "photos/boxes.json", "--method", "shape", "-o", "m.shapemodel").exit_code == 0
    assert (
        json.loads(run("info", "--json", "m.shapemodel").stdout).items()
        >= {"class": "fish", "method": "shape", "boxes": 8}.items()
    )
    truth = read("photos/boxes.json")
    for command, *options in (["detect"], ["trace", "--overwrite"]):
        assert run(command, "m.shapemodel", "photos/boxes.json", *options, "-o", "out.json").exit_code == 0
        for true, found in zip(truth["annotations"], read("out.json")["annotations"], strict=True):
            assert found["image_id"] == true["image_id"]
            assert found["bbox"] == pytest.approx(true["bbox"], abs=12 if command == "detect" else 0.01)
            assert found["score"] > 0.5
            assert len(found["segmentation"][0]) > 20 < len(found["outline"][0])


def test_a_name_that_the_terminal_cannot_show_is_spelled_out(learned_fish):
    save_model(replace(learned_fish["shape"].model, label="é魚"), Path("m.shapemodel"))
    runner = CliRunner("cp1252")
    assert "é\\u9b5a" in runner.invoke(commands, ["info", "m.shapemodel"]).stdout
    assert json.loads(runner.invoke(commands, ["info", "--json", "m.shapemodel"]).stdout)["class"] == "é魚"


def test_the_number_of_workers_changes_nothing():
    for workers in (1, 3):
        run("detect", "fish.shapemodel", "photos", "--min-score", 0, "--workers", workers, "-o", f"{workers}.json")
    assert len(read("1.json")["annotations"]) >= 8
    assert read("1.json") == read("3.json")


def test_a_sketch_and_a_learned_model_compete_for_an_object():
    Path("pike.svg").write_text(drawing_to_svg(draw_scene(0).objects[0].strokes))
    assert run("sketch", "pike.svg", "-o", "pike.shapemodel").exit_code == 0
    run("detect", "fish.shapemodel", "pike.shapemodel", "photos/0.png", "-o", "out.json")
    assert [one["name"] for one in read("out.json")["categories"]] == ["fish", "pike"]
    alone = [shapestudio.load(f"{name}.shapemodel").detect("photos/0.png")[0].score for name in ("fish", "pike")]
    assert [one["category_id"] for one in read("out.json")["annotations"]] == [1 + np.argmax(alone)]


def test_a_batch_names_the_bad_image_and_writes_the_rest():
    Path("photos/3.png").write_bytes(Path("photos/3.png").read_bytes()[:2000])
    result = run("detect", "fish.shapemodel", "photos", "-o", "out.json")
    assert result.exit_code == 1
    assert "3.png" in result.stderr
    assert len(read("out.json")["images"]) == 7


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not allow such names")
@pytest.mark.parametrize("name", [b"caf\xe9.png", b"two\nlines.png"])
def test_a_name_that_cannot_be_written_costs_only_its_image(name):
    odd = Path("photos/1.png").rename(os.fsdecode(name))
    result = run("detect", "fish.shapemodel", "photos/0.png", odd, "-o", "out.json")
    assert (result.exit_code, result.stderr.splitlines()[-1].endswith("rename it")) == (1, True)
    assert [one["file_name"] for one in read("out.json")["images"]] == ["0.png"]


def test_a_users_edge_maps_are_what_is_searched(learned_fish):
    save_model(learned_fish["shape"].model, Path("m.shapemodel"))
    elsewhere, lines = draw_scene(41).objects[0], np.full((360, 480, 3), 255, np.uint8)
    draw_strokes(lines, elsewhere.strokes, (0, 0, 0))
    Image.fromarray(lines).save("photos/0_edges.tif")
    run("detect", "m.shapemodel", "photos/0.png", "--edge-maps", "{stem}_edges.tif", "-o", "out.json")
    ((x, y, width, height),) = [one["bbox"] for one in read("out.json")["annotations"]]
    assert overlaps(elsewhere.box, (x, y, x + width, y + height))[0, 0] > 0.8


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("learn none.json -o out.shapemodel", r"none\.json: holds no boxes"),
        (
            "learn photos/boxes.json --class cat -o out.shapemodel",
            r"boxes\.json: has no boxes of the class 'cat'; it has fish",
        ),
        ("learn photos/boxes.json --points 2 -o out.shapemodel", "points must be between"),
        ("learn photos/boxes.json -o photos/0.png", r"0\.png: a model's file name must end in"),
        ("detect none.json photos -o out.json", r"none\.json: is damaged"),
        ("detect lost.shapemodel photos -o out.json", r"lost\.shapemodel: "),
        ("detect fish.shapemodel lost.png -o out.json", r"lost\.png: "),
        ("detect fish.shapemodel photos/boxes.json -o photos/boxes.json", "is also an input"),
        ("detect fish.shapemodel photos/0.png --edge-maps {stem}.tif -o out.json", r"0\.tif: "),
    ],
)
def test_a_mistake_gets_one_line_and_changes_nothing(words, message):
    Path("none.json").write_text('{"images": [{"id": 1, "file_name": "photos/0.png"}]}')
    before = {path: path.read_bytes() for path in Path().rglob("*.*")}
    result = run(*words.split())
    assert result.exit_code == 1
    assert re.fullmatch(f"Error: .*{message}.*\n", result.stderr)
    assert {path: path.read_bytes() for path in Path().rglob("*.*")} == before


def test_grey_and_deep_arrays_are_searched_like_plain_ones():
    model, rgb = shapestudio.load("fish.shapemodel"), draw_scene(41).rgb
    (plain,), (deep,), (grey,) = (model.detect(one) for one in (rgb, rgb.astype(np.uint16) * 257, rgb[..., 1]))
    assert deep.box == pytest.approx(plain.box, abs=0.5)
    assert grey.box == pytest.approx(plain.box, abs=6)


def test_the_examples_of_the_api_page_run(capsys):
    Path("fish.svg").write_text(drawing_to_svg(draw_scene(0).objects[0].strokes))
    page = (Path(__file__).parents[2] / "docs/api.md").read_text(encoding="utf-8")
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), {})
    assert capsys.readouterr().out.startswith("fish ")
    assert len(read("found.json")["annotations"]) == 8


def test_the_demo_writes_pictures_when_there_is_no_display():
    bare = {
        name: value
        for name, value in os.environ.items()
        if name not in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    }
    words = [] if sys.platform == "linux" else ["--headless"]
    done = subprocess.run(
        [sys.executable, "-m", "shapestudio", "demo", *words, "-o", "demo"], env=bare, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert "synthetic" in done.stderr
    assert re.search(r"Learned 3 classes .* Found 2[23] of 23 objects .* with [01] false", done.stdout)
    assert "Outlined 4 objects" in done.stdout
    assert len(list(Path("demo/pictures").glob("*.png"))) == 10
    fish = shapestudio.measure("demo/specimens.shapestudio")
    # They were drawn 120 to 163 mm long, and deeper in the south.
    assert len(fish) == 16 and 118 < fish["length_mm"].min() < fish["length_mm"].max() < 166
    north, south = np.split(fish["fin span_mm"] / fish["length_mm"], 2)
    assert north.max() < south.min()


def test_the_api_and_the_commands_import_no_qt():
    code = "import sys, shapestudio.__main__; shapestudio.load('fish.shapemodel').detect('photos/0.png')"
    code += "; print('PySide6' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"
