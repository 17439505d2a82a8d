import os
import subprocess
import sys

from shapestudio.compiled import kernel
from shapestudio.gui.shell.status import Status
from shapestudio.gui.state.session import Session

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
