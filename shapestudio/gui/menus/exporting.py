"""What every export does: ask for a name, write in the background, and say how it went."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QWidget

from shapestudio.gui.controls import dialogs
from shapestudio.gui.state.session import Notice, Session
from shapestudio.io.images import IMAGE_SUFFIXES
from shapestudio.progress import Progress
from shapestudio.project.surveying import check_export, note_export


def export_file(
    parent: QWidget,
    session: Session,
    what: str,
    suffix: str | None,
    write: Callable[[Path, Progress], object],
    *,
    name: str = "",
) -> None:
    """With no suffix, the name is that of a new folder. `write` may return a Notice, in place of the usual one."""
    project = session.project
    # Pictures, and folders that may hold some, go beside the project's folder, or they would join its images.
    folder = project.path.parent.parent if suffix is None or suffix in IMAGE_SUFFIXES else project.path.parent
    suggested = folder / f"{project.path.stem}-{name or what}{suffix or ''}"
    target = dialogs.ask_target(parent, f"Export {what.capitalize()}", suggested, suffix)
    if target is None:
        return

    def run(progress: Progress) -> Notice:
        check_export(project, target)
        outcome = write(target, progress)
        note_export(project, target)
        return outcome if isinstance(outcome, Notice) else Notice("info", f"Exported the {what} to {target}.")

    session.jobs.start(f"export {target}", run, session.notified.emit, title="Exporting")
