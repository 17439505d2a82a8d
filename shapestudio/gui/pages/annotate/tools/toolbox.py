"""Which tool is in hand."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QObject, Signal

from shapestudio.gui.canvas.panel import CanvasPanel
from shapestudio.gui.pages.annotate.tools.tool import Tool
from shapestudio.gui.pages.annotate.workbench import Workbench


class Toolbox(QObject):
    """The first tool is in hand whenever no other is. A tool's command takes it up, and puts it down again."""

    changed = Signal()
    """Another tool is in hand, or it has other hints."""

    def __init__(self, bench: Workbench, panel: CanvasPanel, groups: Sequence[Sequence[Tool]]) -> None:
        super().__init__(panel)
        self._bench, self._panel = bench, panel
        self._tools = {command: tool for group in groups for tool in group for command in tool.commands}
        self.in_hand = self._first = groups[0][0]
        panel.show_rail([[bench.actions[name] for tool in group for name in tool.commands] for group in groups])
        for tool in dict.fromkeys(self._tools.values()):
            panel.canvas.add_layer(tool)
            tool.state_changed.connect(self.changed)
            tool.finished.connect(self.put_down)
            if tool.options:
                panel.options.addWidget(tool.options)
        bench.actions.bind(**{command: partial(self._toggle, command) for command in self._tools})
        bench.actions.bind(cancel=self._cancel, delete=self._delete)
        # A key that is held on a vertex must not go on to the whole object.
        bench.actions["delete"].setAutoRepeat(False)
        bench.session.image_changed.connect(self._on_image)
        self.put_down()

    def take_up(self, command: str) -> None:
        tool = self._tools[command]
        if tool is not self.in_hand:
            self.in_hand.cancel()
            self.in_hand.command = None
        self.in_hand, tool.command = tool, command
        for name, other in self._tools.items():
            self._bench.actions[name].setChecked(name == command)
            if other.options:
                other.options.setVisible(other is tool)
        tool.take_up()
        self._panel.canvas.use_tool(tool)
        self.changed.emit()

    def put_down(self) -> None:
        self.take_up(self._first.commands[0])

    def _toggle(self, command: str) -> None:
        self._bench.actions["hide"].setChecked(False)
        self.take_up(self._first.commands[0] if command == self.in_hand.command else command)
        self._panel.setFocus()

    def _cancel(self) -> None:
        """One thing at a time: what is under way, then the tool, then the selection."""
        if self.in_hand.cancel():
            self.changed.emit()
        elif self.in_hand is self._first:
            self._bench.marks.select([])
        else:
            self.put_down()

    def _delete(self) -> None:
        if not self.in_hand.delete():
            self._bench.marks.delete(self._bench.marks.selected)

    def _on_image(self) -> None:
        self.in_hand.cancel()
        self._bench.actions.allow(**dict.fromkeys(self._tools, self._bench.session.entry))
