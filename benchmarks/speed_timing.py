"""How speed.py times a call, a command and a task in the window."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parent.parent
CPU_VARIABLE = "SHAPESTUDIO_BENCHMARK_CPU"
"""If it is set, the processor's time is counted, which other programs disturb less."""

# A child's peak memory starts at its parent's, so a small process starts the command and reports on it.
_MEASURE = """
import resource, subprocess, sys, time
began = time.perf_counter()
status = subprocess.run(sys.argv[1:]).returncode
used = resource.getrusage(resource.RUSAGE_CHILDREN)
peak = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print("\\n", time.perf_counter() - began, used.ru_utime + used.ru_stime, peak / 1e6)
sys.exit(status)
"""


class Run(NamedTuple):
    seconds: float
    megabytes: float
    """At its peak."""
    printed: str


class Task(NamedTuple):
    seconds: float
    stall: float
    """The longest time for which the window took no input, in seconds."""


def counts_cpu() -> bool:
    return CPU_VARIABLE in os.environ


def clock(cpu_clock: Callable[[], float] = time.process_time) -> float:
    return cpu_clock() if counts_cpu() else time.perf_counter()


def timed(work: Callable[[], object], repeats: int = 1) -> float:
    """Seconds, the best of the repeats."""
    times = []
    for _ in range(repeats):
        began = clock()
        work()
        times.append(clock() - began)
    return min(times)


def python(*words: object, interpreter: str = sys.executable, cache: Path | None = None) -> Run:
    """In a new process. With a new folder as `cache`, it has to compile."""
    environment = {"QT_QPA_PLATFORM": "offscreen", **os.environ} | ({"NUMBA_CACHE_DIR": str(cache)} if cache else {})
    whole = [sys.executable, "-S", "-c", _MEASURE, interpreter, *map(str, words)]
    result = subprocess.run(whole, env=environment, cwd=ROOT, capture_output=True, text=True)
    if result.returncode:
        sys.exit(f"{' '.join(map(str, words))} ended with status {result.returncode}:\n{result.stdout}{result.stderr}")
    printed, _, last = result.stdout.rstrip().rpartition("\n")
    waited, computed, megabytes = map(float, last.split())
    return Run(computed if counts_cpu() else waited, megabytes, printed.strip())


def command(*words: object, repeats: int = 1, cache: Path | None = None) -> Run:
    return min(python("-m", "shapestudio", *words, cache=cache) for _ in range(repeats))


def in_the_window(script: str, project: Path, cache: Path | None = None) -> tuple[dict[str, Task], Run]:
    """The tasks of one of the scripts of speed_window.py, by name."""
    run = python("-m", "benchmarks.speed_window", script, project, cache=cache)
    return {name: Task(*times) for name, *times in map(json.loads, run.printed.splitlines())}, run


def figure(number: float) -> str:
    """To two or three digits, which is all that repeats."""
    return f"{number:,.{0 if number >= 100 else 1 if number >= 2 else 2}f}"
