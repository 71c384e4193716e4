"""The commands that make a workspace: from a capture, from a scan, or from motion capture files."""

import math
from pathlib import Path
from typing import Any

import click

from scenemime.cli.terminal import PATH, ProgressLine, minutes_option, output_option
from scenemime.errors import InputError
from scenemime.learn.options import TrainSettings
from scenemime.report.figures import format_metric
from scenemime.workspace import Workspace

workspace_option = output_option("The workspace.")


@click.command()
@click.argument("capture", type=PATH)
@workspace_option
@click.option("--until", type=click.Choice(["scene", "motion", "policy"]), default="policy", help="The last stage.")
@minutes_option
@click.option("--trim", type=(str, float, float), multiple=True, metavar="TAKE FROM TO", help="Keep these seconds.")
@click.option(
    "--offset",
    type=(str, str, float),
    multiple=True,
    metavar="TAKE PHONE SECONDS",
    help="How much later than the first phone this one started, in place of the sync that is found.",
)
@click.option(
    "--person", type=(str, int), multiple=True, metavar="TAKE N", help="Follow another person: 1 is the next."
)
def run(capture: Path, output: Path, until: Any, minutes: float | None, **by_take: Any) -> None:
    """Take CAPTURE, a folder with `scan` and `takes/<take>/<phone>`, to a controller."""
    from scenemime import pipeline
    from scenemime.mocap.settings import CalibrationSettings, FitSettings
    from scenemime.storage import load_json

    people, offsets = dict(by_take["person"]), by_take["offset"]
    calibration = {
        take: CalibrationSettings(offsets={p: s for t, p, s in offsets if t == take}, person=people.get(take, 0))
        for take in {*people, *(take for take, _, _ in offsets)}
    }
    fit = {take: FitSettings(start, end) for take, start, end in by_take["trim"]}
    settings = pipeline.RunSettings(until, calibration=calibration, fit=fit, training=TrainSettings(minutes=minutes))
    with ProgressLine() as progress:
        refused = pipeline.run(capture, output, settings, progress)
    workspace = Workspace(output)
    if until == "policy":
        metrics = load_json(workspace.metrics)
        success, error = (format_metric(metrics, name) for name in ("success", "mpjpe_global_mm"))
        click.echo(f"policy: {workspace.policy} ({success} of {metrics['clips']} clips completed, {error} mm)")
    click.echo(f"report: {workspace.report}")
    if refused:
        raise InputError("\n".join(f"take {take} is left out: {cause}" for take, cause in refused.items()))


@click.command()
@click.argument("recording", type=PATH)
@workspace_option
@click.option("--voxel", type=float, default=0.02, show_default=True, help="The mesh's resolution, in metres.")
def scene(recording: Path, output: Path, voxel: float) -> None:
    """Make the mesh, the collision shapes and the height map of a scan."""
    from scenemime import pipeline

    with ProgressLine() as progress:
        pipeline.scan(recording, output, pipeline.SceneSettings(voxel=voxel), progress)
    click.echo(f"scene: {Workspace(output).scene.root}")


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
    from scenemime import pipeline

    settings = pipeline.ImportSettings(up, math.radians(turn), shift)
    with ProgressLine() as progress:
        names = pipeline.import_motions(files, output, mesh, settings, progress)
    for name in names:
        click.echo(f"take: {Workspace(output).take(name).root}")


@click.command()
@click.argument("workspace", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--policy", help="Also show how this policy, a folder or `pretrained`, follows the takes.")
def report(workspace: Path, policy: str | None) -> None:
    """Write the report of a workspace that `run` did not make."""
    from scenemime.report.page import write_report

    with ProgressLine() as progress:
        write_report(Workspace(workspace), {}, policy, progress)
    click.echo(f"report: {Workspace(workspace).report}")


COMMANDS = run, scene, import_, report
