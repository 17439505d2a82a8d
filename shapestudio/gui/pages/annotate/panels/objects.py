"""The inspector's list of what is on the current image."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication

from shapestudio.gui.controls.rows import Lines, ListLine
from shapestudio.gui.controls.widgets import column, label, section, tool
from shapestudio.gui.pages.annotate.marks import standing_of
from shapestudio.gui.pages.annotate.panels.panel import Panel
from shapestudio.gui.pages.annotate.workbench import Workbench
from shapestudio.project import Mark


class ObjectPanel(Panel):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.lines = Lines(most_visible=6)
        self._empty = label(role="muted", wrap=True)
        tools = tuple(tool(self.commands[name], role="small") for name in ("relabel", "duplicate", "delete"))
        self.setLayout(column(section("On this image", self.lines, self._empty, tools=tools)))
        self.lines.picked.connect(self._pick)
        self.marks.changed.connect(self._show_marks)

    def refresh(self) -> None:
        entry = self.session.entry
        self._empty.setText(
            "Nothing, so it serves as background."
            if entry and entry.finished
            else "Drag a box around an object, or press Q and click it."
        )

    def _show_marks(self) -> None:
        marks = self.marks
        self.lines.show_lines([self._line(mark) for mark in marks.all])
        self.lines.highlight(index for index, mark in enumerate(marks.all) if marks.is_selected(mark))
        self._empty.setVisible(not marks.all)

    def _line(self, mark: Mark) -> ListLine:
        shape = mark.annotation
        detail = standing_of(mark) or f"{shape.box.width:.0f} × {shape.box.height:.0f}"
        if mark.proposed:
            detail = f"proposed, {shape.score or 0:.2f}"
        colour = self.session.class_colour(mark.class_id)
        return ListLine(colour, shape.label, detail, hollow=mark.proposed or bool(standing_of(mark)))

    def _pick(self, index: int) -> None:
        mark, held = self.marks.all[index], QGuiApplication.keyboardModifiers()
        if held & (Qt.KeyboardModifier.ShiftModifier | Qt.KeyboardModifier.ControlModifier):
            self.marks.toggle(mark)
        else:
            self.marks.select([mark])
