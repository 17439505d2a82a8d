"""What to evaluate, and how to count."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QFrame

from shapestudio.evaluation.matching import Criterion
from shapestudio.gui.controls.actions import Actions
from shapestudio.gui.controls.widgets import (
    Chooser,
    button,
    check_box,
    column,
    frame,
    label,
    literal_tip,
    row,
    section,
)
from shapestudio.gui.pages.model_chooser import ClassChooser, TogetherSwitch
from shapestudio.gui.pages.search_options import PoseOptions, Threshold
from shapestudio.gui.state.session import Session
from shapestudio.project import StoredModel

_FOLDS = (2, 3, 5, 10)
_USUAL_FOLDS = 5


class EvaluateInspector(QFrame):
    ticked = Signal()

    def __init__(self, session: Session, actions: Actions) -> None:
        super().__init__()
        self._session = session
        self.ticks: dict[StoredModel, QCheckBox] = {}
        self._choices: dict[object, bool] = {}
        self.classes, self.criteria, self.folds = ClassChooser(session), Chooser(), Chooser()
        for criterion in Criterion:
            self.criteria.addItem(criterion.caption, criterion.value)
        for count in _FOLDS:
            self.folds.addItem(f"{count} folds", count)
        self.folds.setCurrentIndex(_FOLDS.index(_USUAL_FOLDS))
        self.pose, self.threshold = PoseOptions(session.preferences), Threshold()
        self._models = column(spacing=8, margins=(2, 4, 0, 4))
        self._own_models = frame(self._models)
        self.together = TogetherSwitch(session, actions)
        self.competing: tuple[StoredModel, ...] = ()
        """One model of each class, if they are to run together."""
        self._no_models = label("This class has no model yet.", "muted", wrap=True)
        self.evaluate = button("Evaluate", actions["evaluate"], "primary", "evaluate")
        self.validate = button("Cross-Validate", actions["cross_validate"], icon="folds")
        purpose = label("How well does the class do on unseen images, and would more boxes help?", "muted", wrap=True)
        self.setLayout(
            column(
                section("Models", self.classes, self._own_models, self._no_models, self.together, self.evaluate),
                section("Cross-validation", purpose, row(self.folds, self.validate)),
                section("Counting", self.criteria, self.threshold),
                section("Search", self.pose),
                None,
                spacing=0,
            )
        )

    @property
    def criterion(self) -> Criterion:
        return Criterion(self.criteria.currentData())

    @property
    def chosen(self) -> list[StoredModel]:
        return list(self.competing) or [model for model, tick in self.ticks.items() if tick.isChecked()]

    def refresh(self) -> None:
        self.classes.refresh()
        models = self._session.class_models()[::-1]
        self.competing = self.together.refresh()
        self._own_models.setVisible(not self.competing)
        self._no_models.setVisible(not models)
        if models != list(self.ticks):
            for tick in self.ticks.values():
                tick.hide()
                tick.deleteLater()
            self.ticks = {model: self._tick(model, not model.automatic or len(models) == 1) for model in models}

    def _tick(self, model: StoredModel, at_first: bool) -> QCheckBox:
        # A class's automatic model is replaced as the boxes change, but is the same one to the user.
        key = self._session.project.path, model.class_id, None if model.automatic else model.id

        def remember(checked: bool) -> None:
            self._choices[key] = checked
            self.ticked.emit()

        name = self.fontMetrics().elidedText(model.name, Qt.TextElideMode.ElideMiddle, 200)
        tick = check_box(name, checked=self._choices.get(key, at_first))
        tick.setToolTip(literal_tip(model.name))
        tick.toggled.connect(remember)
        self._models.addWidget(tick)
        return tick
