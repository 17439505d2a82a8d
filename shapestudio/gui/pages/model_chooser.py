"""Choosing the class and the model that a page works on."""

from PySide6.QtWidgets import QFrame, QMenu, QToolButton, QWidget

from shapestudio.gui.controls.actions import Actions
from shapestudio.gui.controls.widgets import Chooser, column, label, menu_button, switch
from shapestudio.gui.look.icons import swatch
from shapestudio.gui.state.session import Session
from shapestudio.project import StoredModel
from shapestudio.workflows.in_project.models import one_of_each_class


def model_menu(actions: Actions, parent: QWidget) -> QToolButton:
    """The commands on the current model, behind a small button."""
    menu = actions.fill(
        QMenu(parent), ["export_model", "export_models", "import_model"], ["rename_model", "delete_model"]
    )
    return menu_button("more", "More", menu)


class TogetherSwitch(QFrame):
    """Whether all classes are searched at once. It is offered only while other classes have models."""

    def __init__(self, session: Session, actions: Actions) -> None:
        super().__init__()
        self._session = session
        self.box = switch("All classes together", actions["together"])
        self.setLayout(column(self.box, margins=(2, 4, 0, 2)))

    def refresh(self) -> tuple[StoredModel, ...]:
        """One model of each class if they are to run together, and else none."""
        session = self._session
        models = one_of_each_class(session.project, session.current_model())
        offered = any(one.class_id != session.class_id for one in models)
        self.setVisible(offered)
        return models if offered and self.box.isChecked() else ()


class ClassChooser(Chooser):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.setPlaceholderText("No classes")
        self.activated.connect(lambda: session.pick_class(self.currentData()))

    def refresh(self) -> None:
        self.clear()
        for one in self._session.classes.values():
            self.addItem(swatch(one.colour), one.name, one.id)
        self.setCurrentIndex(self.findData(self._session.class_id))
        self.setEnabled(self.count() > 0)


class ModelChooser(QFrame):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.classes, self.models = ClassChooser(session), Chooser()
        self.models.setPlaceholderText("No model yet")
        self.stale = label("The boxes have changed since this model was learned.", "caution", wrap=True)
        self.setLayout(column(self.classes, self.models, self.stale, spacing=6))
        self.models.activated.connect(lambda: session.pick_model(self.models.currentData()))

    def refresh(self) -> StoredModel | None:
        """Show the session's choice, and return its model."""
        session, current = self._session, self._session.current_model()
        self.classes.refresh()
        self.models.clear()
        for model in session.class_models():
            self.models.addItem(model.name, model.id)
        self.models.setCurrentIndex(self.models.findData(current.id) if current else -1)
        self.models.setEnabled(current is not None)
        self.stale.setVisible(bool(current and session.project.is_stale(current)))
        return current
