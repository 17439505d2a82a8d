"""The list of sketches, the options of the pen and of the search, and what was found."""

from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QFrame, QMenu

from shapestudio.gui.controls.actions import Actions
from shapestudio.gui.controls.rows import Lines, ListLine
from shapestudio.gui.controls.widgets import button, column, label, menu_button, section, tool
from shapestudio.gui.pages.search_options import NamedSlider, PoseOptions, Threshold, hidden_score
from shapestudio.gui.pages.sketch.live_search import LiveSearch
from shapestudio.gui.pages.sketch.results import Results
from shapestudio.gui.pages.sketch.sketch_list import SketchList
from shapestudio.gui.state.session import Session


class SketchInspector(QFrame):
    def __init__(self, session: Session, actions: Actions, sketches: SketchList) -> None:
        super().__init__()
        self._session, self._sketches = session, sketches
        self.sketches, self.detections = Lines(most_visible=4), Lines(most_visible=4)
        self._none = label("None yet. Draw, or open a drawing.", "muted", wrap=True)
        self.smoothing = NamedSlider("Pen smoothing", 0, 10, 3)
        self.pose, self.threshold = PoseOptions(session.preferences), Threshold()
        self.summary = label(role="muted", wrap=True)
        self.accept = button("Accept as Box", actions["accept_found"], icon="check")
        self.keep = button("Use as Model", actions["keep_sketch"], "primary", "detect")
        self.rigid = button("Rigid Part…", lambda: parts.popup(self.rigid.mapToGlobal(QPoint())), icon="measure")
        parts = actions.fill(QMenu(self), ["part_from_file", "part_from_sketch"])
        self.rigid.setToolTip("For a part that does not bend: its exact pose, and how far it is from the drawing")
        menu = actions.fill(QMenu(self), ["rename_sketch", "export_sketch"], ["clear_sketch", "delete_sketch"])
        more = menu_button("more", "More for this sketch", menu)
        tools = tool(actions["new_sketch"], role="small"), tool(actions["open_drawing"], role="small"), more
        self.setLayout(
            column(
                section("Sketches", self.sketches, self._none, self.smoothing, tools=tools),
                section("Search", self.pose, self.threshold),
                section("On this image", self.detections, self.summary, column(self.accept, margins=(0, 4, 0, 0))),
                None,
                column(self.rigid, self.keep, margins=(12, 12, 12, 12)),
                spacing=0,
            )
        )
        self.sketches.picked.connect(lambda row: sketches.pick(list(sketches.all)[row]))

    def show_sketches(self) -> None:
        classes, sketches = self._session.classes, list(self._sketches.all.values())
        self.sketches.show_lines(
            [ListLine(classes[one.class_id].colour, one.name, classes[one.class_id].name) for one in sketches]
        )
        self.sketches.highlight(row for row, one in enumerate(sketches) if one is self._sketches.current)
        self._none.setVisible(not sketches)

    def show_results(self, results: Results, search: LiveSearch, colour: str) -> None:
        self.detections.show_lines(
            [
                ListLine(colour, "Has a box" if boxed else "New", f"{one.score:.2f}", hollow=not boxed)
                for one, boxed in zip(results.found, results.boxed, strict=True)
            ]
        )
        self.detections.highlight(row for row, one in enumerate(results.found) if one is results.chosen)
        if search.is_working:
            self.summary.setText("Searching…")
        elif search.found is None:
            self.summary.setText(search.problem or "Results follow each stroke.")
        elif weaker := search.found[len(results.found) :]:
            self.summary.setText(hidden_score(weaker[0]))
        else:
            self.summary.setText("Nothing else was found." if results.found else "Nothing was found.")
