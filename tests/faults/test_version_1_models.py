"""Models of format 1 give the results of release 0.1.0. If a test here fails, mend the code and not the files."""

import io
import json
import zipfile
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import pytest

import shapestudio
from shapestudio.geometry.strokes import distances, length, resample
from shapestudio.io.images import read_image
from shapestudio.io.model_file import load_model, model_from_bytes, model_to_bytes
from shapestudio.settings import DetectSettings
from tests.fixtures.record_version_1 import MODELS, described

FIXTURES = Path(__file__).parents[1] / "fixtures" / "version_1"
CASES = json.loads((FIXTURES / "results.json").read_text())


@pytest.fixture(autouse=True)
def portable_resizing():
    """Intel's routines in OpenCV round a grey level otherwise than those that every processor has."""
    before = cv2.ipp.useIPP()
    cv2.ipp.setUseIPP(False)
    yield
    cv2.ipp.setUseIPP(before)


@cache
def stored(name):
    """Saved again in today's format, which must not change it either."""
    return model_from_bytes(model_to_bytes(load_model(FIXTURES / f"{name}.shapemodel")))


def values(content, number=0):
    """Everything in a model by its place, read without the product's code."""
    archive = zipfile.ZipFile(io.BytesIO(content))

    def walk(value, place):
        if isinstance(value, dict | list):
            for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
                yield from walk(inner, (*place, key))
        else:
            yield place, np.load(archive.open(value)).tolist() if value in archive.namelist() else value

    index = json.loads(archive.read("model.json"))
    return dict(walk(index.get("model") or index["models"][number], ()))


def assert_same_curves(ours, theirs):
    """Another processor rounds differently, so a simplified curve may keep other points of the same line."""
    assert len(ours) == len(theirs)
    for pair in zip(ours, theirs, strict=True):
        first, second = (resample(np.array(curve), 0.5) for curve in pair)
        apart = distances(first, second)
        assert max(apart.min(axis=0).max(), apart.min(axis=1).max()) < 1.5
        assert apart.min(axis=0).mean() < 0.2
        assert length(first) == pytest.approx(length(second), rel=0.005, abs=1)


@pytest.mark.parametrize("name", MODELS)
def test_a_model_opens_whole(name):
    path = FIXTURES / f"{name}.shapemodel"
    assert shapestudio.load(path).label == "fish"
    old = {
        ("close_ups", place[1], *place[3:]) if place[2:3] == ("close_up",) else place: value
        for place, value in values(path.read_bytes()).items()
    }
    assert old.items() <= values(model_to_bytes(stored(name))).items()


@pytest.mark.parametrize(
    "case", CASES, ids=lambda case: "-".join([case["model"], case["image"], *case.get("settings", ["trace"])])
)
def test_a_model_gives_what_it_gave(case):
    model, rgb = stored(case["model"]), read_image(FIXTURES / case["image"])
    if "boxes" in case:
        found = model.trace(rgb, [shapestudio.Box(*box) for box in case["boxes"]])
    else:
        found = model.detect(rgb, settings=DetectSettings(**case["settings"]))
    assert len(found) == len(case["found"]) > 0
    for ours in map(described, found):
        theirs = min(case["found"], key=lambda one: np.abs(np.subtract(one["box"], ours["box"])).sum())
        assert ours["box"] == pytest.approx(theirs["box"], abs=0.3)
        assert ours["score"] == pytest.approx(theirs["score"], abs=0.005)
        assert ours["terms"] == pytest.approx(theirs["terms"], abs=0.005, rel=0.005)
        assert {name: ours["details"][name] for name in theirs["details"]} == pytest.approx(theirs["details"], abs=0.3)
        assert_same_curves(ours["strokes"], theirs["strokes"])
        assert_same_curves(*([[*ring, ring[0]] for ring in one["polygons"]] for one in (ours, theirs)))
