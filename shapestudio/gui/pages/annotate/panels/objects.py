"""The inspector's list of what is on the current image."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QGuiApplication

from shapestudio.gui.controls.rows import ListLine
from shapestudio.gui.controls.widgets import ElidedLabel, button, column, label, row, section, tool
from shapestudio.gui.pages.annotate.marks import standing_of
from shapestudio.gui.pages.annotate.panels.guarded_lines import GuardedLines
from shapestudio.gui.pages.annotate.panels.panel import Panel
from shapestudio.gui.pages.annotate.workbench import Workbench
from shapestudio.project import Mark
from shapestudio.project.protection import Guard, title_of
from shapestudio.render.words import counted


class ObjectPanel(Panel):
    """It takes the height that the other panels leave."""

    pointed_out = Signal()
    """The user has picked a line, whose object may be out of view."""

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        commands, marks = self.commands, self.marks
        self.lines = GuardedLines(self._guards, most_visible=2)
        self.lines.fills = True
        self._empty = label(role="muted", wrap=True)
        self._count = ElidedLabel("note")
        self.show_all = button("", commands["show_all"], "small link")
        tools = tuple(tool(commands[name], role="small") for name in ("relabel", "duplicate", "delete"))
        body = column(self.lines, self._empty, row(self._count, None, self.show_all), spacing=4)
        body.setStretch(0, 1)
        self.setLayout(column(section("On this image", body, tools=tools)))
        self._empty.setAlignment(Qt.AlignmentFlag.AlignTop)
        self._empty.setSizePolicy(self.lines.sizePolicy())
        self.lines.picked.connect(self._pick)
        self.lines.toggled.connect(self._toggle)
        self.lines.doubleClicked.connect(lambda: commands["zoom_to_selection"].trigger())
        marks.changed.connect(self._show_marks)
        commands.bind(
            lock=lambda: marks.protect(marks.selected, "locked", True),
            hide_selected=lambda: marks.protect(marks.selected, "hidden", True),
            unlock_all=lambda: marks.protect(marks.listed, "locked", False),
            show_all=self._show_all,
        )

    def refresh(self) -> None:
        entry = self.session.entry
        self._empty.setText(
            "Nothing, so it serves as background."
            if entry and entry.finished
            else "Drag a box around an object, or press Q and click it."
        )

    def _show_marks(self) -> None:
        marks = self.marks
        self.lines.show_lines([self._line(mark) for mark in marks.listed])
        self.lines.highlight(index for index, mark in enumerate(marks.listed) if marks.is_selected(mark))
        self._empty.setVisible(not marks.listed)
        proposed, hidden = len(marks.proposals), len(marks.listed) - len(marks.shown)
        extras = {"proposed": proposed, "selected": len(marks.selected) * (len(marks.selected) > 1)}
        counts = [
            counted(len(marks.listed) - proposed, "object"),
            *(f"{n:,} {what}" for what, n in extras.items() if n),
        ]
        self._count.setText(", ".join(counts) if marks.listed else "")
        self.show_all.setText(f"Show {hidden:,} hidden")
        self.show_all.setVisible(hidden > 0)
        self.commands.allow(
            **dict.fromkeys(("lock", "hide_selected"), marks.selected_objects),
            unlock_all=any(mark.locked for mark in marks.listed),
            show_all=hidden or any(one.hidden for one in self.session.classes.values()),
        )

    def _line(self, mark: Mark) -> ListLine:
        shape = mark.annotation
        detail = standing_of(mark) or f"{shape.box.width:.0f} × {shape.box.height:.0f}"
        if mark.proposed:
            detail = f"proposed, {shape.score or 0:.2f}"
        colour = self.session.class_colour(mark.class_id)
        return ListLine(colour, shape.label, detail, hollow=mark.proposed or bool(standing_of(mark)))

    def _guards(self, index: int) -> dict[Guard, bool]:
        mark = self.marks.listed[index]
        of_class = self.session.classes.get(mark.class_id)
        if mark.proposed or of_class is None:
            return {}
        return {"hidden": mark.hidden or of_class.hidden, "locked": mark.locked or of_class.locked}

    def _toggle(self, index: int, guard: Guard) -> None:
        """For the whole selection, if the line is part of it."""
        mark = self.marks.listed[index]
        if getattr(self.session.classes[mark.class_id], guard):
            self.session.remarked.emit(f"Its whole class is {guard}. {title_of(guard, False)} that in the list above")
        else:
            chosen = self.marks.selected if self.marks.is_selected(mark) else [mark]
            self.marks.protect(chosen, guard, not getattr(mark, guard))

    def _show_all(self) -> None:
        self.marks.protect(self.marks.listed, "hidden", False)
        classes = list(self.session.classes)
        self.session.edit(lambda project: project.classes.protect(classes, "hidden", False))

    def _pick(self, index: int) -> None:
        marks, held = self.marks, QGuiApplication.keyboardModifiers()
        mark = marks.listed[index]
        if mark not in marks.all:
            self.session.remarked.emit("A hidden or locked object cannot be selected. Click its eye or its padlock")
        elif held & Qt.KeyboardModifier.ShiftModifier and marks.selected:
            ends = [index, *self.lines.highlighted]
            marks.select(marks.listed[min(ends) : max(ends) + 1])
        elif held & Qt.KeyboardModifier.ControlModifier:
            marks.toggle(mark)
        else:
            marks.select([mark])
            self.pointed_out.emit()
