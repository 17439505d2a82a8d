"""The left panel: the project's images, with search, filters and the progress of the work."""

from PySide6.QtCore import QEvent, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QAction, QBrush, QColor, QImage, QKeyEvent, QPainter, QPainterPath, QShowEvent, QTransform
from PySide6.QtWidgets import QFrame, QLineEdit, QMenu, QProgressBar

from shapestudio.errors import InputError
from shapestudio.gui.controls.actions import Actions
from shapestudio.gui.controls.rows import LEFT, Rows
from shapestudio.gui.controls.widgets import Chooser, bar, column, label, row, tool
from shapestudio.gui.look.icons import pixmap, set_icon, swatch
from shapestudio.gui.look.theme import theme
from shapestudio.gui.state.catalogue import FILTERS
from shapestudio.gui.state.ordering import Ordering
from shapestudio.gui.state.photos import as_qimage
from shapestudio.gui.state.session import Session
from shapestudio.gui.state.thumbnails import Thumbnails
from shapestudio.io.images import read_thumbnail
from shapestudio.project import Change, ImageEntry
from shapestudio.render.words import counted

_THUMBNAIL = QSize(54, 42)
_DECODED_SIDE = 112
_MOST_THUMBNAILS = 600
_LEAVING_KEYS = (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Escape, Qt.Key.Key_Down)


