"""What the Annotate page expects of a part of its inspector."""

from PySide6.QtWidgets import QFrame

from shapestudio.gui.pages.annotate.workbench import Workbench


class Panel(QFrame):
    """It lays itself out, usually as one `section`, and binds the commands that are its own."""

    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self.session, self.commands, self.marks = bench.session, bench.actions, bench.marks

    def refresh(self) -> None:
        """The project, the image or the current class has changed. For the selection, listen to `marks.changed`."""

    def set_active(self, active: bool) -> None:
        """The page is shown, or another is."""

    def hints(self) -> list[str]:
        """For the status bar, unless the tool in hand has its own. Asked for whenever the marks change."""
        return []
