"""The project's images as the window lists them: in order, counted, searched and filtered."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence

from shapestudio.project import ImageEntry, Project, Tally
from shapestudio.project.photographs import Photograph

_NOTHING = Tally()

FILTERS: dict[str, Callable[["Catalogue", ImageEntry], object]] = {
    "All images": lambda catalogue, entry: True,
    "Unfinished": lambda catalogue, entry: not entry.finished,
    "Finished": lambda catalogue, entry: entry.finished,
    "With boxes": lambda catalogue, entry: catalogue.tally(entry.id).boxes,
    "Without boxes": lambda catalogue, entry: not catalogue.tally(entry.id).boxes,
    "With proposals": lambda catalogue, entry: catalogue.proposal_count(entry.id),
    "Missing or unreadable": lambda catalogue, entry: entry.id in catalogue.problems,
    "Changed after marking": lambda catalogue, entry: entry.id in catalogue.changed,
}


class Catalogue:
    """A copy in memory, so that painting and stepping through the list never wait for the file."""

    def __init__(self, project: Project | None = None) -> None:
        self.entries: dict[int, ImageEntry] = {}
        self.problems: dict[int, str] = {}
        """Why an image cannot be shown."""
        self.missing: set[int] = set()
        """Those of `problems` that have no file."""
        self.changed: dict[int, Photograph] = {}
        """The images whose marks were made on another picture."""
        self.shown: list[int] = []
        """The ids that pass the search and the filter."""
        self.rows: dict[int, int] = {}
        """The inverse of `shown`."""
        self.box_counts: Counter[int] = Counter()
        """By class id."""
        self.learnable_counts: Counter[int] = Counter()
        """Without crowds, and boxes that are difficult or left out."""
        self.finished_count = 0
        self.search = ""
        self.filter: str | int = "All images"
        """A key of FILTERS, or the id of a class that an image must have."""
        self.order: Sequence[int] = ()
        """The ids that come first. The other images follow in the order in which they were added."""
        self.threshold = 0.0
        """Proposals that score less are not shown."""
        self._tallies: dict[int, Tally] = {}
        if project:
            self.reload(project)

    def tally(self, image_id: int) -> Tally:
        return self._tallies.get(image_id, _NOTHING)

    def proposal_count(self, image_id: int) -> int:
        """Of those that are shown."""
        return sum(score >= self.threshold for score in self.tally(image_id).scores)

    def with_proposals(self) -> set[int]:
        return {image_id for image_id, tally in self._tallies.items() if tally.proposals}

    def reload(self, project: Project) -> None:
        self.entries = {entry.id: entry for entry in project.images()}
        self.finished_count = sum(entry.finished for entry in self.entries.values())
        self._tallies = project.tallies()
        self.box_counts, self.learnable_counts = Counter(), Counter()
        for tally in self._tallies.values():
            self.box_counts.update(tally.boxes)
            self.learnable_counts.update(tally.learnable)

    def update(self, project: Project, image_ids: Collection[int]) -> None:
        entries = {image_id: entry for image_id in image_ids if (entry := project.entry(image_id))}
        if any(image_id not in entries or image_id not in self.entries for image_id in image_ids):
            self.reload(project)
            return
        tallies = project.tallies(image_ids)
        for image_id, entry in entries.items():
            self.finished_count += entry.finished - self.entries[image_id].finished
            self.entries[image_id] = entry
            self.box_counts.subtract(self.tally(image_id).boxes)
            self.learnable_counts.subtract(self.tally(image_id).learnable)
            self._tallies[image_id] = tallies.get(image_id, _NOTHING)
            self.box_counts.update(self.tally(image_id).boxes)
            self.learnable_counts.update(self.tally(image_id).learnable)

    @property
    def is_narrowed(self) -> bool:
        return bool(self.search) or self.filter != "All images"

    def sift(self, keep: int | None) -> None:
        """Work out what is shown. The image `keep` stays, so that the one being edited does not vanish."""
        shown = list(self.entries)
        if self.order:
            shown = list(dict.fromkeys([*filter(self.entries.__contains__, self.order), *shown]))
        if self.is_narrowed:
            words = self.search.casefold().split()
            shown = [image_id for image_id in shown if image_id == keep or self._passes(self.entries[image_id], words)]
        if shown != self.shown:
            self.shown, self.rows = shown, {image_id: row for row, image_id in enumerate(shown)}

    def neighbour(self, image_id: int | None, offset: int) -> int | None:
        row = self.rows.get(image_id or 0, -1) + offset
        return self.shown[row] if 0 <= row < len(self.shown) else None

    def unfinished_after(self, image_id: int | None) -> Iterator[int]:
        """Once round the list, ending with the image itself."""
        start = self.rows.get(image_id or 0, -1) + 1
        for other in self.shown[start:] + self.shown[:start]:
            if not self.entries[other].finished and other not in self.problems:
                yield other

    def _passes(self, entry: ImageEntry, words: list[str]) -> bool:
        if not all(word in entry.name.casefold() for word in words):
            return False
        if isinstance(self.filter, int):
            return self.filter in self.tally(entry.id).boxes
        return bool(FILTERS[self.filter](self, entry))
