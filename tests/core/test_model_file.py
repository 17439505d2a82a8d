import io
import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shapestudio.errors import InputError
from shapestudio.io.model_file import model_from_bytes, model_to_bytes, models_from_bytes, models_to_bytes
from shapestudio.settings import DetectSettings
from shapestudio.workflows.synthetic import draw_scene


@pytest.fixture(scope="module", params=["shape", "combined"])
def data(request, learned_fish):
    return model_to_bytes(learned_fish[request.param].model)


def rewritten(data, name, change):
    out = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(out, "w") as new:
        for member in old.namelist():
            new.writestr(member, change(old.read(member)) if member == name else old.read(member))
    return out.getvalue()


def as_npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


def test_a_model_comes_back_whole(data, learned_fish):
    model, rgb = model_from_bytes(data), draw_scene(41).rgb
    assert model_to_bytes(model) == data
    before, after = learned_fish[model.kind].model.detect(rgb)[0], model.detect(rgb)[0]
    assert (after.score, *after.box) == pytest.approx((before.score, *before.box), rel=1e-9)


@given(st.floats(0, 0.999))
def test_a_truncated_model_is_named(data, share):
    with pytest.raises(InputError, match=r"^m\.shapemodel: is damaged"):
        model_from_bytes(data[: int(share * len(data))], "m.shapemodel")


def test_a_newer_format_asks_for_an_upgrade(data):
    newer = rewritten(data, "model.json", lambda text: json.dumps(json.loads(text) | {"version": 3}))
    with pytest.raises(InputError, match="newer Shape Studio"):
        model_from_bytes(newer)


@pytest.mark.parametrize(
    "change",
    [
        lambda array: array * np.nan,
        lambda array: array.astype(object),
        lambda array: array[..., None],
        lambda array: array + 1e9,
    ],
    ids=["NaN", "pickled", "misshapen", "huge"],
)
def test_no_array_can_be_swapped_for_a_bad_one(data, change):
    for name in zipfile.ZipFile(io.BytesIO(data)).namelist()[1:]:
        with pytest.raises(InputError, match="is damaged"):
            model_from_bytes(rewritten(data, name, lambda content: as_npy(change(np.load(io.BytesIO(content))))))


def edited(data, change):
    def rewrite(text):
        change((index := json.loads(text))["models"])
        return json.dumps(index)

    return rewritten(data, "model.json", rewrite)


def test_a_file_holds_classes_of_any_kinds(learned_fish):
    data = models_to_bytes([replace(one.model, label=kind) for kind, one in learned_fish.items()])
    assert [(one.label, one.kind) for one in models_from_bytes(data)] == [(kind, kind) for kind in learned_fish]
    assert models_to_bytes(models_from_bytes(data)) == data
    with pytest.raises(InputError, match="holds 2 classes"):
        model_from_bytes(data)


@pytest.mark.parametrize("role", ["features", "figure"])
def test_an_unknown_network_is_named(data, role):
    with pytest.raises(InputError, match=r"^m\.shapemodel: needs the network 'other-9'"):
        model_from_bytes(edited(data, lambda models: models[0]["networks"].update({role: "other-9"})), "m.shapemodel")


@pytest.mark.parametrize(
    "change",
    [
        list.clear,
        lambda models: models[0].update(surprise=1),
        lambda models: models[0].update(least_size=-1),
        lambda models: models[0]["schedule"].update(steps=10**9),
    ],
    ids=["no class", "unknown field", "least size", "schedule"],
)
def test_an_impossible_index_is_damage(data, change):
    with pytest.raises(InputError, match="is damaged"):
        model_from_bytes(edited(data, change))


def test_a_model_searches_with_the_constants_that_it_stores(data):
    model = model_from_bytes(edited(data, lambda models: models[0]["schedule"].update(steps=5)))
    assert len(model.detect(draw_scene(41).rgb, settings=DetectSettings(min_score=0))[0].match) == 5
