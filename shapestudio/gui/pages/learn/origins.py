"""From a box that learning knows by its image's name back to the project's own."""

from shapestudio.geometry.boxes import Box, overlaps
from shapestudio.gui.controls.actions import Actions
from shapestudio.gui.state.session import Session
from shapestudio.project import Mark

_SAME_BOX = 0.3
"""A box that has been corrected since still overlaps its old place this much."""


def find_mark(session: Session, image_name: str, box: Box) -> Mark | None:
    if not session.is_open:
        return None
    images = [entry.id for entry in session.catalogue.entries.values() if entry.name == image_name]
    marks = [mark for image in images for mark in session.project.objects(image) if mark.class_id == session.class_id]
    shared = overlaps([box], [mark.annotation.box for mark in marks])[0]
    return marks[shared.argmax()] if shared.max(initial=0) > _SAME_BOX else None


def open_mark(session: Session, actions: Actions, mark: Mark) -> None:
    """On the Annotate page, selected."""
    session.go_to(mark.image_id)
    actions["page_annotate"].trigger()
    session.mark_wanted.emit(mark.id)
