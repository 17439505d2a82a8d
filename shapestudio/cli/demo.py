"""The command that shows the product at work without any data."""

from pathlib import Path

import click

from shapestudio.cli.console import progress_bars, warn
from shapestudio.cli.options import PATH
from shapestudio.errors import NoDisplay


@click.command()
@click.option("--headless", is_flag=True, help="Write PNG pictures, and open no window.")
@click.option("-o", "--output", type=PATH, default="shapestudio-demo", help="The folder for the scenes and results.")
@click.pass_context
def demo(ctx: click.Context, headless: bool, output: Path) -> None:
    """Learn, detect, click and measure on built-in pictures."""
    from shapestudio.workflows.demo.run import run_demo

    warn("The scenes are synthetic. The cat, the cup and the gravel are photographs that come with scikit-image.")
    with progress_bars() as progress:
        result = run_demo(output, progress)
    click.echo(result.summary)
    if not headless:
        try:
            ctx.exit(ctx.obj(None, result.stops))
        except NoDisplay as problem:
            warn(str(problem))
    click.echo(f"Pictures of the shapes and the results: {result.write_pictures()}")
