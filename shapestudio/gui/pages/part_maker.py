"""Making the model of a rigid part from a file, a sketch or an example, after asking what is to be known of it."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QFormLayout, QLineEdit, QWidget

from shapestudio.errors import InputError
from shapestudio.geometry.scale import METRES
from shapestudio.gui.controls import dialogs
from shapestudio.gui.controls.widgets import Chooser, check_box, frame, label
from shapestudio.gui.state.session import Notice, Session
from shapestudio.io.drawings import DRAWING_SUFFIXES
from shapestudio.project import Mark, StoredModel
from shapestudio.workflows.in_project.rigid_parts import Order, Source, make_part

_TITLE = "New Rigid Part"
_PURPOSE = "It is found at any angle and size, and compared with {} along its whole outline."


class PartMaker(QObject):
    made = Signal()
    """The new model is the current one."""

    def __init__(self, session: Session, window: QWidget) -> None:
        super().__init__(window)
        self._session, self._window = session, window

    def from_file(self, path: Path | None = None) -> None:
        folder = self._session.project.path.parent
        if path := path or dialogs.ask_file(self._window, _TITLE, folder, "Drawings", DRAWING_SUFFIXES):
            self._ask(path, Order(path.stem))

    def from_example(self, selected: list[Mark]) -> None:
        if len(selected) == 1:
            self._ask(selected[0], Order(selected[0].annotation.label))
        else:
            self._session.warn(InputError("Select one object as the example of the part, and then choose this again"))

    def from_sketch(self, strokes: Source) -> None:
        self._ask(strokes, Order(self._session.label))

    def _ask(self, source: Source, order: Order, problem: str = "") -> None:
        """After a mistake it asks again, with the answers kept."""
        is_example, is_dxf = isinstance(source, Mark), isinstance(source, Path) and source.suffix.lower() == ".dxf"
        name, tolerance, scale = QLineEdit(order.label), QLineEdit(order.tolerance), QLineEdit(order.scale)
        layers, unit = QLineEdit(", ".join(order.layers)), Chooser()
        mirror = check_box("It may lie on either face", checked=order.mirror)
        tolerance.setPlaceholderText("Such as 0.2 mm or 1.5 px; optional")
        scale.setPlaceholderText("Such as 0.05 mm/px; optional")
        scale.setToolTip("With the camera's scale, a part of the wrong size fails. Without it, the size is fitted")
        layers.setPlaceholderText("All but dimensions, text and frames")
        for text, key in (("As the file says", ""), *zip(METRES, METRES, strict=True)):
            unit.addItem(text, key)
        unit.setCurrentIndex(unit.findData(order.unit))
        fields = {"Class": name, "Tolerance": tolerance, "Camera's scale": scale}
        of_file = {"Drawing's unit": unit} if isinstance(source, Path) else {}
        form = QFormLayout()
        form.setContentsMargins(0, 0, 0, 0)
        for title, field in (fields | of_file | ({"Layers": layers} if is_dxf else {})).items():
            field.setAccessibleName(title)
            form.addRow(title, field)
        purpose = _PURPOSE.format("this example" if is_example else "the drawing")
        words = label(problem, "caution", wrap=True) if problem else label(purpose, "muted", wrap=True)
        whole = frame(form)
        whole.setMinimumWidth(400)
        if dialogs.ask_form(self._window, _TITLE, "Make and Find", words, whole, mirror):
            chosen = tuple(filter(None, (one.strip() for one in layers.text().split(","))))
            texts = " ".join(name.text().split()) or order.label, tolerance.text().strip(), scale.text().strip()
            self._make(source, Order(*texts, unit.currentData(), mirror.isChecked(), chosen))

    def _make(self, source: Source, order: Order) -> None:
        self._session.jobs.start(
            "rigid part",
            partial(make_part, self._session.project, source, order),
            self._show,
            title="Making the model",
            failed=lambda error: self._ask(source, order, str(error)),
        )

    def _show(self, made: tuple[StoredModel, list[str]]) -> None:
        stored, (summary, *notes) = made
        self._session.pick_class(stored.class_id)
        self._session.pick_model(stored.id)
        self.made.emit()
        if notes:
            self._session.notified.emit(Notice("info", "\n".join([summary, *notes])))
        else:
            self._session.remarked.emit(summary)