class ImageRows(Rows):
    inset = 6

    def __init__(self, session: Session) -> None:
        super().__init__(_THUMBNAIL.height() + 12)
        self._session = session
        self._thumbnails = Thumbnails[QImage](session, "thumbnail", _MOST_THUMBNAILS, self.viewport())

    def row_text(self, row: int) -> str:
        catalogue = self._session.catalogue
        return catalogue.problems.get(catalogue.shown[row]) or catalogue.entries[catalogue.shown[row]].name

    def summary(self, image_id: int) -> tuple[str, str]:
        """The second line of a row, and its colour."""
        catalogue = self._session.catalogue
        tally = catalogue.tally(image_id)
        if image_id in catalogue.problems:
            return "Missing" if image_id in catalogue.missing else "Unreadable", theme().error
        if image_id in catalogue.changed:
            return "Changed: check it", theme().warning
        parts = [counted(sum(tally.boxes.values()), "box")] if tally.boxes else []
        if proposed := catalogue.proposal_count(image_id):
            return " · ".join([*parts, f"{proposed} proposed"]), theme().accent_text
        return "".join(parts) or ("Empty" if catalogue.entries[image_id].finished else "No boxes"), theme().muted

    def paint_row(self, painter: QPainter, area: QRect, row: int) -> None:
        catalogue = self._session.catalogue
        entry = catalogue.entries[catalogue.shown[row]]
        place = QRectF(area.left() + 5, area.top() + 5, _THUMBNAIL.width(), _THUMBNAIL.height())
        _paint_thumbnail(painter, place, self._thumbnail(entry), entry.id in catalogue.problems)
        upper = area.adjusted(_THUMBNAIL.width() + 14, 7, -6, -area.height() // 2)
        lower = upper.translated(0, upper.height())
        elided = painter.fontMetrics().elidedText
        painter.setPen(QColor(theme().text))
        painter.drawText(
            upper, LEFT, elided(entry.name.rpartition("/")[2], Qt.TextElideMode.ElideMiddle, upper.width())
        )
        if entry.finished:
            painter.drawPixmap(lower.left(), lower.center().y() - 6, pixmap("finished", theme().good, 14))
            lower.adjust(19, 0, 0, 0)
        summary, colour = self.summary(entry.id)
        if folder := entry.name.rpartition("/")[0]:
            summary += f" · {folder}"
        painter.setPen(QColor(colour))
        painter.drawText(lower, LEFT, elided(summary, Qt.TextElideMode.ElideRight, lower.width()))

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.reveal()

    def _thumbnail(self, entry: ImageEntry) -> QImage | None:
        if not self._session.is_open or entry.id in self._session.catalogue.problems:
            return None
        project = self._session.project
        return self._thumbnails.get(
            entry.location,  # So that a relinked image gets a new one.
            lambda: as_qimage(read_thumbnail(project.source(entry.id), _DECODED_SIDE)),
            lambda error: self._note_problem(entry, error),
        )

    def _note_problem(self, entry: ImageEntry, error: InputError) -> None:
        if entry.id in self._session.catalogue.entries:
            self._session.note_problem(entry.id, error)


class SearchField(QLineEdit):
    """Return and Escape hand the keyboard back, instead of acting on the image."""

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.key() in _LEAVING_KEYS:
            if event.type() == QEvent.Type.KeyPress:
                if event.key() == Qt.Key.Key_Escape:
                    self.clear()
                self.returnPressed.emit()
            event.accept()
            return True
        return super().event(event)


class ImageList(QFrame):
    def __init__(self, session: Session, actions: Actions) -> None:
        super().__init__()
        self._session = session
        self.search = SearchField(placeholderText="Search images", clearButtonEnabled=True)
        self.search.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        magnifier = QAction(self.search)
        set_icon(magnifier, "search")
        self.search.addAction(magnifier, QLineEdit.ActionPosition.LeadingPosition)
        self.filter = Chooser()
        self.ordering = Ordering(session, self)
        self.rows = ImageRows(session)
        self.none_shown = label("No image matches.", "muted")
        self.none_shown.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.progress_text = label(role="muted")
        self._progress = QProgressBar(textVisible=False)
        self.setLayout(
            column(
                bar(self.search),
                row(
                    self.filter,
                    tool(actions["teaching_order"]),
                    tool(actions["next_unfinished"]),
                    spacing=2,
                    margins=(8, 8, 8, 6),
                ),
                self.none_shown,
                self.rows,
                column(self.progress_text, self._progress, spacing=6, margins=(12, 8, 12, 10)),
                spacing=0,
            )
        )
        self.setMinimumWidth(180)

        menu = actions.fill(QMenu(self), ["finished"], ["relink", "remove_image"])
        self.rows.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.rows.customContextMenuRequested.connect(lambda at: menu.popup(self.rows.viewport().mapToGlobal(at)))
        self.rows.picked.connect(lambda picked: session.go_to(session.catalogue.shown[picked]))
        self.search.textChanged.connect(self._narrow)
        self.filter.activated.connect(self._narrow)
        session.opened.connect(self._reset)
        session.changed.connect(self._list_filters)
        session.list_changed.connect(self._refresh)
        session.image_changed.connect(self._refresh)
        actions.bind(
            previous=lambda: session.step(-1),
            next=lambda: session.step(1),
            next_unfinished=session.go_to_unfinished,
            teaching_order=lambda: self.ordering.switch(actions["teaching_order"].isChecked()),
            search=self.search.setFocus,
        )

    def _reset(self) -> None:
        self.filter.clear()
        self.search.clear()

    def _narrow(self) -> None:
        self._session.narrow(self.search.text(), self.filter.currentData() or next(iter(FILTERS)))

    def _list_filters(self, change: Change) -> None:
        if not change.touches("classes"):
            return
        chosen = self._session.catalogue.filter
        self.filter.clear()
        for name in FILTERS:
            self.filter.addItem(name, name)
        for one in self._session.classes.values():
            self.filter.addItem(swatch(one.colour), one.name, one.id)
        self.filter.setCurrentIndex(max(0, self.filter.findData(chosen)))
        if self.filter.currentData() != chosen:
            self._narrow()

    def _refresh(self) -> None:
        catalogue, current = self._session.catalogue, self._session.image_id
        self.rows.set_count(len(catalogue.shown))
        self.rows.highlight([catalogue.rows[current]] if current in catalogue.rows else [])
        self.none_shown.setVisible(bool(catalogue.entries) and not catalogue.shown)
        self.progress_text.setText(f"{catalogue.finished_count:,} of {len(catalogue.entries):,} finished")
        self._progress.setRange(0, max(1, len(catalogue.entries)))
        self._progress.setValue(catalogue.finished_count)


def _paint_thumbnail(painter: QPainter, place: QRectF, thumbnail: QImage | None, broken: bool) -> None:
    rounded = QPainterPath()
    rounded.addRoundedRect(place, 4, 4)
    if thumbnail is None:
        painter.fillPath(rounded, QColor(theme().hover))
        icon = pixmap("warning", theme().error) if broken else pixmap("image", theme().faint)
        painter.drawPixmap(round(place.center().x() - 9), round(place.center().y() - 9), icon)
        return
    scale = max(place.width() / thumbnail.width(), place.height() / thumbnail.height())
    corner = place.center() - QRectF(thumbnail.rect()).center() * scale
    brush = QBrush(thumbnail)
    brush.setTransform(QTransform(scale, 0, 0, scale, corner.x(), corner.y()))
    painter.fillPath(rounded, brush)
