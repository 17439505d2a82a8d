"""Time the Learn and Detect pages: a frame of each animation and slider, and how soon Cancel takes effect.

    python benchmarks/playback.py [--size 1366x768]

The real window runs on Qt's offscreen platform, unless QT_QPA_PLATFORM says otherwise. A frame's time ends when it
has been painted. Cancelling is timed until the job's thread is free to take the next one.
"""

import argparse
import gc
import os
import tempfile
import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QApplication, QSlider

from shapestudio.features.chains import Chains
from shapestudio.features.edgels import Edgels
from shapestudio.geometry import strokes
from shapestudio.gui.shell.main_window import MainWindow
from shapestudio.matching.rpm import SURROUNDINGS, match_shape
from shapestudio.project import create_project
from shapestudio.workflows.synthetic import draw_scene, write_scenes

POINTS, EDGELS, SCENES, FRAMES, CANCELS = 200, 5000, 10, 120, 6
FRAME_TARGET, CANCEL_TARGET = 1000 / 60, 200


def wait_until(condition: Callable[[], object]) -> None:
    while QApplication.processEvents() or not condition():
        time.sleep(0.001)


def settle(window: MainWindow) -> None:
    wait_until(lambda: not window.session.jobs.running)
    pause(0.1)


def pause(seconds: float) -> None:
    end = time.perf_counter() + seconds
    wait_until(lambda: time.perf_counter() > end)


def report(name: str, milliseconds: list[float], target: float) -> None:
    figures = " | ".join(f"{one:.1f}" for one in np.percentile(milliseconds, (50, 95, 100)))
    print(f"| {name} | {figures} | {target:.1f} |", flush=True)


def time_frames(name: str, show: Callable[[float], object], positions: Iterable[float]) -> None:
    times = []
    for position in positions:
        start = time.perf_counter()
        show(position)
        QApplication.processEvents()
        times.append(1000 * (time.perf_counter() - start))
    report(name, times, FRAME_TARGET)


def time_slider(name: str, slider: QSlider) -> None:
    values = np.unique(np.linspace(slider.minimum(), slider.maximum(), FRAMES).astype(int))
    time_frames(name, slider.setValue, np.resize(values, FRAMES).tolist())


def time_cancelling(window: MainWindow, name: str, kind: str, start: Callable[[], object], seconds: float) -> None:
    """At moments spread over the time that the job takes."""
    jobs, times = window.session.jobs, []
    for moment in (np.arange(CANCELS) + 0.5) / CANCELS * seconds:
        start()
        pause(moment)
        if kind in jobs.running:
            clicked = time.perf_counter()
            jobs.cancel(kind)
            jobs.start(kind, lambda _: time.perf_counter(), lambda free, t=clicked: times.append(1000 * (free - t)))
        settle(window)
    report(f"Cancelling {name} ({len(times)} times)", times, CANCEL_TARGET)


def crowded_annealing(window: MainWindow) -> None:
    """Play the best candidate's start again, with its surroundings filled with curves up to `EDGELS` edgels."""
    page, rng = window.page, np.random.default_rng(0)
    match, contours = page.chosen.match, page.inspection.searches[0].contours
    placement, pixel = match.placement, match.placement.size / 55
    low, high = (
        match.shape.points.min(axis=0) - 2 * SURROUNDINGS / 3,
        match.shape.points.max(axis=0) + 2 * SURROUNDINGS / 3,
    )
    turns = rng.uniform(0, 2 * np.pi, (EDGELS, 1)) + rng.normal(0, 0.1, (EDGELS, 25)).cumsum(axis=1)
    steps = np.dstack([np.cos(turns), np.sin(turns)])
    clutter = rng.uniform(low, high, (EDGELS, 1, 2)) + steps.cumsum(axis=1) * pixel / placement.size
    inside = ((clutter > low) & (clutter < high)).all(axis=(1, 2))
    points = np.vstack([match.points, placement.to_image(clutter[inside].reshape(-1, 2))])[:EDGELS]
    tangents = np.vstack([match.tangents, strokes.unit(steps[inside].reshape(-1, 2)) @ placement.rotation])[:EDGELS]
    edgels = Edgels(points, tangents, np.full(EDGELS, 0.7))
    crowded = match_shape(match.shape, placement, points, tangents, edgels.strengths, pixel=pixel)
    contours = replace(
        contours, chains=Chains(edgels, np.array([0, EDGELS])), frame=replace(contours.frame, pixel=pixel)
    )
    page.stages.player.show_match(crowded, contours)
    settle(window)


def timed(window: MainWindow, start: Callable[[], object]) -> float:
    began = time.perf_counter()
    start()
    wait_until(lambda: not window.session.jobs.running)
    return time.perf_counter() - began


def run(window: MainWindow) -> None:
    learn = window.show_page("learn")
    learn.form.editors["points"].setValue(POINTS)
    timed(window, learn.run)
    print("| Milliseconds | Median | 95th percentile | Worst | Target |\n|---|---|---|---|---|")
    for stage, pick in (("modes", lambda view: view.sliders[0]), ("refinement", lambda view: view.slider)):
        learn.show_stage(stage)
        settle(window)
        time_slider(f"Slider: {stage}", pick(learn.views[stage]))

    detect = window.show_page("detect")
    settle(window)
    time_slider("Slider: least score", detect.inspector.threshold.slider)
    detect.show_tab("maps")
    settle(window)
    time_slider("Slider: size of the proposals", detect.stages.size)
    detect.show_tab("annealing")
    settle(window)
    crowded_annealing(window)
    player = detect.stages.player
    sizes = f"{len(player.film.match.points)} points, {len(player.film.match.edgels):,} edgels"
    for name in (f"Annealing, {sizes}", "The same, three constraints side by side"):
        player.go_to(0)
        settle(window)
        time_frames(name, player.show_position, np.linspace(0, len(player.film) - 1, FRAMES).tolist())
        player.side_by_side.toggle()
    detect.show_tab("outlines")

    # With unusual settings the project keeps no results, so every search is a whole one.
    detect.inspector.form.editors["constraint"].setCurrentText("hard")
    settle(window)
    search_all = detect.searcher.search_all
    time_cancelling(window, "detection in all images", "detect all", search_all, timed(window, search_all))

    def learn_anew() -> None:
        """Another γ leaves no stage to reuse."""
        learn.form.editors["gamma"].stepUp()
        learn.run()

    window.show_page("learn")
    settle(window)
    time_cancelling(window, "learning", "learn", learn_anew, timed(window, learn_anew))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--size", default="1366x768", help="of the window")
    width, height = map(int, parser.parse_args().size.split("x"))
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    application = QApplication([])
    with tempfile.TemporaryDirectory() as folder:
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, folder)
        scenes = write_scenes(Path(folder), {f"{seed}.png": draw_scene(seed) for seed in range(SCENES)})
        create_project(Path(folder) / "fish.shapestudio", scenes).close()
        window = MainWindow(page="learn")
        gc.freeze()  # As the program does.
        window.resize(width, height)
        window.show()
        window.files.open(Path(folder) / "fish.shapestudio")
        settle(window)
        run(window)
        window.close()
    application.quit()


if __name__ == "__main__":
    main()
