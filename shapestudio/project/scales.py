"""The scale of a project, and those that its images have of their own."""

import math
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from shapestudio.geometry.scale import PIXEL_SIZE, UNKNOWN_UNIT, Scale
from shapestudio.project.records import json_column, json_value
from shapestudio.project.store import Store
from shapestudio.project.transaction import Transaction

PROJECT_SCALE = "project_scale"
"""In the header. It is handed out with each image that has no scale of its own, so that it reaches no other."""
_SCALED = f"SELECT id, more FROM images WHERE instr(more, '{PIXEL_SIZE}')"
_NO_SCALE = {PIXEL_SIZE: None}
"""Of a picture that was stretched, so that its pixels have no one length, whatever the project's are."""
_EVEN = 0.002
"""By so much the two sides of a resized picture may differ in their factor, for rounding."""


class Scales:
    def __init__(self, store: Store) -> None:
        self._store = store

    def of_project(self) -> Scale | None:
        return _project_scale(self._store)

    def own(self, image_id: int) -> Scale | None:
        return _own_scale(self._store, image_id)

    def in_force(self, image_id: int) -> Scale | None:
        rows = self._store.rows("SELECT more FROM images WHERE id = ?", image_id)
        extras = (with_scale(json_value(more).get("extra", {}), self.of_project()) for (more,) in rows)
        return next(map(Scale.of, extras), None)

    def all_own(self) -> dict[int, Scale]:
        return _own_scales(self._store)

    def set_for_images(self, image_ids: Collection[int], scale: Scale | None) -> None:
        """With None, they follow the project again."""
        if scale and len(image_ids) > 1:
            scale = replace(scale, ruler=())
        with self._store.edit("Set scale" if scale else "Remove scale") as edit:
            for image_id in image_ids:
                _set_own(edit, image_id, scale.as_extra() if scale else {})

    def set_for_project(self, scale: Scale | None) -> None:
        with self._store.edit("Set the project's scale" if scale else "Remove the project's scale") as edit:
            rows = edit.rows("SELECT * FROM headers")
            more = {
                key: value for row in rows for key, value in json_value(row["more"]).items() if key != PROJECT_SCALE
            }
            more |= {PROJECT_SCALE: replace(scale, ruler=()).as_extra()} if scale else {}
            if rows:
                edit.update("headers", rows[0]["id"], more=json_column(more) or "{}")
            elif more:
                edit.insert("headers", more=json_column(more))

    def name_unit(self, unit: str) -> None:
        """Of the scales that came without one."""
        with self._store.edit("Set unit") as edit:
            for image_id, scale in _own_scales(edit).items():
                if scale.unit == UNKNOWN_UNIT:
                    _set_own(edit, image_id, replace(scale, unit=unit).as_extra())


def with_scale(extra: Mapping[str, Any], default: Scale | None) -> Mapping[str, Any]:
    """An image's `extra`, with the project's scale unless it has its own."""
    follows = not Scale.of(extra) and not _NO_SCALE.items() <= extra.items()
    return {**extra, **default.as_extra()} if default and follows else extra


def follow_picture(edit: Transaction, image_id: int, matrix: np.ndarray) -> None:
    """Keep an image's scale true when its marks are carried by this map (2, 3) to a resized or turned picture."""
    own, (most, least) = _own_scale(edit, image_id), np.linalg.svd(matrix[:, :2], compute_uv=False)
    if (scale := own or _project_scale(edit)) and (own or not most == least == 1):
        resized = Scale(scale.length / math.sqrt(most * least), scale.unit)
        _set_own(edit, image_id, resized.as_extra() if math.isclose(most, least, rel_tol=_EVEN) else _NO_SCALE)


def _project_scale(source: Store | Transaction) -> Scale | None:
    kept = next((json_value(more).get(PROJECT_SCALE) for (more,) in source.rows("SELECT more FROM headers")), None)
    return Scale.of(kept) if isinstance(kept, dict) else None


def _own_scale(source: Store | Transaction, image_id: int) -> Scale | None:
    rows = source.rows(f"{_SCALED} AND id = ?", image_id)
    return next((Scale.of(json_value(more).get("extra", {})) for _, more in rows), None)


def _own_scales(source: Store | Transaction) -> dict[int, Scale]:
    rows = source.rows(_SCALED)
    return {key: scale for key, more in rows if (scale := Scale.of(json_value(more).get("extra", {})))}


def _set_own(edit: Transaction, image_id: int, fields: Mapping[str, Any]) -> None:
    for (column,) in edit.rows("SELECT more FROM images WHERE id = ?", image_id):
        more = json_value(column)
        extra = {key: value for key, value in more.pop("extra", {}).items() if key != PIXEL_SIZE}
        extra |= fields
        edit.update("images", image_id, more=json_column(more | ({"extra": extra} if extra else {})))
