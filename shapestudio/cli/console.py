"""Progress and warnings, on standard error."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager

import click

from shapestudio.compiled import watching_compilation
from shapestudio.progress import Progress, Step


def warn(line: str) -> None:
    click.echo(line, err=True)


def note(line: str) -> None:
    warn(f"Note: {line}")


def finish(skipped: Sequence[str], notes: Sequence[str] = ()) -> None:
    """Name what was left out of a result that has been written, and exit non-zero if anything was skipped."""
    for line in notes:
        note(line)
    for line in skipped:
        warn(f"Skipped {line}")
    if skipped:
        raise click.exceptions.Exit(1)


def noting_compilation() -> AbstractContextManager[None]:
    """Say once, if it comes to that, why the command takes longer than it will next time."""
    lines = ["Compiling for this computer, which takes some seconds. Later runs start sooner."]
    # Unlike `warn`, this goes through the stream that keeps lines above the progress bars.
    return watching_compilation(lambda _: lines and print(lines.pop(), file=sys.stderr))


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """One bar for each stage on a terminal. A log gets a line when a stage first starts."""
    if not sys.stderr.isatty():
        seen: set[str] = set()

        def log(step: Step) -> None:
            if step.stage not in seen and step.total >= 20:
                seen.add(step.stage)
                warn(f"{step.stage} ({step.total})")

        yield log
        return

    from rich import progress as bars
    from rich.console import Console

    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeRemainingColumn(elapsed_when_finished=True),
    )
    with bars.Progress(*columns, console=Console(stderr=True)) as display:
        tasks: dict[str, bars.TaskID] = {}

        def show(step: Step) -> None:
            if step.stage not in tasks:
                tasks[step.stage] = display.add_task(step.stage, total=step.total)
            display.update(tasks[step.stage], completed=step.done, total=step.total)

        yield show
