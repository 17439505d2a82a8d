import io
import json
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shapestudio.errors import InputError
from shapestudio.io.model_file import model_from_bytes, model_to_bytes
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
