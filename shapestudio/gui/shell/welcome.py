"""What the window shows before a project is open."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QLayout, QWidget

from shapestudio.gui.controls.actions import Actions
from shapestudio.gui.controls.widgets import ElidedLabel, button, column, frame, icon_label, label, row, with_role

_MOST_RECENT = 5
_JOBS = (
    ("annotate", "Label", "Box a few objects, and the others are proposed with their masks."),
    ("measure", "Measure", "Get the sizes, landmarks and shape space of your specimens."),
    ("detect", "Inspect", "Compare flat parts with their drawing, and see which fail."),
    ("learn", "Study", "Watch each stage of learning and matching a shape."),
)


class Welcome(QFrame):
    def __init__(
        self, actions: Actions, recent: Sequence[Path], open_path: Callable[[Path], None], run_demo: Callable[[], None]
    ) -> None:
        super().__init__()
        with_role(self, "backdrop")
        name = column(
            None,
            label("Shape Studio", "display"),
            label("Learn a shape from a few boxes, and find its outlines in photographs.", "muted"),
            None,
            spacing=2,
        )
        self.demo = button("Try the Demo", run_demo, icon="run")
        starts = row(
            button("Open Folder…", actions["open_folder"], "primary", "folder"),
            button("Open Project…", actions["open_project"], icon="project"),
            button("Import Annotations…", actions["import_file"], icon="import"),
            None,
            self.demo,
            spacing=8,
        )
        drop = label("Or drop a folder, a project or an annotation file anywhere on this window.", "muted")
        self.recent = [button(path.stem[:40], partial(open_path, path), "link") for path in recent[:_MOST_RECENT]]
        places = [_recent_row(opener, path) for opener, path in zip(self.recent, recent, strict=False)]
        content = frame(
            column(
                row(icon_label("app", side=64), name, None, spacing=16),
                row(*(_card(*job) for job in _JOBS), spacing=12),
                column(starts, drop, spacing=10),
                *([column(label("RECENT", "heading"), *places, spacing=2)] if places else []),
                spacing=26,
            )
        )
        content.setFixedWidth(756)
        self.setLayout(column(None, row(None, content, None), None, margins=(16, 16, 16, 48)))


def _card(icon: str, title: str, text: str) -> QFrame:
    explanation = label(text, "muted", wrap=True)
    explanation.setAlignment(Qt.AlignmentFlag.AlignTop)
    heading = row(icon_label(icon, "accent_text", 22), label(title, "strong"), None, spacing=8)
    card = frame(column(heading, explanation, margins=(14, 14, 14, 14)), "card")
    card.setFixedWidth(180)
    return card


def _recent_row(opener: QWidget, path: Path) -> QLayout:
    folder = ElidedLabel("muted")
    folder.setText(str(path.parent))
    return row(icon_label("project"), opener, folder, None, spacing=2)
