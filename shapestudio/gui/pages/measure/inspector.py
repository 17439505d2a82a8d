"""What is measured, the chosen object, the scale and the named dimensions."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame

from shapestudio.gui.controls.actions import Actions
from shapestudio.gui.controls.widgets import Chooser, ElidedLabel, button, column, label, section
from shapestudio.gui.look.icons import swatch
from shapestudio.gui.pages.measure.close_up import CloseUp
from shapestudio.gui.pages.measure.dimensions_section import DimensionsSection
from shapestudio.gui.pages.measure.scale_section import ScaleSection
from shapestudio.gui.state.session import Session
from shapestudio.measuring.request import AUTO, BOXES, DETECTIONS, LANDMARKS, OUTLINE, PROPOSALS, Request

_SOURCES = {BOXES: "Boxes", PROPOSALS: "Boxes and open proposals", DETECTIONS: "The model's detections"}
_BASES = {AUTO: "Shape: landmarks or outline", LANDMARKS: "Shape: landmarks", OUTLINE: "Shape: outline"}


class MeasureInspector(QFrame):
    changed = Signal()
    """The user wants something else measured."""

    def __init__(self, session: Session, actions: Actions) -> None:
        super().__init__()
        self._session, self._together = session, False
        self.has_chosen_source = False
        self.classes, self.source, self.basis = Chooser(), Chooser(), Chooser()
        self.classes.setPlaceholderText("No classes")
        for chooser, choices in ((self.source, _SOURCES), (self.basis, _BASES)):
            for key, text in choices.items():
                chooser.addItem(text, key)
        self.source.setToolTip(f"Proposals and detections count from a score of {Request.min_score}")
        self.basis.setToolTip(
            "What the shape space is made from. Left open, it is the landmarks if enough objects have all"
        )
        self.classes.activated.connect(self._pick_class)
        self.source.activated.connect(self._pick_source)
        self.basis.activated.connect(self.changed)
        session.opened.connect(self._forget_source)
        self.notes = label(role="caution", wrap=True)
        self.outline_all = button("Find All Outlines", actions["outline_all"], icon="outline")
        self.propose = button("Propose Landmarks", actions["propose_landmarks"], icon="landmarks")
        self.search_all = button("Detect in All Images", actions["measure_detections"], icon="detect")
        self.name, self.close_up = ElidedLabel(), CloseUp(session)
        self.chosen = section("Chosen object", self.close_up, self.name)
        self.scale, self.dimensions = ScaleSection(session, actions), DimensionsSection(session, actions)
        self.of_views = column(spacing=0)
        fields = (self.classes, self.source, self.basis, self.notes, self.outline_all, self.propose, self.search_all)
        sections = (section("Objects", *fields), self.chosen, self.of_views, self.scale, self.dimensions)
        self.setLayout(column(*sections, None, spacing=0))

    def request(self) -> Request:
        together = self._together and len(self._session.classes) > 1
        name = None if together else self._session.label
        return Request(name, self.source.currentData(), shape=self.basis.currentData(), together=together)

    def list_classes(self) -> None:
        self.classes.clear()
        for one in self._session.classes.values():
            self.classes.addItem(swatch(one.colour), one.name, one.id)
        if self.classes.count() > 1:
            self.classes.addItem("All classes together", 0)
        self.classes.setCurrentIndex(self.classes.findData(0 if self.request().together else self._session.class_id))
        self.classes.setEnabled(self.classes.count() > 0)

    def _forget_source(self) -> None:
        self.has_chosen_source = False
        self.changed.emit()

    def _pick_source(self) -> None:
        self.has_chosen_source = True
        self.changed.emit()

    def _pick_class(self) -> None:
        self._together = not self.classes.currentData()
        self._session.pick_class(self.classes.currentData())
        self.changed.emit()
