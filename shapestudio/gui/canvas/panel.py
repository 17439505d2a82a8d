"""The middle of a page that works on the current image: a bar of tools over the canvas."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtGui import QAction, QShowEvent
from PySide6.QtWidgets import QFrame, QStackedWidget

from shapestudio.gui.canvas.canvas import Canvas
from shapestudio.gui.canvas.display_menu import DisplayMenu
from shapestudio.gui.controls.actions import Actions
from shapestudio.gui.controls.widgets import (
    ElidedLabel,
    EmptyState,
    Item,
    bar,
    button,
    column,
    divider,
    frame,
    label,
    menu_button,
    row,
    tool,
)
from shapestudio.gui.state.session import Session


class CanvasPanel(QFrame):
    described = Signal(str)
    """The cursor's pixel, the image's size and the zoom, for the status bar."""

    def __init__(self, session: Session, actions: Actions, *tools: Item) -> None:
        super().__init__()
        self._session = session
        self._point: np.ndarray | None = None
        self.canvas = Canvas()
        self.name = ElidedLabel()
        self._place = label(role="muted")
        self._add, self._relink = button("Add Images…", actions["add_images"]), button("Find It…", actions["relink"])
        self.empty = EmptyState("image", self._add, self._relink)
        self._stack = QStackedWidget()
        self._stack.addWidget(self.canvas)
        self._stack.addWidget(self.empty)
        self.display = DisplayMenu(self.canvas, session.preferences, self)
        self.options = row(margins=(6, 0, 6, 0))
        """For the settings of the tool in hand."""
        top = bar(
            tool(actions["previous"]),
            tool(actions["next"]),
            row(self.name, self._place, spacing=10, margins=(6, 0, 6, 0)),
            None,
            self.options,
            *tools,
            tool(actions["hide"]),
            menu_button("contrast", "Opacity of masks, names, brightness and contrast", self.display, role=""),
            divider(),
            *(tool(actions[name]) for name in ("zoom_out", "zoom_in", "fit")),
        )
        self._body = row(self._stack, spacing=0)
        self.setLayout(column(top, self._body, spacing=0))
        self.setFocusProxy(self.canvas)

        self.canvas.hide_overlays(actions["hide"].isChecked())
        actions["hide"].toggled.connect(self.canvas.hide_overlays)
        self.canvas.needs_pixels.connect(session.photos.sharpen)
        self.canvas.pointed.connect(self._on_point)
        self.canvas.view_changed.connect(self._describe)
        session.image_changed.connect(self.canvas.wait)
        session.photos.changed.connect(self._show_photo)
        # The canvas must be visible by the time that the window gives it the focus.
        session.opened.connect(self._show_photo)
        session.list_changed.connect(self._show_name)
        self._show_photo()

    def show_rail(self, groups: Sequence[Sequence[QAction]]) -> None:
        """A column of buttons beside the canvas, with a gap between groups."""
        buttons = (column(*map(tool, group), spacing=2) for group in groups)
        self._body.insertWidget(0, frame(column(*buttons, None, spacing=12, margins=(4, 6, 4, 6)), "rail"))

    def showEvent(self, event: QShowEvent) -> None:
        self._describe()

    def _show_name(self) -> None:
        catalogue, image_id = self._session.catalogue, self._session.image_id or 0
        self.name.setText(self._session.entry.name if self._session.entry else "")
        listed = image_id in catalogue.rows
        self._place.setText(f"{catalogue.rows[image_id] + 1:,} of {len(catalogue.shown):,}" if listed else "")

    def _show_photo(self) -> None:
        photos, has_image = self._session.photos, self._session.image_id is not None
        self._show_name()
        if has_image and not photos.current and not photos.problem:
            # A hidden canvas could not keep the keyboard's focus until the photograph arrives.
            self._stack.setCurrentWidget(self.canvas)
            return
        if not has_image:
            self.empty.say("No images yet", "Drop photographs or a folder of them onto this window.")
        elif photos.problem:
            self.empty.say("This image cannot be shown", f"{photos.problem}\n\nAny boxes on it are kept.")
        self._add.setVisible(not has_image)
        self._relink.setVisible(bool(photos.problem) and self._session.image_id in self._session.catalogue.missing)
        self.canvas.show_photo(photos.current)
        self._stack.setCurrentWidget(self.canvas if photos.current else self.empty)

    def _on_point(self, point: np.ndarray | None) -> None:
        self._point = point
        self._describe()

    def _describe(self) -> None:
        canvas, point = self.canvas, self._point
        if not self.isVisible():
            return
        self._session.photos.side = round(max(canvas.width(), canvas.height()) * canvas.devicePixelRatioF())
        parts = []
        if photo := canvas.photo:
            if point is not None and (point >= 0).all() and (point < photo.size).all():
                parts.append(f"x {int(point[0])}  y {int(point[1])}")
            parts += [f"{photo.size[0]} × {photo.size[1]}", f"{canvas.magnification:.0%}"]
        self.described.emit("      ".join(parts))
