"""The Review page: wires the grid of objects, its filters and the counts to the commands."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QMenu, QSplitter, QStackedWidget

from shapestudio.gui.controls import dialogs
from shapestudio.gui.controls.actions import Actions
from shapestudio.gui.controls.table_view import CountTable
from shapestudio.gui.controls.tabs import tab_group
from shapestudio.gui.controls.widgets import Chooser, EmptyState, Slider, bar, button, column, divider, frame, row, tool
from shapestudio.gui.menus.exporting import export_file
from shapestudio.gui.pages.fixing import Fix, Round, add_missing
from shapestudio.gui.pages.page import Page
from shapestudio.gui.pages.review.corrections import Corrections, has_suggestion
from shapestudio.gui.pages.review.grid import CARD_WIDTHS, ObjectGrid
from shapestudio.gui.pages.review.inspector import MISSING, ReviewInspector
from shapestudio.gui.pages.review.reviewer import Reviewer
from shapestudio.gui.state.session import Session
from shapestudio.project import Change
from shapestudio.render.words import counted
from shapestudio.workflows.in_project.reviewing import ORDERS, Entry, Key
from shapestudio.workflows.table_files import write_tables

_TABS = ("Objects", "Counts")
_TOOLS = {
    "review_check": "Checked",
    "review_accept": "",
    "review_relabel": "",
    "review_outline": "",
    "review_delete": "",
    "review_fix": "",
}


class ReviewPage(Page):
    inspector: ReviewInspector

    def __init__(self, session: Session, actions: Actions) -> None:
        # The reviewer must hear of a change before the page does.
        self.reviewer = Reviewer(session, session)
        super().__init__(session, actions)
        self._corrections = Corrections(session)
        self._wants_sorting = True
        self._fixed: Key | None = None
        """The card that the user has left the page to fix."""
        self.inspector, self.grid = ReviewInspector(session, actions, self.reviewer), ObjectGrid(session)
        self.by_class, self.by_image = CountTable(has_total=True), CountTable()
        self._counts = QSplitter(Qt.Orientation.Vertical, handleWidth=1, childrenCollapsible=False)
        self._annotate = button("Annotate", actions["page_annotate"], icon="annotate")
        self._search = button("Look for Them", actions["find_missing"], "primary", "search")
        self.empty, self._stack = EmptyState("review", self._annotate, self._search), QStackedWidget()
        for table in (self.by_class, self.by_image):
            self._counts.addWidget(table)
        for widget in (self.empty, self.grid, self._counts):
            self._stack.addWidget(widget)
        self.tabs, self.orders = tab_group(_TABS, self), Chooser()
        self._size = Slider(*CARD_WIDTHS[::2], CARD_WIDTHS[1])
        self.orders.addItems(list(ORDERS))
        self.orders.setFixedWidth(104)
        self.orders.setToolTip("The order of the cards")
        self._size.setFixedWidth(64)
        self._size.setToolTip("The size of the cards")
        tools = row(*(tool(actions[name], text) for name, text in _TOOLS.items()), spacing=2)
        arranging = row(self._size, self.orders, tool(actions["review_sort"]), spacing=6)
        self._grid_tools = frame(row(None, tools, divider(), tool(actions["hide"]), arranging, spacing=2))
        self._export = frame(row(None, tool(actions["review_counts"], "Export Counts")))
        top = bar(*self.tabs.buttons(), self._grid_tools, self._export)
        self.view = frame(column(top, self._stack, spacing=0))
        self.view.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.view.setFocusProxy(self.grid)
        self._connect()

    def set_active(self, active: bool) -> None:
        if active and not self.active and self._fixed is None:
            self.grid.clearSelection()
            self._wants_sorting = True
        if active:
            self.actions.allow(hide=True)
        super().set_active(active)
        if active and self._fixed:
            self.grid.select_key(self._fixed)
            self._fixed = None

    def refresh(self, change: Change | None = None) -> None:
        self.reviewer.catch_up()
        if change is None:
            self._show()

    def _connect(self) -> None:
        actions, grid, corrections = self.actions, self.grid, self._corrections
        actions.bind(
            review_check=self._toggle_checked,
            review_accept=lambda: corrections.follow_suggestions(grid.selected),
            review_relabel=self._ask_label,
            review_outline=lambda: corrections.outline(grid.selected),
            review_delete=lambda: corrections.delete(self._take_selected()),
            review_fix=lambda: self._fix(grid.selected_rows[0]),
            review_all=grid.selectAll,
            review_sort=self._sort_again,
            find_missing=self.reviewer.search,
            review_counts=self._export_counts,
        )
        QShortcut(QKeySequence("Esc"), grid, grid.clearSelection)
        for digit in range(1, 10):
            QShortcut(QKeySequence(f"Ctrl+{digit}"), grid, partial(self._relabel_as, digit - 1))
        actions["hide"].toggled.connect(grid.hide_marks)
        grid.hide_marks(actions["hide"].isChecked())
        grid.selectionModel().selectionChanged.connect(self._offer_commands)
        grid.doubleClicked.connect(lambda index: self._fix(index.row()))
        grid.fix_wanted.connect(self._fix)
        grid.customContextMenuRequested.connect(partial(self._show_menu, actions.fill(QMenu(grid), list(_TOOLS))))
        self._size.valueChanged.connect(grid.set_least_width)
        self.tabs.idClicked.connect(self._show)
        self.orders.activated.connect(self._choose)
        self.inspector.changed.connect(self._choose)
        self.reviewer.listed.connect(self._show_if_active)
        self.reviewer.searched.connect(self._show_missing)
        self.session.opened.connect(self._choose)
        self.session.pictures_changed.connect(self._refresh_if_active)
        self.session.jobs.changed.connect(self._offer_search)

    def _choose(self) -> None:
        self.grid.clearSelection()
        self._wants_sorting = True
        self._show_if_active()
        if self.active:
            self.grid.setFocus()

    def _show_missing(self) -> None:
        """Unless the user is at work on other cards."""
        if not (self.active and self.grid.selected_rows) and self._fixed is None:
            self.inspector.choose(MISSING, None)

    def _sort_again(self) -> None:
        if not (self.reviewer.is_judged or self.reviewer.is_judging):
            self.reviewer.judge()
        self._choose()

    def _show_if_active(self) -> None:
        if self.active:
            self._show()

    def _show(self) -> None:
        listing, is_counting = self.reviewer.listing, bool(self.tabs.checkedId())
        entries = self.inspector.show_listing(listing)
        # Cards never move under the hand of a user who has begun to work on them.
        if self._wants_sorting and not self.grid.selected_rows:
            self.grid.show_sorted(entries, ORDERS[self.orders.currentText()])
        else:
            self.grid.show_entries(entries)
        self._wants_sorting &= self.reviewer.is_judging
        if listing and is_counting:
            for view, table in zip((self.by_class, self.by_image), listing.counts, strict=True):
                view.show_table(table.columns, table.rows)
        had_focus, has_objects = self.view.hasFocus(), bool(listing and listing.stock.marks)
        shown = self._counts if is_counting and has_objects else self.grid if entries else self.empty
        self._stack.setCurrentWidget(shown)
        if had_focus:
            shown.setFocus()
        self._grid_tools.setVisible(not is_counting)
        self._export.setVisible(is_counting)
        self.actions.allow(review_counts=has_objects, review_sort=has_objects)
        self._advise(has_objects)
        self._offer_commands()
        self._offer_search()

    def _advise(self, has_objects: bool) -> None:
        reviewer = self.reviewer
        is_unsearched = has_objects and self.inspector.filter == MISSING and not reviewer.has_searched
        self._annotate.setVisible(reviewer.listing is not None and not has_objects)
        self._search.setVisible(is_unsearched)
        if reviewer.listing is None or (has_objects and reviewer.is_judging and not is_unsearched):
            self.empty.say("Looking at the objects…", "You can go on working in the other pages.")
        elif not has_objects:
            self.empty.say("Nothing to review yet", "The objects that you mark come here, the most doubtful first.")
        elif is_unsearched:
            self.empty.say("Missing objects", "Models are learned from your boxes, and search the finished images.")
        elif not reviewer.has_judged:
            self.empty.say("The review was cancelled", "Sort Again (F5) goes on with it.")
        else:
            self.empty.say("No such objects", "Choose another line or another class on the right.")

    def _offer_commands(self) -> None:
        is_shown = self._stack.currentWidget() is self.grid
        selected = self.grid.selected if is_shown else []
        objects = [one for one in selected if not one.mark.proposed]
        self.actions["review_check"].setChecked(bool(objects) and all(one.is_checked for one in objects))
        self.actions.allow(
            **dict.fromkeys(("review_relabel", "review_delete", "review_fix"), selected),
            review_check=objects,
            review_outline=any(not one.mark.annotation.crowd for one in objects),
            review_accept=any(map(has_suggestion, selected)),
            review_all=is_shown,
        )
        hints = ["Click, drag or Shift+click to select", "Double-click fixes an object"] * is_shown
        if selected:
            hints = [f"{len(selected):,} selected", "C marks as checked", "Y takes the suggestion", "Enter fixes"]
        self.set_hint("  ·  ".join(hints))

    def _offer_search(self) -> None:
        listing, is_idle = self.reviewer.listing, not self.reviewer.is_searching
        is_possible = bool(
            is_idle
            and self.reviewer.has_judged
            and listing
            and listing.stock.marks
            and self.session.catalogue.finished_count
        )
        if self.active and is_possible != self.actions["find_missing"].isEnabled():
            self.actions.allow(find_missing=is_possible)

    def _show_menu(self, menu: QMenu, position: QPoint) -> None:
        menu.popup(self.grid.viewport().mapToGlobal(position))

    def _take_selected(self) -> list[Entry]:
        """The selection moves on at once, so that the next key acts on the next card."""
        selected = self.grid.selected
        self.grid.select_next()
        return selected

    def _toggle_checked(self) -> None:
        checked = self.actions["review_check"].isChecked()
        self._corrections.check(self._take_selected(), checked)

    def _ask_label(self) -> None:
        selected, names = self.grid.selected, [one.name for one in self.session.classes.values()]
        prompt = f"Choose a class for {counted(len(selected), 'object')}, or type a new name"
        first = selected[0].suggestion or selected[0].mark.annotation.label
        if label := dialogs.ask_name(self.view, "Change Class", prompt, first, names):
            self._corrections.relabel(selected, label)

    def _relabel_as(self, place: int) -> None:
        for chosen in list(self.session.classes.values())[place : place + 1]:
            self._corrections.relabel(self.grid.selected, chosen.name)

    def _fix(self, start: int) -> None:
        entries = self.grid.entries
        self.fix_wanted.emit(Round(len(entries), start, partial(self._fix_of, entries)))

    def _fix_of(self, entries: Sequence[Entry], place: int) -> Fix | None:
        entry, corrections = entries[place], self._corrections
        mark, self._fixed = entry.mark, entry.key
        if mark.image_id not in self.session.catalogue.entries:
            return None
        reasons = [f"{one.reason.capitalize()}: {one.explanation}" for one in entry.doubts] or [mark.annotation.label]
        where = mark.image_id, mark.annotation.box
        if mark.proposed:
            add = partial(add_missing, self.session, mark.image_id, mark.annotation)
            return Fix(*where, None, reasons[0], f"Add “{mark.annotation.label}”", add)
        check = partial(corrections.check, [entry], True)
        return Fix(*where, mark.id, reasons[0], "Checked, Next", check)

    def _export_counts(self) -> None:
        if listing := self.reviewer.listing:
            tables = [listing.counts.images]
            export_file(self.view, self.session, "counts", ".csv", lambda target, _: write_tables(tables, target))
