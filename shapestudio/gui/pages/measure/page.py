"""The Measure page: a view of the objects above their table, with one chosen object in all of them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QButtonGroup, QSizePolicy, QSplitter, QStackedWidget, QToolButton, QWidget

from shapestudio.gui.controls.actions import Actions
from shapestudio.gui.controls.guide import turn_to
from shapestudio.gui.controls.widgets import Chooser, bar, column, frame, tool, with_role
from shapestudio.gui.menus.exporting import export_file
from shapestudio.gui.pages.fixing import Fix, Round, add_missing
from shapestudio.gui.pages.measure.counts_view import CountsView
from shapestudio.gui.pages.measure.histogram_view import HistogramView
from shapestudio.gui.pages.measure.inspector import MeasureInspector
from shapestudio.gui.pages.measure.means_view import MeansView
from shapestudio.gui.pages.measure.measurer import Measurer
from shapestudio.gui.pages.measure.parts_view import PartsView
from shapestudio.gui.pages.measure.picture_view import PictureView, drawn
from shapestudio.gui.pages.measure.space_view import SpaceView
from shapestudio.gui.pages.measure.table_panel import TablePanel
from shapestudio.gui.pages.measure.view import MeasureView
from shapestudio.gui.pages.page import Page
from shapestudio.gui.state.session import Session
from shapestudio.measuring.groups import groups_by, one_group
from shapestudio.measuring.measurements import Measurements
from shapestudio.measuring.request import BOXES, DETECTIONS, PROPOSALS
from shapestudio.measuring.table import Column
from shapestudio.progress import Progress
from shapestudio.project import Change, StoredModel
from shapestudio.render.morphometrics import with_own_colours
from shapestudio.workflows.in_project.measuring import Measured, search_everywhere
from shapestudio.workflows.in_project.models import one_of_each_class
from shapestudio.workflows.measuring import write_table

_HEIGHTS = (460, 220)
_RULER_HINT = "Click two marks of the ruler, as far apart as you can  ·  The wheel zooms  ·  Esc cancels"
_NOTHING = {
    BOXES: "This class has no boxes yet. Draw some on the Annotate page, or import a TPS file.",
    PROPOSALS: "This class has neither boxes nor proposals yet. Draw some on the Annotate page.",
    DETECTIONS: "No detections are kept for this class. Learn or sketch a model, and then choose Detect in All Images.",
}


class MeasurePage(Page):
    inspector: MeasureInspector

    def __init__(self, session: Session, actions: Actions) -> None:
        super().__init__(session, actions)
        self.measurer = Measurer(session, self)
        self.measured: Measured | None = None
        self.row: int | None = None
        """That of the chosen object, which is on the current image."""
        self.groups = one_group(0)
        self._colouring: str | None = None
        """The header of the column that the user has chosen."""
        self.photograph, self.histogram = PictureView(session, actions), HistogramView(session, actions)
        self.space, self.means = SpaceView(session, actions), MeansView(session, actions)
        self.counts, self.parts = CountsView(session, actions), PartsView(session, actions)
        self.views: list[MeasureView] = [
            self.photograph,
            self.parts,
            self.histogram,
            self.space,
            self.means,
            self.counts,
        ]
        self.current: MeasureView = self.photograph
        self.panel, self.table = self.photograph.panel, TablePanel(session, actions)
        self.inspector = MeasureInspector(session, actions)
        self.tabs, self.colours = {one: self._tab(one) for one in self.views}, Chooser()
        self._stack = QStackedWidget()
        self.view = self._laid_out()
        self._bind()
        self._show_measured()

    def refresh(self, change: Change | None = None) -> None:
        session, inspector = self.session, self.inspector
        inspector.list_classes()
        inspector.scale.refresh()
        # A class that came from a drawing has only its detections.
        if change is None and not inspector.has_chosen_source:
            is_drawn = not session.box_count and session.current_model() is not None
            inspector.source.setCurrentIndex(inspector.source.findData(DETECTIONS if is_drawn else BOXES))
        models = self._models()
        inspector.search_all.setVisible(bool(models))
        self.actions.allow(measure_detections=models)
        self.measurer.aim(replace(inspector.request(), tolerance=self.parts.tolerance), models)
        rows = self._rows_here()
        self._choose(self.row if self.row in rows else next(iter(rows), None))

    def set_active(self, active: bool) -> None:
        self.actions["ruler"].setChecked(False)
        super().set_active(active)

    def picture(self) -> QWidget:
        return super().picture() if self.current in (self.photograph, self.parts) else self.current

    def show_view(self, view: MeasureView) -> None:
        self.current = view
        self.panel = self.parts.panel if view is self.parts else self.photograph.panel
        self.tabs[view].setChecked(True)
        if view is not self.photograph:
            self.actions["ruler"].setChecked(False)
        if self.measured:
            view.groups = self.groups
            view.show_table(self.measured.table)
        turn_to(self._stack, view)
        for one in self.views:
            if one.inspector:
                one.inspector.setVisible(one is view)
        self.set_hint(_RULER_HINT if self.actions["ruler"].isChecked() else view.hint)
        self._choose(self.row)

    def find_parts(self) -> None:
        """Search all images with the current model, which is that of a rigid part."""
        self.inspector.source.setCurrentIndex(self.inspector.source.findData(DETECTIONS))
        self.inspector.has_chosen_source = True
        self.refresh()
        self._search()

    def pick(self, row: int) -> None:
        assert self.measured
        self.row = row
        self.session.go_to(self.measured.marks[row].image_id)
        self._choose(row if row in self._rows_here() else None)

    def _tab(self, view: MeasureView) -> QToolButton:
        tab = with_role(QToolButton(), "step")
        tab.setText(view.title)
        tab.setCheckable(True)
        tab.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        tab.clicked.connect(lambda: self.show_view(view))
        return tab

    def _laid_out(self) -> QWidget:
        group = QButtonGroup(self)
        for view, tab in self.tabs.items():
            group.addButton(tab)
            self._stack.addWidget(view)
            if view.inspector:
                self.inspector.of_views.addWidget(view.inspector)
        self.colours.setFixedWidth(200)
        top = bar(*self.tabs.values(), None, self.colours, tool(self.actions["export_view"]))
        splitter = QSplitter(Qt.Orientation.Vertical, handleWidth=3, childrenCollapsible=False)
        for part in (self._stack, self.table):
            part.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
            splitter.addWidget(part)
        top.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        splitter.setSizes(_HEIGHTS)
        whole = frame(column(top, splitter, spacing=0))
        whole.setFocusProxy(self.table.grid)
        return whole

    def _bind(self) -> None:
        self.measurer.changed.connect(self._on_measured)
        self.measurer.outdated.connect(self._refresh_if_active)
        self.inspector.changed.connect(self._refresh_if_active)
        self.colours.activated.connect(lambda: self._colour_by(self.colours.currentData()))
        self.table.grid.picked.connect(self.pick)
        self.inspector.dimensions.added.connect(self.table.grid.await_column)
        self.parts.tolerance_changed.connect(self._refresh_if_active)
        self.parts.panel.described.connect(self.photograph.panel.described)
        for view in self.views:
            view.picked.connect(self.pick)
        for opener in (self.table.grid, self.photograph, self.inspector.close_up):
            opener.opened.connect(self._open_chosen)
        self.table.attribute_set.connect(self._colour_by)
        self.histogram.bar_picked.connect(self._pick_bar)
        self.counts.image_picked.connect(self._pick_image)
        ruler = self.actions["ruler"]
        ruler.toggled.connect(self._hold_ruler)
        self.photograph.ruler.cancelled.connect(ruler.toggle)
        self.photograph.ruler.measured.connect(self._on_ruler)
        self.actions.bind(
            export_measurements=partial(self._export, "measurements", lambda table: table.columns),
            export_counts=partial(self._export, "counts", lambda table: table.counts),
            measure_detections=self._search,
        )

    def _models(self) -> tuple[StoredModel, ...]:
        """Those whose detections are measured."""
        request, current = self.inspector.request(), self.session.current_model()
        if request.objects != DETECTIONS:
            return ()
        return one_of_each_class(self.session.project, current) if request.together else tuple(filter(None, [current]))

    def _rows_here(self) -> range:
        return self.measured.rows_on(self.session.image_id or 0) if self.measured else range(0)

    def _on_measured(self) -> None:
        before, self.measured = self.measured, self.measurer.result
        chosen = before.marks[self.row] if before and self.row is not None else None
        marks = self.measured.marks if self.measured else ()
        same = (row for row in self._rows_here() if chosen and marks[row].annotation.box == chosen.annotation.box)
        self.row = next(same, next(iter(self._rows_here()), None))
        self._show_measured()
        if self.measured:
            self._refresh_if_active()

    def _show_measured(self) -> None:
        inspector, table = self.inspector, self.measured.table if self.measured else None
        has_rows = table is not None and len(table) > 0
        self._list_colourings(table)
        self.table.advice.setText("Measuring…" if table is None else _NOTHING[inspector.source.currentData()])
        self.table.show_measured(self.measured, self.groups)
        notes = [*table.notes, *table.skipped[:1]] if table is not None else []
        inspector.notes.setText("\n\n".join(notes))
        inspector.notes.setVisible(bool(notes))
        inspector.outline_all.setVisible(self.measured is not None and self.measured.has_bare_boxes)
        inspector.propose.setVisible(self.measured is not None and self.measured.awaits_landmarks(self.session.label))
        had_parts = not self.tabs[self.parts].isHidden()
        for view, tab in self.tabs.items():
            tab.setVisible(view is self.photograph or (table is not None and has_rows and view.applies(table)))
        if not had_parts and not self.tabs[self.parts].isHidden():
            self.current = self.parts
        self.show_view(self.photograph if self.tabs[self.current].isHidden() else self.current)

    def _list_colourings(self, table: Measurements | None) -> None:
        columns = table.colourings if table is not None else []
        self.colours.clear()
        self.colours.addItem("One colour", "")
        for one in columns:
            self.colours.addItem(f"Colour: {one.title}", one.header)
        self.colours.setVisible(bool(columns))
        place = self.colours.findData(self._colouring)
        is_grouped = table is not None and bool(columns) and any(one is columns[0] for one in table.groupings)
        self.colours.setCurrentIndex(place if place >= 0 else int(is_grouped))
        place = self.colours.currentIndex()
        self.groups = groups_by(columns[place - 1]) if place else one_group(0 if table is None else len(table))
        if self.colours.currentData() == "class":
            own = {one.name: one.colour for one in self.session.classes.values()}
            self.groups = with_own_colours(self.groups, own)

    def _colour_by(self, header: str) -> None:
        self._colouring = header
        self._show_measured()

    def _choose(self, row: int | None) -> None:
        self.row, inspector, grid = row, self.inspector, self.table.grid
        table = self.measured.table if self.measured else None
        if row is None or row != grid.current:
            grid.select([] if row is None else [row])
        self.photograph.show_image(self._rows_here(), inspector.scale.scale)
        self.parts.show_image(self._rows_here(), self.measured.marks if self.measured else ())
        self.current.show_row(row)
        for other in (inspector.basis, inspector.scale, inspector.dimensions):
            other.setVisible(self.current is not self.parts)
        inspector.chosen.setVisible(self.current not in (self.photograph, self.parts))
        shown = drawn(self.session, table, row, chosen=True) if table is not None and row is not None else None
        inspector.close_up.show_object(shown)
        inspector.name.setText("None on this image" if table is None or row is None else table.name_of(row))
        if self.session.is_open:
            class_id = self.measured.marks[row].class_id if self.measured and row is not None else self.session.class_id
            own = self.session.classes.get(class_id or 0)
            measured = table.forms.landmarks.get(own.name) if own and table is not None else None
            inspector.dimensions.refresh(class_id or 0, measured.names if measured else own.keypoints if own else ())

    def _pick_bar(self, header: str, rows: np.ndarray) -> None:
        self.table.select_by(header, rows)
        self.pick(int(self.table.grid.selected[0]))

    def _pick_image(self, index: int) -> None:
        assert self.measured
        self.session.go_to(self.measured.image_ids[index])

    def _open_chosen(self) -> None:
        """On the Annotate page, from where the user can go on through the rows as they are sorted."""
        if self.current is self.parts:
            self.parts.go_to_worst()
        elif self.measured and self.row is not None:
            order = self.table.grid.cells.order
            start = int(np.flatnonzero(order == self.row)[0])
            self.fix_wanted.emit(Round(len(order), start, partial(self._fix, self.measured, order)))

    def _fix(self, measured: Measured, order: np.ndarray, place: int) -> Fix | None:
        mark = measured.marks[row := int(order[place])]
        if mark.image_id not in self.session.catalogue.entries:
            return None
        where, name = (mark.image_id, mark.annotation.box), measured.table.name_of(row)
        if not mark.proposed:
            return Fix(*where, mark.id, name)
        return Fix(
            *where, None, name, "Make It a Box", partial(add_missing, self.session, mark.image_id, mark.annotation)
        )

    def _hold_ruler(self, held: bool) -> None:
        self.photograph.hold_ruler(held)
        if held:
            self.show_view(self.photograph)
            self.photograph.setFocus()
        else:
            self.set_hint(self.current.hint)

    def _on_ruler(self, ends: tuple[float, ...]) -> None:
        self.inspector.scale.ask_length(ends)
        self.actions["ruler"].setChecked(False)

    def _search(self) -> None:
        work = partial(search_everywhere, self.session.project, self._models())
        self.session.jobs.start(
            "measure-search", work, partial(self.session.warn_of_skipped, "Detecting"), title="Detecting"
        )

    def _export(self, what: str, columns: Callable[[Measurements], Sequence[Column]]) -> None:
        work = self.measurer.work()

        def write(target: Path, progress: Progress) -> None:
            write_table(columns(work(progress).table), target)

        export_file(self.view, self.session, what, ".csv", write)
