"""The group of commands. Each imports its workflow when it runs, so that `--help` is instant."""

import io
import sys
from pathlib import Path
from typing import Any

import click

from shapestudio import __version__
from shapestudio.cli.console import noting_compilation
from shapestudio.cli.convert import convert
from shapestudio.cli.demo import demo
from shapestudio.cli.detecting import detect
from shapestudio.cli.evaluating import cross_validate, evaluate, experiments
from shapestudio.cli.export import export
from shapestudio.cli.measure import measure
from shapestudio.cli.models import info, learn, sketch
from shapestudio.cli.networks import networks
from shapestudio.cli.reviewing import count, review
from shapestudio.cli.tidy import tidy
from shapestudio.cli.tracing import trace
from shapestudio.errors import InputError


class _Commands(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Without a command, or with a path in its place, the window opens."""
        opens = not args or (args[0] not in self.commands and (Path(args[0]).exists() or bool(Path(args[0]).suffix)))
        return super().parse_args(ctx, ["window", *args] if opens else args)

    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            # Redirected output on Windows has a code page, which few class names fit.
            sys.stdout.reconfigure(errors="backslashreplace")
        try:
            with noting_compilation():
                return super().invoke(ctx)
        except InputError as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(__version__)
def commands() -> None:
    """Learn a shape from a few boxes or one sketch, and find its outlines in photographs.

    Without a command, or with a project or folder in its place, the window opens.
    """


@commands.command()
@click.argument("path", required=False, type=click.Path(exists=True, path_type=Path))
@click.pass_context
def window(ctx: click.Context, path: Path | None) -> None:
    """Open the window, on a project or a folder if one is given."""
    ctx.exit(ctx.obj(path))


for command in (
    demo,
    learn,
    sketch,
    detect,
    trace,
    measure,
    evaluate,
    cross_validate,
    experiments,
    review,
    count,
    convert,
    tidy,
    export,
    info,
    networks,
):
    commands.add_command(command)
