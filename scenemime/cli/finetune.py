"""`scenemime finetune`: adapt the one-phone lifter to the user's two-phone results."""

from dataclasses import asdict
from pathlib import Path

import click

from scenemime.cli.terminal import ProgressLine, echo_json, json_option, workspaces_argument
from scenemime.workspace import Workspace


@click.command()
@workspaces_argument
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The adapter's file; by default adapter.safetensors in the first workspace.",
)
@click.option("--steps", type=click.IntRange(1, 100_000), default=300, show_default=True, help="Of training.")
@json_option
def finetune(workspaces: tuple[Path, ...], output: Path | None, steps: int, as_json: bool) -> None:
    """Make one-phone takes better, by learning from the two-phone takes of each WORKSPACE.

    Every fourth take is left out, and the adapter is kept only if it lowers the error there.
    """
    from scenemime.mocap.lifter.finetune import finetune

    with ProgressLine() as progress:
        outcome = finetune(workspaces, output or Workspace(workspaces[0]).adapter, steps, progress)
    if as_json:
        echo_json(asdict(outcome))
        return
    click.echo(f"takes trained on: {len(outcome.trained_on)}; left out: {', '.join(outcome.left_out)}")
    click.echo(f"error on those left out: {outcome.before_mm} mm before, {outcome.after_mm} mm after")
    if outcome.adapter:
        click.echo(f"adapter: {outcome.adapter} (give it to `scenemime run --adapter`)")
    else:
        click.echo("no adapter is kept, since it is no better; film more takes with two phones")
