"""What can be done to many cards at once."""

from collections.abc import Sequence
from dataclasses import replace

from shapestudio.gui.state.session import Session
from shapestudio.project.checks import Checks
from shapestudio.project.corrections import relabel_each
from shapestudio.render.words import counted
from shapestudio.workflows.in_project.reviewing import Entry


class Corrections:
    def __init__(self, session: Session) -> None:
        self._session = session

    def check(self, entries: Sequence[Entry], checked: bool) -> None:
        ids = [one.mark.id for one in entries if not one.mark.proposed]
        self._session.edit_many(len(entries), lambda project: Checks(project.store).mark(ids, checked))

    def delete(self, entries: Sequence[Entry]) -> None:
        """A missing object is rejected."""
        self._mention_guarded(entries)
        self._session.edit_many(len(entries), lambda project: project.delete([one.mark for one in entries]))

    def relabel(self, entries: Sequence[Entry], label: str) -> None:
        """A missing object is added in that class."""
        self._name([(one, label) for one in entries])

    def follow_suggestions(self, entries: Sequence[Entry]) -> None:
        """Each gets the class that it looks like, and the missing ones are added."""
        self._name([(one, one.suggestion or one.mark.annotation.label) for one in entries if has_suggestion(one)])

    def _name(self, pairs: Sequence[tuple[Entry, str]]) -> None:
        self._mention_guarded([one for one, _ in pairs])
        if labels := {one.mark.id: label for one, label in pairs if not one.mark.proposed}:
            self._session.edit_many(len(labels), lambda project: relabel_each(project, labels))
        if found := {one.mark: replace(one.mark.annotation, label=label) for one, label in pairs if one.mark.proposed}:
            self._session.edit(lambda project: project.proposals.accept(list(found), list(found.values())))

    def outline(self, entries: Sequence[Entry]) -> None:
        self._mention_guarded(entries)
        marks = [one.mark for one in entries if not (one.mark.proposed or one.mark.annotation.crowd)]
        if wanted := [mark for mark in marks if not mark.is_protected(self._session.classes)]:
            self._session.outlines_wanted.emit(wanted)

    def _mention_guarded(self, entries: Sequence[Entry]) -> None:
        if count := sum(not one.mark.proposed and one.mark.is_protected(self._session.classes) for one in entries):
            self._session.remarked.emit(f"Left alone: {counted(count, 'hidden or locked object')}")


def has_suggestion(entry: Entry) -> bool:
    return entry.mark.proposed or bool(entry.suggestion)
