"""The one key that accepts what is shown, finishes the image and goes on."""

from shapestudio.gui.canvas.canvas import Canvas
from shapestudio.gui.pages.annotate.proposals.proposer import Proposer
from shapestudio.gui.pages.annotate.proposals.sight import Sight
from shapestudio.gui.pages.annotate.workbench import Workbench


class Finisher:
    """Where the user cannot have seen what would be finished, the key shows it and says so instead."""

    def __init__(self, bench: Workbench, canvas: Canvas, proposer: Proposer) -> None:
        self._session, self._marks, self._hide = bench.session, bench.marks, bench.actions["hide"]
        self._canvas, self._proposer = canvas, proposer
        self.sight = Sight(bench.session, bench.marks)
        canvas.add_layer(self.sight)

    def finish(self) -> None:
        session, entry = self._session, self._session.entry
        if entry is None or self._proposer.courtesy.is_pressed:
            return
        if not (entry.finished or entry.id in session.catalogue.problems):
            if objection := self._reveal():
                session.remarked.emit(objection)
                return
            shown = self._marks.proposals
            session.edit(lambda project: project.proposals.finish(entry.id, shown))
        following = next((one for one in session.catalogue.unfinished_after(entry.id) if one != entry.id), None)
        if following is None:
            session.remarked.emit("No other image in the list is unfinished")
        session.go_to(following)

    def _reveal(self) -> str:
        """Bring into view what is not, and say why the image cannot be finished yet, if it cannot."""
        catalogue, image_id, work = self._session.catalogue, self._session.image_id or 0, self._proposer.work_here
        if not self._canvas.is_ready:
            return "The image is still being read"
        if self._hide.isChecked():
            self._hide.setChecked(False)
            return "The boxes were hidden. Look at them, then press Space again"
        if catalogue.proposal_count(image_id) > len(self._marks.proposals):
            return "Some proposals belong to a hidden or locked class. Show it, or finish without them with F"
        if work == "outlines":
            return "The proposals are still being outlined"
        if work and not self._marks.all:
            return "This image has not been searched yet. If nothing is on it, press F"
        if not self.sight.has_shown_all:
            self._canvas.fit()
            return "Part of the image was out of view. Look at it, then press Space again"
        if self.sight.is_fresh:
            return "That has only just appeared. Look at it, then press Space again"
        return ""
