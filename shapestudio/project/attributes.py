"""What a person says of an object besides its class: flags, and attributes of their own."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from shapestudio.annotations import Annotation
from shapestudio.project.project import Project
from shapestudio.project.records import ObjectClass, json_value

CROWD = "crowd"
FLAGS = ("occluded", "truncated", "difficult", CROWD)
"""Those that several formats know, which every object has."""
_MOST_READ = 500
"""Of a class's latest objects that have attributes. An attribute that none of these has is out of use."""


def value_of(annotation: Annotation, name: str) -> Any:
    """None if it has no such attribute."""
    if name in FLAGS:
        known = {CROWD: annotation.crowd, "difficult": annotation.is_difficult}
        return known.get(name, annotation.attributes.get(name) in (True, "true", "True", "1"))
    return annotation.attributes.get(name)


def with_value(annotation: Annotation, name: str, value: Any) -> Annotation:
    """With None, the attribute goes."""
    if name == CROWD:
        return replace(annotation, crowd=bool(value))
    attributes = {
        key: old for key, old in {**annotation.attributes, name: value}.items() if key != name or value is not None
    }
    # Converters from Pascal VOC leave this flag among the other fields.
    stale = ("difficult", "ignore") if name == "difficult" else ()
    return replace(
        annotation, attributes=attributes, extra={k: v for k, v in annotation.extra.items() if k not in stale}
    )


def values_in_use(project: Project, classes: Iterable[ObjectClass]) -> dict[str, list[Any]]:
    """By attribute, the different values that the objects of these classes have."""
    query = "SELECT more FROM objects WHERE class_id = ? AND instr(more, '\"attributes\"') ORDER BY id DESC LIMIT ?"
    values: dict[str, dict[str, Any]] = {}
    for one in classes:
        for (more,) in project.store.rows(query, one.id, _MOST_READ):
            for name, value in json_value(more).get("attributes", {}).items():
                values.setdefault(name, {})[repr(value)] = value
    return {name: list(different.values()) for name, different in values.items()}
