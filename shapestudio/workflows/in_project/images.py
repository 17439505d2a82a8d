"""A project's image, analysed once however often it is looked at."""

from typing import TYPE_CHECKING

from shapestudio.io.images import read_image
from shapestudio.lazy import lazy
from shapestudio.project import Project

if TYPE_CHECKING:
    from shapestudio.features.analysed import AnalysedImage
    from shapestudio.features.contours import Contours


class OpenImage:
    """Making one costs nothing: the file is read on first use."""

    def __init__(self, project: Project, image_id: int) -> None:
        self.project, self.id = project, image_id

    @lazy
    def analysed(self) -> "AnalysedImage":
        from shapestudio.features.analysed import AnalysedImage

        return AnalysedImage(read_image(self.project.source(self.id)))

    def contours(self) -> "Contours":
        """With their PAS, which would otherwise be derived while they are painted."""
        contours = self.analysed.contours()
        contours.kas(2)
        return contours
