import csv
import json
import subprocess
import sys

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

import shapestudio
from shapestudio.cli.commands import commands
from shapestudio.errors import InputError
from tests.rigid.scenes import BRACKET, error, nearest, picture, pose, svg

SOUND, FAULTY = pose(105, 150, 20, 1.25), pose(290, 150, -100, 1.25)


def run(*words):
    result = CliRunner().invoke(commands, list(map(str, words)))
    assert result.exit_code == 0, result.output
    return result.output


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("parts")
    (folder / "bracket.svg").write_text(svg(BRACKET, 'width="160mm" height="160mm" viewBox="-80 -80 160 160"'))
    cv2.imwrite(str(folder / "tray.png"), picture((BRACKET, SOUND, 200), (BRACKET[:2], FAULTY, 200)))
    run("sketch", folder / "bracket.svg", "--rigid", "-o", folder / "bracket.shapemodel")
    run("detect", folder / "bracket.shapemodel", folder / "tray.png", "-o", folder / "found.json")
    return folder


def test_detect_writes_the_transform_from_the_svgs_user_units(folder):
    sound, faulty = json.loads((folder / "found.json").read_text())["annotations"]
    assert np.allclose(sound["transform"], SOUND, atol=0.06) and np.allclose(faulty["transform"], FAULTY, atol=0.06)
    assert sound["deviation"] < 0.4 < 5 < faulty["deviation"]
    assert (sound["visible"], sound["symmetry"]) == (1, "none") and "passed" not in sound


@pytest.mark.parametrize(("tolerance", "results"), [("1", "pass fail"), ("0.5 mm", "pass fail"), ("5cm", "pass pass")])
def test_the_csv_says_which_parts_pass(folder, tolerance, results):
    run("measure", folder / "found.json", "--tolerance", tolerance, "-o", folder / "parts.csv")
    sound, faulty = csv.DictReader((folder / "parts.csv").read_text("utf-8-sig").splitlines())
    assert [sound["result"], faulty["result"]] == results.split()
    assert float(faulty["deviation_mm"]) == pytest.approx(float(faulty["deviation_px"]) / 1.25, rel=0.01)
    assert float(faulty["part_angle_deg"]) == pytest.approx(-100, abs=0.05)
    assert faulty["worst"] == ("missing edge" if faulty["result"] == "fail" else "")


def test_a_models_tolerance_is_kept_and_can_be_replaced(folder):
    model = folder / "strict.shapemodel"
    run("sketch", folder / "bracket.svg", "--rigid", "--tolerance", "0.5 mm", "-o", model)
    facts = json.loads(run("info", model, "--json"))
    assert (facts["method"], facts["tolerance"], facts["size"], facts["networks"]) == (
        "rigid",
        "0.5 mm",
        "95 × 80 mm",
        [],
    )
    for options, passed in (((), [True, False]), (("--tolerance", "99"), [True, True])):
        run("detect", model, folder / "tray.png", *options, "-o", folder / "strict.json")
        assert [one["passed"] for one in json.loads((folder / "strict.json").read_text())["annotations"]] == passed


def test_trace_lays_the_drawing_into_a_box(folder):
    model = shapestudio.load(folder / "bracket.shapemodel")
    found = nearest(model.detect(folder / "tray.png"), SOUND)
    (traced,) = model.trace(folder / "tray.png", [found.box])
    assert error(found, SOUND) < 0.12
    assert np.allclose(traced.polygons[0], found.polygons[0])


def test_no_network_is_loaded(folder):
    script = f"""
import sys
def refuse(event, details):
    assert event != "open" or not str(details[0]).endswith((".onnx", ".safetensors")), details
sys.addaudithook(refuse)
sys.modules["onnxruntime"] = None
import shapestudio
model = shapestudio.sketch({str(folder / "bracket.svg")!r}, rigid=True)
assert shapestudio.detect(model, {str(folder / "tray.png")!r}).objects == 2
example = shapestudio.sketch({str(folder / "tray.png")!r}, rigid=True, box=(25, 75, 180, 230))
assert [one.deviation < 1 for one in example.detect({str(folder / "tray.png")!r})] == [True, False]
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"rigid": True, "tolerance": "wide"}, "is not a tolerance"),
        ({"rigid": True, "tolerance": "0.2 mm"}, "has no unit"),
        ({"rigid": True, "unit": "mm", "scale": "50 mm/px"}, "3 pixels across"),
        ({"rigid": True, "layers": ["cut"]}, "only a DXF file has layers"),
        ({"tolerance": "1"}, "add --rigid"),
    ],
)
def test_mistaken_options_are_named(tmp_path, options, cause):
    (tmp_path / "part.svg").write_text(svg(BRACKET))
    with pytest.raises(InputError, match=f"part.svg: .*{cause}"):
        shapestudio.sketch(tmp_path / "part.svg", **options)
