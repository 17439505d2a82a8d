"""How a page hands its doubtful objects to the drawing tools, one after another."""

from collections.abc import Callable
from typing import NamedTuple

from shapestudio.annotations import Annotation
from shapestudio.geometry.boxes import Box
from shapestudio.gui.state.session import Session
from shapestudio.project.reshaping import adopted


class Fix(NamedTuple):
    image_id: int
    box: Box
    object_id: int | None
    """None where there is no object yet."""
    caption: str
    verb: str = ""
    """The text of a button that settles it, and goes on."""
    settle: Callable[[], object] | None = None


class Round(NamedTuple):
    """The cards of a page as they were when the user began to fix them."""

    length: int
    start: int
    fix: Callable[[int], Fix | None]
    """Called on arriving at a card. None if its image has left the project."""


def add_missing(session: Session, image_id: int, found: Annotation) -> None:
    """Make an object of a detection, unless it has been given a box since."""
    if session.project.proposals.are_settled(image_id, [found])[0]:
        session.remarked.emit("That object has a box already")
    else:
        session.edit(lambda project: project.add_objects(image_id, [adopted(found)], "Add missing object"))
