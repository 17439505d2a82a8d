"""What is remembered between runs, outside any project."""

import json
from pathlib import Path

from PySide6.QtCore import QSettings

_MOST_RECENT = 10
_MOST_PLACES = 200


class Preferences(QSettings):
    def __init__(self) -> None:
        super().__init__(QSettings.Format.IniFormat, QSettings.Scope.UserScope, "shapestudio", "window")

    def recent(self) -> list[Path]:
        """Project files, the latest first."""
        return [Path(path) for path in list(self._places())[:_MOST_RECENT]]

    def place(self, project: Path) -> tuple[int, int]:
        """The ids of the image and the class that were last current in this project, or zeros."""
        image_id, class_id = self._places().get(str(project), (0, 0))
        return image_id, class_id

    def remember(self, project: Path, image_id: int | None, class_id: int | None) -> None:
        others = [item for item in self._places().items() if item[0] != str(project)]
        self.setValue(
            "places", json.dumps(dict([(str(project), [image_id or 0, class_id or 0]), *others][:_MOST_PLACES]))
        )

    def _places(self) -> dict[str, list[int]]:
        try:
            return dict(json.loads(str(self.value("places", "{}"))))
        except ValueError:  # A damaged file of preferences must not keep the window from opening.
            return {}
