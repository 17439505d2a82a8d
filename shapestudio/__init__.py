"""Learn a deformable shape from a few boxes or one sketch, and find its outlines in photographs."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.2.0"

# The API is imported on first use, so that the command line and the window start quickly.
_HOMES = {
    "Annotation": "annotations",
    "Box": "geometry.boxes",
    "Cancelled": "errors",
    "InputError": "errors",
    "Model": "workflows.model",
    "add_area": "project.polygon_edits",
    "convert": "workflows.converting",
    "count": "workflows.counting",
    "cross_validate": "workflows.cross_validation",
    "detect": "workflows.api",
    "download_networks": "workflows.networks",
    "drop_pieces": "project.polygon_edits",
    "evaluate": "workflows.evaluating",
    "export": "workflows.exporting",
    "fill_holes": "project.polygon_edits",
    "large_networks": "workflows.networks",
    "learn": "workflows.api",
    "load": "workflows.model",
    "measure": "workflows.measuring",
    "merge": "project.polygon_edits",
    "outline": "workflows.model",
    "remove_area": "project.polygon_edits",
    "review": "workflows.reviewing",
    "simplify": "project.polygon_edits",
    "sketch": "workflows.api",
    "split": "project.polygon_edits",
    "tidy": "workflows.tidying",
    "trace": "workflows.tracing",
    "use_device": "workflows.networks",
}
__all__ = [
    "Annotation",
    "Box",
    "Cancelled",
    "InputError",
    "Model",
    "add_area",
    "convert",
    "count",
    "cross_validate",
    "detect",
    "download_networks",
    "drop_pieces",
    "evaluate",
    "export",
    "fill_holes",
    "large_networks",
    "learn",
    "load",
    "measure",
    "merge",
    "outline",
    "remove_area",
    "review",
    "simplify",
    "sketch",
    "split",
    "tidy",
    "trace",
    "use_device",
]

if TYPE_CHECKING:
    from shapestudio.annotations import Annotation
    from shapestudio.errors import Cancelled, InputError
    from shapestudio.geometry.boxes import Box
    from shapestudio.project.polygon_edits import add_area, drop_pieces, fill_holes, merge, remove_area, simplify, split
    from shapestudio.workflows.api import detect, learn, sketch
    from shapestudio.workflows.converting import convert
    from shapestudio.workflows.counting import count
    from shapestudio.workflows.cross_validation import cross_validate
    from shapestudio.workflows.evaluating import evaluate
    from shapestudio.workflows.exporting import export
    from shapestudio.workflows.measuring import measure
    from shapestudio.workflows.model import Model, load, outline
    from shapestudio.workflows.networks import download_networks, large_networks, use_device
    from shapestudio.workflows.reviewing import review
    from shapestudio.workflows.tidying import tidy
    from shapestudio.workflows.tracing import trace


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'shapestudio' has no attribute {name!r}")
    return getattr(import_module(f"shapestudio.{_HOMES[name]}"), name)
