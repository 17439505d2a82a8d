"""The methods side by side, stage by stage."""

from dataclasses import dataclass

from PySide6.QtGui import QHideEvent, QShowEvent

from shapestudio.gui.controls.widgets import column
from shapestudio.gui.pages.learn.stage_view import StageView
from shapestudio.gui.scenes.gallery import CardTable
from shapestudio.progress import Progress, StageRecord, Step
from shapestudio.project import StoredModel
from shapestudio.render.graphics import CardRow
from shapestudio.render.history import LearningHistory
from shapestudio.render.stage_sheets import COMPARED
from shapestudio.workflows.comparing import Known, drawn_stages, learn_missing, rows_of, with_every_method
from shapestudio.workflows.stage_exports import project_entrants

_JOB = "compare"


@dataclass(frozen=True)
class _Rows(StageRecord):
    rows: list[tuple[StoredModel | None, CardRow]]


class CompareView(StageView):
    def build(self) -> None:
        self.table = CardTable(len(COMPARED))
        self._models: list[StoredModel | None] = []
        self._asked: object = None
        self._known: dict[object, Known] = {}
        """Only for the present boxes."""
        self.setLayout(column(self.table, margins=(12, 6, 4, 12)))
        self.table.picked.connect(self._pick)

    def show_history(self, history: LearningHistory, source: object) -> None:
        """Any of the models may have changed."""
        self.history = history
        self.draw()

    def draw(self) -> None:
        project, history, of_class = self.session.project, self.history, self.session.current_class
        if of_class is None:
            return
        models = self.session.class_models()
        asked = project, of_class, models, [project.is_stale(one) for one in models]
        if asked == self._asked:
            self._select()
            return
        self._asked, current = asked, self.session.current_model()

        def compare(progress: Progress) -> _Rows:
            boxes = project.path, of_class.id, project.training_digest(of_class.id)
            known = self._known.get(boxes, {})
            self._known = {boxes: known}
            stored = project_entrants(project, of_class.id)
            entrants, owners = list(stored.values()), {id(one): key for key, one in stored.items()}
            at_hand = stored.get(current) if current else None
            if history.shape_records and at_hand and at_hand.settings and at_hand.settings == history.settings:
                known.setdefault(at_hand.settings, drawn_stages(history.shape_records))

            def rows() -> _Rows:
                everyone = with_every_method(entrants, known)
                return _Rows([(owners.get(id(one)), row) for one in everyone for row in rows_of(one, known)])

            progress(Step("Comparing", 0, 0, rows()))
            for _ in learn_missing(
                entrants, project.data_set(for_learning=True).images, of_class.name, known, progress
            ):
                progress(Step("Comparing", 0, 0, rows()))
            return rows()

        self.session.jobs.start(
            _JOB, compare, self._show, title="Comparing", stepped=lambda step: self._show(step.record)
        )

    def hideEvent(self, event: QHideEvent) -> None:
        self._asked = None
        self.session.jobs.cancel(_JOB)

    def showEvent(self, event: QShowEvent) -> None:
        if event.spontaneous():
            self.draw()

    def _show(self, record: StageRecord | None) -> None:
        if isinstance(record, _Rows):
            self._models = [stored for stored, _ in record.rows]
            self.table.show_rows([row for _, row in record.rows])
            self._select()

    def _select(self) -> None:
        current = self.session.current_model()
        self.table.mark([row for row, one in enumerate(self._models) if one and current and one.id == current.id])

    def _pick(self, card: int) -> None:
        if stored := self._models[card // len(COMPARED)]:
            self.session.pick_model(stored.id)
