"""The Evaluate page: runs models or cross-validation over the project, and shows the figures and the mistakes."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QStackedWidget

from shapestudio.gui.controls.actions import Actions
from shapestudio.gui.controls.tabs import tab_group
from shapestudio.gui.controls.widgets import Chooser, EmptyState, bar, button, column, frame, label, row, tool
from shapestudio.gui.menus.exporting import export_file
from shapestudio.gui.pages.evaluate.gallery import MistakeGallery
from shapestudio.gui.pages.evaluate.inspector import EvaluateInspector
from shapestudio.gui.pages.evaluate.report_view import ReportView
from shapestudio.gui.pages.page import Page
from shapestudio.gui.state.session import Session
from shapestudio.progress import Progress
from shapestudio.project import Change
from shapestudio.render.words import counted
from shapestudio.workflows.in_project import evaluating
from shapestudio.workflows.in_project.evaluating import Measurement, Mistake, Reading

_JOB, _READING_JOB = "evaluate", "evaluation figures"
_MODELS, _FOLDS = "Models", "Cross-validation"
_TABS = ("Curves", "Misses", "False Alarms")
_EXPORTS = {
    "Figures as CSV": ("figures", ".csv"),
    "Mistakes as CSV": ("mistakes", ".csv"),
    "All Tables as Markdown": ("evaluation", ".md"),
    "Plots as SVG": ("plots", ".svg"),
    "Plots as PNG": ("plots", ".png"),
    "Everything as JSON": ("evaluation", ".json"),
}


class _Taken(NamedTuple):
    measurement: Measurement
    edits: int
    """How many edits the project had seen when the measurement began."""


class EvaluatePage(Page):
    inspector: EvaluateInspector

    def __init__(self, session: Session, actions: Actions) -> None:
        super().__init__(session, actions)
        self.reading: Reading | None = None
        self._taken: dict[tuple[int | None, str], _Taken] = {}
        """By class, which is None for all together, and kind."""
        self._edits = 0
        self._kind, self._running = _MODELS, False
        self._asked: object = None
        self.inspector = EvaluateInspector(session, actions)
        self.report_view, self.gallery = ReportView(), MistakeGallery(session)
        self._annotate = button("Annotate", actions["page_annotate"], icon="annotate")
        self._evaluate = button("Evaluate", actions["evaluate"], "primary", "evaluate")
        self._validate = button("Cross-Validate", actions["cross_validate"], icon="folds")
        self.empty = EmptyState("evaluate", self._annotate, self._evaluate, self._validate)
        self._stack = QStackedWidget()
        for widget in (self.empty, self.report_view, self.gallery):
            self._stack.addWidget(widget)
        self.tabs = tab_group(_TABS, self)
        self.kinds, self.whose = Chooser(), Chooser()
        for box in (self.kinds, self.whose):
            box.setFixedWidth(150)
        self.caveat = label(wrap=True)
        self.stale = frame(row(self.caveat, margins=(14, 6, 14, 6)), "warning")
        choices = row(self.whose, self.kinds, margins=(0, 0, 6, 0))
        top = bar(*self.tabs.buttons(), None, choices, tool(actions["export_report"], "Export Figures"))
        self.view = frame(column(top, self.stale, self._stack, spacing=0))
        self.view.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._connect()

    def run(self) -> None:
        models, settings = self.inspector.chosen, self.inspector.pose.settings()
        if not self._box_count():
            self.session.remarked.emit("There are no boxes to compare with")
        elif not models:
            self.session.remarked.emit("Tick a model to evaluate" if self.inspector.ticks else "There is no model yet")
        else:
            together = bool(self.inspector.competing)
            compare = partial(evaluating.compare, self.session.project, models, settings, together=together)
            self._start(_MODELS, "Evaluating", compare)

    def refresh(self, change: Change | None = None) -> None:
        self.inspector.refresh()
        self.actions.allow(cross_validate=self.session.box_count)
        self.inspector.evaluate.setEnabled(bool(self._box_count() and self.inspector.chosen))
        kinds = [kind for kind in (_MODELS, _FOLDS) if self._key(kind) in self._taken]
        self.kinds.clear()
        self.kinds.addItems(kinds)
        self.kinds.setCurrentText(self._kind)
        self.kinds.setVisible(len(kinds) > 1)
        taken = self._taken.get(self._key(self.kinds.currentText()))
        self.caveat.setText(self._caveat(taken) if taken else "")
        self.stale.setVisible(bool(self.caveat.text()))
        self._read(taken.measurement if taken else None)
        self._show()

    def _key(self, kind: str) -> tuple[int | None, str]:
        return None if kind == _MODELS and self.inspector.competing else self.session.class_id, kind

    def _box_count(self) -> int:
        """Of the classes that would be measured."""
        counts = self.session.catalogue.box_counts
        return sum(counts[one.class_id] for one in self.inspector.competing) or self.session.box_count

    def _caveat(self, taken: _Taken) -> str:
        if taken.edits != self._edits:
            return "The boxes or the images have changed since these figures were measured."
        if (criterion := self.inspector.criterion) not in taken.measurement.evaluations:
            return f"Cross-validate again to count under the {criterion.caption}."
        return ""

    def _read(self, measurement: Measurement | None) -> None:
        criterion, threshold = self.inspector.criterion, self.inspector.threshold.value
        if (measurement, criterion, threshold) == self._asked:
            return
        self._asked = measurement, criterion, threshold
        if measurement is None:
            self.session.jobs.cancel(_READING_JOB)
            self.reading = None
        else:
            self.session.jobs.start(
                _READING_JOB, lambda progress: evaluating.read(measurement, criterion, threshold), self._on_read
            )

    def _connect(self) -> None:
        session, menu = self.session, QMenu(self.view)
        for title, export in _EXPORTS.items():
            menu.addAction(f"{title}…", partial(self._export, *export))
        self.actions["export_report"].setMenu(menu)
        self.actions.bind(cross_validate=self._cross_validate)
        for signal in (
            self.inspector.ticked,
            self.inspector.together.box.toggled,
            self.inspector.threshold.changed,
            self.inspector.criteria.currentIndexChanged,
        ):
            signal.connect(self._refresh_if_active)
        self.tabs.idClicked.connect(self._show)
        self.whose.activated.connect(self._show)
        self.kinds.textActivated.connect(self._choose_kind)
        self.gallery.opened.connect(self._open)
        self.gallery.round_wanted.connect(self.fix_wanted)
        session.opened.connect(self._forget)
        session.changed.connect(self._count_edit)
        session.jobs.changed.connect(self._on_jobs)

    def _cross_validate(self) -> None:
        session, inspector = self.session, self.inspector
        if current := session.current_class:
            plan = current.name, session.current_model(), inspector.folds.currentData(), inspector.criterion
            work = partial(evaluating.cross_validate, session.project, *plan, together=bool(inspector.competing))
            self._start(_FOLDS, "Cross-validating", work)

    def _start(self, kind: str, title: str, measure: Callable[[Progress], Measurement]) -> None:
        key, edits = self._key(kind), self._edits

        def done(measurement: Measurement) -> None:
            self._taken[key] = _Taken(measurement, edits)
            self._choose_kind(kind)
            self.session.warn_of_skipped("Evaluation", measurement.skipped)

        self.session.jobs.start(_JOB, measure, done, title=title)

    def _choose_kind(self, kind: str) -> None:
        self._kind = kind
        self._refresh_if_active()

    def _on_read(self, reading: Reading) -> None:
        if not self.reading or self.reading.measurement is not reading.measurement:
            self.whose.clear()
            self.whose.addItems([str(cells[0]) for cells in reading.report.tables[0].rows])
            if reading.measurement.together:
                self.whose.setCurrentText(self.session.label)
        self.reading = reading
        self.report_view.show_report(reading.report)
        self._show()

    def _show(self) -> None:
        reading, tab, whose = self.reading, self.tabs.checkedId(), self.whose.currentIndex()
        lists = [(), reading.misses[whose], reading.false_alarms[whose]] if reading else [()] * len(_TABS)
        for number, (title, mistakes) in enumerate(zip(_TABS, lists, strict=True)):
            self.tabs.button(number).setText(f" {title}  {len(mistakes):,} " if reading and number else f" {title} ")
            self.tabs.button(number).setEnabled(reading is not None)
        self.whose.setVisible(bool(reading and tab and self.whose.count() > 1))
        self.actions.allow(export_report=reading)
        self.gallery.show_mistakes(lists[tab])
        self._stack.setCurrentWidget(
            self.report_view if reading and not tab else self.gallery if lists[tab] else self.empty
        )
        self._advise()
        if lists[tab]:
            self.set_hint(
                "Click one to see its search  ·  Fix or right-click corrects your boxes  ·  False alarms are dashed"
            )
        else:
            self.set_hint("DR@0.4 is the share of objects found at 0.4 false positives per image" if reading else "")

    def _advise(self) -> None:
        boxes = self._box_count()
        idle = not (self.reading or self._running or _READING_JOB in self.session.jobs.running)
        self._annotate.setVisible(idle and not boxes)
        self._evaluate.setVisible(idle and bool(boxes and self.inspector.chosen))
        self._validate.setVisible(idle and bool(self.session.box_count))
        if self.reading:
            unknown = _TABS[self.tabs.checkedId()] == "False Alarms" and not self.reading.report.plots[0].series
            advice = "They are counted only on finished images." if unknown else "None at this least score."
            self.empty.say(f"No {_TABS[self.tabs.checkedId()].lower()}", advice)
        elif not idle:
            self.empty.say("Measuring…", "You can go on working in the other pages.")
        elif boxes and not (self.inspector.ticks or self.inspector.competing):
            self.empty.say("No model yet", "Learn this class first, or cross-validate, which learns its own models.")
        elif boxes:
            whose = "all classes'" if self.inspector.competing else "this class's"
            advice = f"Detections are compared with {whose} {counted(boxes, 'box')}."
            self.empty.say("Ready to evaluate", f"{advice} False alarms count on the images that are marked finished.")
        else:
            self.empty.say("Nothing to compare with yet", "Draw the true boxes on some images, and mark them finished.")

    def _open(self, mistake: Mistake) -> None:
        assert self.reading is not None
        session, measurement, least = self.session, self.reading.measurement, self.inspector.threshold.value
        image_id = session.project.image_id(mistake.image.path)
        if image_id is None:
            session.remarked.emit("That image is no longer in the project")
            return
        measured = measurement.models[self.whose.currentIndex()] if measurement.models else None
        if measured:
            session.pick_class(measured.class_id)
            session.pick_model(measured.id)
        self.actions["together"].setChecked(measurement.together)
        session.go_to(image_id)
        least = least if mistake.score is None else min(least, mistake.score)
        self.search_wanted.emit(replace(measurement.settings, min_score=least))
        if (shown := session.current_model()) and not (measured and measured.id == shown.id):
            session.remarked.emit("This is not the model that was measured, so its result may differ")

    def _export(self, what: str, suffix: str) -> None:
        if self.reading:
            write = partial(evaluating.export, self.reading.report, only_mistakes=what == "mistakes")
            export_file(self.view, self.session, what, suffix, lambda target, _: write(target))

    def _forget(self) -> None:
        self._taken.clear()
        self.reading = None
        self._refresh_if_active()

    def _count_edit(self, change: Change) -> None:
        if change.touches("objects", "images"):
            self._edits += 1
            self._refresh_if_active()

    def _on_jobs(self) -> None:
        if self._running != (_JOB in self.session.jobs.running):
            self._running = not self._running
            self._advise()
