"""The command that tells of the networks, and gets the large ones."""

from pathlib import Path

import click

from shapestudio.cli.console import progress_bars, warn
from shapestudio.cli.options import PATH


@click.group(invoke_without_command=True)
@click.pass_context
def networks(ctx: click.Context) -> None:
    """Say which networks are here, or get the large ones, which outline and judge objects."""
    if ctx.invoked_subcommand is not None:
        return
    from shapestudio.workflows.networks import DOWNLOAD_MEGABYTES, large_networks, networks_folder

    states = large_networks()
    click.echo(f"small  {'ready':<8} part of the program")
    for name, state in states.items():
        click.echo(f"large  {state:<8} {name}")
    click.echo(f"The large ones are kept in {networks_folder()}")
    if set(states.values()) != {"ready"}:
        click.echo(f"Get them with `shapestudio networks download` ({DOWNLOAD_MEGABYTES} MB).")


@networks.command()
@click.option("--from", "source", type=PATH, metavar="DIR", help="Copy them from this folder, without the internet.")
def download(source: Path | None) -> None:
    """Get the large networks from the Hugging Face hub, and check them."""
    from shapestudio.workflows.networks import download_networks

    with progress_bars() as progress:
        folder = download_networks(source, progress)
    warn(f"The large networks are ready in {folder}. Learning and outlining now use them.")
