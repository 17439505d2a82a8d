"""The right panel of the Annotate page."""

from PySide6.QtWidgets import QFrame

from shapestudio.gui.controls.widgets import column
from shapestudio.gui.pages.annotate.panels.classes import ClassPanel
from shapestudio.gui.pages.annotate.panels.objects import ObjectPanel
from shapestudio.gui.pages.annotate.panels.outlines import OutlinePanel
from shapestudio.gui.pages.annotate.panels.panel import Panel
from shapestudio.gui.pages.annotate.panels.proposals import ProposalPanel
from shapestudio.gui.pages.annotate.workbench import Workbench


class AnnotateInspector(QFrame):
    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self.classes = ClassPanel(bench)
        self.objects = ObjectPanel(bench)
        self.outlines = OutlinePanel(bench)
        self.proposals = ProposalPanel(bench)
        self.panels: list[Panel] = [
            self.classes,
            self.objects,
            self.outlines,
            self.proposals,
        ]
        """From the top down. The last lies under the canvas instead."""
        self.setLayout(column(*self.panels[:-1], None, spacing=0))
