"""The commands that bring motion in from other tools' files, and out to them."""

import math
from pathlib import Path
from typing import Any

import click

from scenemime.cli.terminal import PATH, ProgressLine, workspace_option
from scenemime.workspace import Workspace


@click.command("import")
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=PATH)
@workspace_option
@click.option("--scene", "mesh", type=PATH, help="A PLY, OBJ or GLB mesh to become the workspace's scene.")
@click.option(
    "--up", type=click.Choice(["y", "z"]), help="The BVH files' vertical axis. Default: told from the motion."
)
@click.option("--turn", type=float, default=0.0, metavar="DEGREES", help="Turn the motion about the z axis.")
@click.option("--shift", type=(float, float), default=(0, 0), metavar="X Y", help="Then move it, in metres.")
def import_(
    files: tuple[Path, ...], output: Path, mesh: Path | None, up: Any, turn: float, shift: tuple[float, float]
) -> None:
    """Make takes of BVH files, each named after its file."""
    from scenemime.imports import import_motions
    from scenemime.motion.importing import ImportSettings

    settings = ImportSettings(up, math.radians(turn), shift)
    with ProgressLine() as progress:
        names = import_motions(files, output, mesh, settings, progress)
    for name in names:
        click.echo(f"take: {Workspace(output).take(name).root}")


COMMANDS = (import_,)
