"""The one window: images on the left, the page's view in the middle, its inspector on the right."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, cast

from PySide6.QtCore import QByteArray, QSize, Qt
from PySide6.QtGui import QActionGroup, QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication, QIcon
from PySide6.QtWidgets import QFrame, QMainWindow, QScrollArea, QSizePolicy, QSplitter, QStackedWidget, QWidget

from shapestudio.gui.canvas.canvas import ZOOM_STEP, Canvas
from shapestudio.gui.controls import dialogs
from shapestudio.gui.controls.actions import COMMANDS, MENUS, Actions
from shapestudio.gui.controls.widgets import ElidedLabel, bar, column, divider, frame, icon_label, row, tool
from shapestudio.gui.look.icons import pixmap, refresh_icons
from shapestudio.gui.look.theme import THEMES, apply_theme
from shapestudio.gui.menus.file_menu import FileMenu
from shapestudio.gui.menus.model_menu import MODEL_SUFFIX, ModelMenu
from shapestudio.gui.menus.networks_menu import NetworksMenu
from shapestudio.gui.pages import PAGES, load_page
from shapestudio.gui.pages.fixing import Round
from shapestudio.gui.pages.page import Page
from shapestudio.gui.pages.part_maker import PartMaker
from shapestudio.gui.shell.banner import Banner
from shapestudio.gui.shell.banner_stack import BannerStack
from shapestudio.gui.shell.fix_bar import FixBar
from shapestudio.gui.shell.image_list import ImageList
from shapestudio.gui.shell.status import Status
from shapestudio.gui.shell.tour import run_demo_and_tour
from shapestudio.gui.shell.welcome import Welcome
from shapestudio.gui.state.session import Notice, Session
from shapestudio.render.words import counted
from shapestudio.settings import DetectSettings

if TYPE_CHECKING:
    from shapestudio.gui.pages.annotate.page import AnnotatePage
    from shapestudio.gui.pages.detect.page import DetectPage
    from shapestudio.gui.pages.learn.page import LearnPage
    from shapestudio.gui.pages.measure.page import MeasurePage
    from shapestudio.gui.pages.sketch.page import SketchPage

_FIRST_SIZE = (1366, 800)
_PANEL_WIDTHS = (248, 828, 288)


class MainWindow(QMainWindow):
    def __init__(self, *, page: str = "annotate") -> None:
        super().__init__()
        self.session = session = Session(self)
        self._theme = str(session.preferences.value("theme", "system"))
        apply_theme(self._theme)
        self.commands = Actions(self)
        self.files = FileMenu(self, session, self.commands)
        self.model_menu = ModelMenu(self, session, self.commands, lambda: self.page.picture())
        NetworksMenu(self, session, self.commands)
        self.pages: dict[str, Page] = {}
        self._page_name = page
        self.image_list = ImageList(session, self.commands)
        self.banner, self.save_banner, self.image_banner = Banner(), Banner(closable=False), Banner(closable=False)
        self.status = Status(session)
        self.welcome = Welcome(self.commands, self.files.recent(), self.files.open, partial(run_demo_and_tour, self))
        self._project_name = ElidedLabel("strong")
        self.fix_bar = FixBar(session, self.commands, self.show_page)
        self._views, self._inspectors = QStackedWidget(), QStackedWidget()
        self._header, self.splitter, self._body = self._make_header(), self._make_splitter(), QStackedWidget()
        self._body.addWidget(self.welcome)
        self._body.addWidget(self.splitter)
        self._header.hide()
        self.parts = column(self._header, self._body, spacing=0)
        self.setCentralWidget(middle := frame(self.parts))
        banners = self.save_banner, self.banner, self.image_banner
        self._banners = BannerStack(middle, self._views, self._shown_picture, banners)
        self.setStatusBar(self.status)
        for title, groups in MENUS.items():
            self.commands.fill(self.menuBar().addMenu(title), *([one.name for one in group] for group in groups))
        self.setWindowTitle("Shape Studio")
        self.setWindowIcon(QIcon(pixmap("app", "", 128)))
        self.setAcceptDrops(True)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self._add_page(PAGES[0])
        self._bind()
        self._restore_layout()

    @property
    def page(self) -> Page:
        return self.pages[self._page_name]

    def show_page(self, name: str) -> Page:
        if name not in self.pages:
            self._add_page(name)
        self.fix_bar.end()
        if name != self._page_name:
            self.banner.dismiss_if_read()
        self._page_name = name
        self.status.position.clear()
        self._views.setCurrentWidget(self.page.view)
        self._inspectors.setCurrentIndex(self._views.currentIndex())
        self.commands[f"page_{name}"].setChecked(True)
        self.commands.allow(**dict.fromkeys(("zoom_in", "zoom_out", "fit", "actual_size", "hide"), self.page.panel))
        self._enable()
        for other, page in self.pages.items():
            page.set_active(other == name)
        self._show_hint()
        self._banners.place()
        self.page.view.setFocus()
        return self.page

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self.files.may_leave():
            event.ignore()
            return
        self.session.unsaved.clear()
        self.session.preferences.setValue("geometry", self.saveGeometry())
        self.session.preferences.setValue("panels", self.splitter.saveState())
        # A job may take a moment to notice that it is cancelled, which should not look like a frozen window.
        self.hide()
        self.session.shut_down()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if not self.session.is_busy and _dropped_paths(event):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        # Always a copy: after a move, the file manager would delete the original.
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        paths = _dropped_paths(event)
        if self.session.is_open and [path.suffix.lower() for path in paths] == [".svg"]:
            self.show_page("sketch")  # It can only be a drawing.
        if self.session.is_open and {path.suffix.lower() for path in paths} == {MODEL_SUFFIX}:
            for path in paths:
                self.model_menu.import_model(path)
        elif self.session.is_open and [path.suffix.lower() for path in paths] == [".dxf"]:
            self.part_maker.from_file(paths[0])
        elif not (self.session.is_open and self.page.take_drop(paths)):
            self.files.drop(paths)

    def _shown_picture(self) -> QWidget:
        """The page that the window was asked to begin with is made only once a project has opened."""
        return self.pages.get(self._page_name, self.pages[PAGES[0]]).picture()

    def _add_page(self, name: str) -> None:
        """Later pages are made when first shown, so that their libraries do not delay the window."""
        page = self.pages[name] = load_page(name)(self.session, self.commands)
        self._views.addWidget(page.view)
        scroller = QScrollArea(widgetResizable=True)
        scroller.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroller.setWidget(page.inspector)
        self._inspectors.addWidget(scroller)
        page.hinted.connect(self._show_hint)
        page.search_wanted.connect(self._search_with)
        page.fix_wanted.connect(partial(self._fix, name))
        if page.panel:
            page.panel.described.connect(self.status.position.setText)

    def _search_with(self, settings: DetectSettings) -> None:
        cast("DetectPage", self.show_page("detect")).search_with(settings)

    def _fix(self, origin: str, mistakes: Round) -> None:
        """The user borrows the Annotate page, and stays under the tab of the page that the mistakes are on."""
        self.show_page("annotate")
        self.commands[f"page_{origin}"].setChecked(True)
        self.fix_bar.begin(origin, mistakes, self._canvas())

    def _make_header(self) -> QFrame:
        commands = self.commands
        tabs = [tool(commands[f"page_{name}"], COMMANDS[f"page_{name}"].text, "tab") for name in PAGES]
        name = row(icon_label("app", side=24), self._project_name, None, spacing=8, margins=(4, 0, 0, 0))
        history = (tool(commands["undo"]), tool(commands["redo"]))
        exchange = (tool(commands["import_file"], "Import"), tool(commands["export"], "Export"))
        sides = frame(name), frame(row(None, *history, divider(), *exchange, spacing=2))
        for side in sides:
            # Equal sides keep the tabs in the middle.
            side.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        return bar(sides[0], frame(row(*tabs, spacing=4)), sides[1])

    def _make_splitter(self) -> QSplitter:
        splitter = QSplitter(handleWidth=1, childrenCollapsible=False)
        for panel in (self.image_list, frame(column(self.fix_bar, self._views, spacing=0)), self._inspectors):
            splitter.addWidget(panel)
        self._inspectors.setMinimumWidth(260)
        splitter.setStretchFactor(1, 1)
        splitter.setSizes(_PANEL_WIDTHS)
        return splitter

    def _bind(self) -> None:
        session, commands = self.session, self.commands
        self.part_maker = PartMaker(session, self)
        self.part_maker.made.connect(lambda: cast("MeasurePage", self.show_page("measure")).find_parts())
        commands.bind(
            quit=self.close,
            undo=session.undo,
            redo=session.redo,
            learn=lambda: self.show_page("learn").run(),
            learn_all=lambda: cast("LearnPage", self.show_page("learn")).run_on_all(),
            detect=lambda: self.show_page("detect").run(),
            evaluate=lambda: self.show_page("evaluate").run(),
            open_drawing=lambda: self.show_page("sketch").run(),
            part_from_file=lambda: self.part_maker.from_file(),
            part_from_sketch=lambda: self.part_maker.from_sketch(cast("SketchPage", self.page).sketches.strokes),
            part_from_example=lambda: self.part_maker.from_example(cast("AnnotatePage", self.page).marks.selected),
            zoom_in=lambda: self._canvas().zoom(ZOOM_STEP),
            zoom_out=lambda: self._canvas().zoom(1 / ZOOM_STEP),
            fit=lambda: self._canvas().fit(),
            actual_size=lambda: self._canvas().zoom(1 / self._canvas().magnification),
            keys=partial(dialogs.show_keys, self),
            about=partial(dialogs.show_about, self),
        )
        for prefix, names, choose in (("page", PAGES, self.show_page), ("theme", ("system", *THEMES), self._set_theme)):
            group = QActionGroup(self)
            for name in names:
                group.addAction(commands[f"{prefix}_{name}"])
                commands.bind(**{f"{prefix}_{name}": partial(choose, name)})
        commands[f"theme_{self._theme if self._theme in THEMES else 'system'}"].setChecked(True)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._follow_system)
        self.image_list.search.returnPressed.connect(lambda: self.page.view.setFocus())
        session.opened.connect(self._on_opened)
        session.changed.connect(self._show_history)
        session.saving_changed.connect(self._show_saving)
        session.notified.connect(self.banner.show_notice)
        session.questioned.connect(self.image_banner.show_notice)
        session.jobs.changed.connect(self._on_jobs)

    def _restore_layout(self) -> None:
        geometry, panels = (self.session.preferences.value(key) for key in ("geometry", "panels"))
        if not (isinstance(geometry, QByteArray) and self.restoreGeometry(geometry)):
            self.resize(QSize(*_FIRST_SIZE).boundedTo(self.screen().availableSize()))
        if isinstance(panels, QByteArray):
            self.splitter.restoreState(panels)

    def _canvas(self) -> Canvas:
        assert self.page.panel is not None
        return self.page.panel.canvas

    def _on_opened(self) -> None:
        name = self.session.project.path.stem
        self.setWindowTitle(f"{name.replace('[*]', '[*][*]')} – Shape Studio")
        self._project_name.setText(name)
        self.banner.dismiss()
        is_another = self._body.currentWidget() is self.splitter
        self._header.show()
        self._body.setCurrentWidget(self.splitter)
        # The page on which the last project was left would have nothing to show.
        is_bare = not (self.session.box_count or self.session.current_model())
        self.show_page(PAGES[0] if is_another and is_bare else self._page_name)

    def _on_jobs(self) -> None:
        if self._body.isEnabled() == self.session.is_busy:
            self._enable()
            if self._body.isEnabled() and (view := self._views.currentWidget()):
                view.setFocus()

    def _enable(self) -> None:
        idle = not self.session.is_busy
        for part in (self._body, self.banner, self.save_banner, self.image_banner):
            part.setEnabled(idle)
        needs = ("project", self._page_name) if self.session.is_open else ()
        self.commands.set_available("nothing", *(("idle", *needs) if idle else ()))

    def _show_hint(self) -> None:
        self.status.set_hint(self.page.hint)

    def _show_history(self) -> None:
        store, unsaved = self.session.project.store, self.session.unsaved
        for name, step in (("undo", store.next_undo), ("redo", store.next_redo)):
            self.commands[name].setText(COMMANDS[name].text + (f": {step.title}" if step and not unsaved else ""))
        self.commands.allow(undo=unsaved or store.next_undo, redo=not unsaved and store.next_redo)

    def _show_saving(self) -> None:
        self._show_history()
        if not self.session.unsaved:
            self.save_banner.dismiss()
            return
        waiting = counted(len(self.session.unsaved), "edit")
        text = f"{self.session.save_error}. Earlier work is safe; {waiting} will be made once saving works."
        remedies = {"Try Again": self.files.save, "Save As…": self.files.save_as}
        self.save_banner.show_notice(Notice("error", text, remedies=remedies))

    def _set_theme(self, choice: str) -> None:
        self._theme = choice
        self.session.preferences.setValue("theme", choice)
        self._follow_system()

    def _follow_system(self) -> None:
        apply_theme(self._theme)
        refresh_icons(self)
        self.update()


def _dropped_paths(event: QDropEvent) -> list[Path]:
    return [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
