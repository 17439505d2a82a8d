import os
import subprocess
import sys
from importlib import import_module

import numpy as np

import shapestudio
from shapestudio import Box, kernel_process
from shapestudio.compiled import kernel
from shapestudio.features import chains
from shapestudio.gui.shell.status import Status
from shapestudio.gui.state.session import Session
from shapestudio.landmarks.sliding import slide
from shapestudio.matching import kernels
from shapestudio.workflows.synthetic import draw_scene

COMMAND = """
from shapestudio.cli.commands import commands
from shapestudio.compiled import kernel

@kernel
def double(x):
    return 2 * x

@commands.command()
def count():
    print(double(2), double(0.5))

commands(["count"])
"""


def test_a_command_says_once_that_it_compiles_and_then_never_again(tmp_path):
    (tmp_path / "program.py").write_text(COMMAND)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    command = [sys.executable, tmp_path / "program.py"]
    first, second = (subprocess.run(command, env=environment, capture_output=True, text=True) for _ in range(2))
    assert first.stdout == second.stdout == "4 1.0\n"
    assert first.stderr.count("Compiling") == 1
    assert second.stderr == ""


def test_help_loads_nothing_heavy():
    code = "import sys, shapestudio.__main__; print({'numpy', 'numba', 'distributed', 'rich'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_the_status_bar_says_so_while_a_job_compiles(qtbot):
    session = Session(None)
    status = Status(session)
    qtbot.addWidget(status)
    # A function without a file has no cache.
    double, results = kernel(eval("lambda x: 2 * x")), []
    try:
        assert status.compiling.isHidden()
        session.jobs.start("test", lambda _: double(2), results.append)
        qtbot.waitUntil(lambda: not status.compiling.isHidden(), timeout=30_000)
        qtbot.waitUntil(lambda: results == [4] and status.compiling.isHidden(), timeout=30_000)
        session.jobs.start("test", lambda _: double(3), results.append)
        qtbot.waitUntil(lambda: results == [4, 6])
        assert status.compiling.isHidden()
    finally:
        session.jobs.shut_down()


def test_numba_is_not_imported_before_a_kernel_runs():
    code = "import sys, shapestudio.workflows.api; print('numba' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


def test_the_second_process_compiles_the_annealing_as_a_search_calls_it():
    ring = np.column_stack([np.cos(turns := np.linspace(0, 6.2, 60)), np.sin(turns)])
    shapestudio.sketch([ring * 50]).trace(draw_scene(0).rgb, [Box(20, 20, 120, 120)])
    assert kernels.anneal.dispatcher.signatures == [kernel_process.signature()]
    assert getattr(import_module(kernel_process.MODULE), kernel_process.NAME) is kernels.anneal


def test_the_annealing_is_left_to_one_second_process_and_awaited(monkeypatch):
    started, aside = [], kernel_process.KernelProcess()
    popen = subprocess.Popen

    def start(command, **options):
        started.append(command)
        return popen([sys.executable, "-c", "import time; time.sleep(0.3)"], **options)

    monkeypatch.setattr(subprocess, "Popen", start)
    monkeypatch.setattr(kernel_process, "usable_cores", lambda: 2)
    aside.start_beside(slide.dispatcher)
    assert not started
    for _ in range(2):
        aside.start_beside(chains._follow.dispatcher)
    assert [command[-1] for command in started] == ["shapestudio.kernel_process"]
    assert aside.is_compiling(kernels.anneal) and not aside.is_compiling(kernels.correspond)
    aside.wait()
    assert not aside.is_compiling(kernels.anneal)
