"""The right panel of the Annotate page."""

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame

from shapestudio.gui.controls.widgets import column
from shapestudio.gui.pages.annotate.panels.attributes import AttributePanel
from shapestudio.gui.pages.annotate.panels.classes import ClassPanel
from shapestudio.gui.pages.annotate.panels.landmarks import LandmarkPanel
from shapestudio.gui.pages.annotate.panels.objects import ObjectPanel
from shapestudio.gui.pages.annotate.panels.outlines import OutlinePanel
from shapestudio.gui.pages.annotate.panels.panel import Panel
from shapestudio.gui.pages.annotate.panels.proposals import ProposalPanel
from shapestudio.gui.pages.annotate.workbench import Workbench

_BESIDES_CLASSES = 390
"""The height that the headings and the other panels need, in pixels."""


class AnnotateInspector(QFrame):
    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self.classes = ClassPanel(bench)
        self.objects = ObjectPanel(bench)
        self.attributes = AttributePanel(bench)
        self.landmarks = LandmarkPanel(bench)
        self.outlines = OutlinePanel(bench)
        self.proposals = ProposalPanel(bench)
        self.panels: list[Panel] = [
            self.classes,
            self.objects,
            self.landmarks,
            self.attributes,
            self.outlines,
            self.proposals,
        ]
        """From the top down. The last lies under the canvas instead."""
        layout = column(*self.panels[:-1], spacing=0)
        layout.setStretchFactor(self.objects, 1)
        self.setLayout(layout)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.classes.fit_into((self.parentWidget() or self).height() - _BESIDES_CLASSES)
