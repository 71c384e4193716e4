"""The commands that show a workspace."""

from pathlib import Path

import click

from scenemime.cli.terminal import ProgressLine
from scenemime.workspace import Workspace


@click.command()
@click.argument("workspace", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--policy", help="Also show how this policy, a folder or `pretrained`, follows the takes.")
def report(workspace: Path, policy: str | None) -> None:
    """Write the report of a workspace that `run` did not make."""
    from scenemime.report.page import write_report

    with ProgressLine() as progress:
        write_report(Workspace(workspace), {}, policy, progress)
    click.echo(f"report: {Workspace(workspace).report}")


COMMANDS = (report,)
