"""What the tools and panels of the Annotate page work with."""

from dataclasses import dataclass

from shapestudio.gui.controls.actions import Actions
from shapestudio.gui.pages.annotate.live_outliner import LiveOutliner
from shapestudio.gui.pages.annotate.marks import Marks
from shapestudio.gui.pages.annotate.object_layer import ObjectLayer
from shapestudio.gui.state.session import Session


@dataclass(frozen=True)
class Workbench:
    session: Session
    actions: Actions
    marks: Marks
    objects: ObjectLayer
    outliner: LiveOutliner
