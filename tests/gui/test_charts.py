import numpy as np
from PySide6.QtCore import QPoint
from PySide6.QtGui import QColor, QPainter
from PySide6.QtSvg import QSvgGenerator

from shapestudio.gui.look.theme import theme
from shapestudio.gui.scenes.plots import Chart


def test_a_chart_is_painted_and_exported_as_vectors(qtbot, tmp_path):
    chart = Chart("Shares")
    qtbot.addWidget(chart)
    chart.resize(300, 200)
    chart.show_bars(np.array([40.0, 10.0]))
    chart.show()
    picture = chart.graph.grab().toImage()
    places = chart.graph.axes.place([(1, 25), (2, 25)]) * picture.devicePixelRatio()
    assert [picture.pixelColor(x, y) == QColor(theme().accent) for x, y in places.astype(int).tolist()] == [True, False]
    file = QSvgGenerator()
    file.setFileName(str(tmp_path / "a.svg"))
    with QPainter(file) as painter:
        chart.graph.render(painter, QPoint())
    assert ">40<" in (tmp_path / "a.svg").read_text() and "<image" not in (tmp_path / "a.svg").read_text()
