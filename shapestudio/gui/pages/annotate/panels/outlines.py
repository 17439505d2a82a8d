"""The inspector's choices on automatic outlines."""

from shapestudio.gui.controls.widgets import check_box, column, section
from shapestudio.gui.pages.annotate.networks_offer import NetworksOffer
from shapestudio.gui.pages.annotate.panels.panel import Panel
from shapestudio.gui.pages.annotate.workbench import Workbench


class OutlinePanel(Panel):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.follow = check_box("Outline boxes as I draw", checked=bench.outliner.follows_boxes)
        self.networks = NetworksOffer(self.session, self.commands)
        self.setLayout(column(section("Outlines", self.follow, self.networks, tools=(self.networks.reminder,))))
        self.networks.refresh()
        self.networks.download_ended.connect(bench.outliner.forget)
        self.follow.toggled.connect(bench.outliner.set_following)
