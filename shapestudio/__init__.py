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
    "convert": "workflows.converting",
    "count": "workflows.reviewing",
    "cross_validate": "workflows.cross_validation",
    "detect": "workflows.api",
    "download_networks": "workflows.networks",
    "evaluate": "workflows.evaluating",
    "export": "workflows.exporting",
    "large_networks": "workflows.networks",
    "learn": "workflows.api",
    "load": "workflows.model",
    "measure": "workflows.measuring",
    "outline": "workflows.model",
    "review": "workflows.reviewing",
    "sketch": "workflows.api",
    "trace": "workflows.tracing",
}
__all__ = [
    "Annotation",
    "Box",
    "Cancelled",
    "InputError",
    "Model",
    "convert",
    "count",
    "cross_validate",
    "detect",
    "download_networks",
    "evaluate",
    "export",
    "large_networks",
    "learn",
    "load",
    "measure",
    "outline",
    "review",
    "sketch",
    "trace",
]

if TYPE_CHECKING:
    from shapestudio.annotations import Annotation
    from shapestudio.errors import Cancelled, InputError
    from shapestudio.geometry.boxes import Box
    from shapestudio.workflows.api import detect, learn, sketch
    from shapestudio.workflows.converting import convert
    from shapestudio.workflows.cross_validation import cross_validate
    from shapestudio.workflows.evaluating import evaluate
    from shapestudio.workflows.exporting import export
    from shapestudio.workflows.measuring import measure
    from shapestudio.workflows.model import Model, load, outline
    from shapestudio.workflows.networks import download_networks, large_networks
    from shapestudio.workflows.reviewing import count, review
    from shapestudio.workflows.tracing import trace


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'shapestudio' has no attribute {name!r}")
    return getattr(import_module(f"shapestudio.{_HOMES[name]}"), name)
