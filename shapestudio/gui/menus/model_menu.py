"""The commands on the current model (import, export, rename, delete), and saving a view as a picture."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QBuffer, QObject, QPoint
from PySide6.QtGui import QPainter
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QMenu, QWidget

from shapestudio.gui.controls import dialogs
from shapestudio.gui.controls.actions import Actions
from shapestudio.gui.menus.exporting import export_file
from shapestudio.gui.state.session import Notice, Session
from shapestudio.io.atomic import write_atomically
from shapestudio.progress import Progress
from shapestudio.project import StoredModel
from shapestudio.workflows.in_project import models

MODEL_SUFFIX = ".shapemodel"
"""Spelled out, like the table below, so that the window need not load the core."""
MODEL_EXPORTS = {
    "model": ("Model File…", MODEL_SUFFIX),
    "shape-svg": ("Shape and Modes as SVG…", ".svg"),
    "shape-png": ("Shape and Modes as PNG…", ".png"),
    "shape-json": ("Shape and Modes as JSON…", ".json"),
    "shape-npz": ("Shape and Modes as NumPy Arrays…", ".npz"),
}
STAGE_EXPORTS = {
    "stages-png": "Stages of Learning as PNG…",
    "stages-svg": "Stages of Learning as SVG…",
    "comparison-png": "Comparison of Methods as PNG…",
    "comparison-svg": "Comparison of Methods as SVG…",
}


class ModelMenu(QObject):
    def __init__(self, window: QWidget, session: Session, actions: Actions, view: Callable[[], QWidget]) -> None:
        super().__init__(window)
        self._window, self._session, self._actions, self._view = window, session, actions, view
        exports, views = QMenu(window), QMenu(window)
        for name, (title, _) in MODEL_EXPORTS.items():
            exports.addAction(title, partial(self.export_model, name))
        exports.addSeparator()
        for name, title in STAGE_EXPORTS.items():
            exports.addAction(title, partial(self.export_stages, name))
        for suffix in (".png", ".svg"):
            views.addAction(f"As {suffix[1:].upper()}…", partial(self.export_view, suffix))
        actions["export_model"].setMenu(exports)
        actions["export_view"].setMenu(views)
        actions.bind(import_model=self._ask_import, rename_model=self._rename, delete_model=self._delete)
        actions.bind(export_models=self._export_all)
        actions["together"].setChecked(bool(session.preferences.value("together", False, bool)))
        actions["together"].toggled.connect(partial(session.preferences.setValue, "together"))
        session.class_changed.connect(self._offer)
        session.changed.connect(lambda change: self._offer() if change.touches("models") else None)

    def import_model(self, path: Path) -> None:
        project = self._session.project

        def show(stored: list[StoredModel]) -> None:
            shown = next((one for one in stored if one.class_id == self._session.class_id), stored[0])
            self._actions["together"].setChecked(len(stored) > 1)
            self._session.pick_class(shown.class_id)
            self._session.pick_model(shown.id)
            self._actions["page_detect"].trigger()

        self._session.jobs.start(f"import {path}", lambda _: models.import_file(project, path), show, title="Importing")

    def export_model(self, to: str) -> None:
        if stored := self._session.current_model():
            write = partial(models.export, self._session.project, stored, to)
            what = "model" if to == "model" else "shape"
            export_file(self._window, self._session, what, MODEL_EXPORTS[to][1], lambda target, _: write(target))

    def export_stages(self, to: str) -> None:
        project, stored, (what, kind) = self._session.project, self._session.current_model(), to.split("-")

        def write(target: Path, progress: Progress) -> Notice | None:
            from shapestudio.workflows.stage_exports import Relearning, write_stages

            assert stored
            notes: list[str] = []
            write_stages(Relearning.of_project(project, stored), to, target, progress, notes.append)
            return Notice("warning", " ".join([f"Exported the {what} to {target}.", *notes])) if notes else None

        if stored:
            export_file(self._window, self._session, what, f".{kind}", write)

    def export_view(self, suffix: str) -> None:
        data = _as_png(self._view()) if suffix == ".png" else _as_svg(self._view())
        export_file(self._window, self._session, "view", suffix, lambda target, _: write_atomically(target, data))

    def _export_all(self) -> None:
        project = self._session.project
        write = partial(
            models.export_together, project, models.one_of_each_class(project, self._session.current_model())
        )
        export_file(self._window, self._session, "models", MODEL_SUFFIX, lambda target, _: write(target))

    def _offer(self) -> None:
        commands = ("export_model", "rename_model", "delete_model")
        self._actions.allow(**dict.fromkeys(commands, self._session.current_model()))
        self._actions.allow(export_models=self._session.project.models.all())

    def _ask_import(self) -> None:
        start = self._session.project.path.parent
        if path := dialogs.ask_file(self._window, "Import Model", start, "Models", [MODEL_SUFFIX]):
            self.import_model(path)

    def _rename(self) -> None:
        stored = self._session.current_model()
        if stored and (name := dialogs.ask_name(self._window, "Rename Model", "Name", stored.name)):
            self._session.edit(lambda project: project.models.rename(stored.id, name))

    def _delete(self) -> None:
        if stored := self._session.current_model():
            self._session.edit(lambda project: project.models.delete(stored.id))


def _as_png(view: QWidget) -> bytes:
    file = QBuffer()
    view.grab().save(file, "PNG")
    return bytes(file.data().data())


def _as_svg(view: QWidget) -> bytes:
    file, generator = QBuffer(), QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)  # The older version cannot clip.
    generator.setOutputDevice(file)
    generator.setSize(view.size())
    generator.setViewBox(view.rect())
    generator.setResolution(view.logicalDpiX())
    generator.setTitle("Shape Studio")
    with QPainter(generator) as painter:
        view.render(painter, QPoint())
    return bytes(file.data().data())
