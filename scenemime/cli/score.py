"""`scenemime score`: how far captured motion is from reference joints."""

from pathlib import Path

import click

from scenemime.cli.terminal import PATH, echo_json, echo_table, json_option
from scenemime.errors import InputError
from scenemime.workspace import Workspace


@click.command()
@click.argument("workspace", type=PATH)
@click.argument("reference", type=PATH)
@json_option
def score(workspace: Path, reference: Path, as_json: bool) -> None:
    """Compare the takes of WORKSPACE with REFERENCE: a file `<take>.npz`, or a folder of them.

    A file holds `joints` (T, 24, 3) in metres and SMPL's order, and `times` (T,) on the take's clock. They are in the
    workspace's frame, or in any frame if the file also holds the scan's true cameras as `scan_cams` (N, 4, 4).
    """
    from scenemime.mocap.score import Reference, score_take

    opened = Workspace(workspace)
    files = {path.stem: path for path in (reference.glob("*.npz") if reference.is_dir() else [reference])}
    if not (takes := [take for take in opened.takes() if take.name in files]):
        raise InputError(f"{reference}: there is no `<take>.npz` for any take that has a motion in {workspace}")
    scores = {take.name: score_take(take, Reference.load(files[take.name], opened)) for take in takes}
    if as_json:
        echo_json(scores)
        return
    rows = [["take", "frames", "world error mm", "RTE %", "chunk", "W-MPJPE mm", "WA-MPJPE mm"]]
    for name, result in scores.items():
        whole = [name, result["frames"], result["world_error_mm"], result["rte_percent"]]
        for chunk, error in result["w_mpjpe_mm"].items():
            rows.append([str(cell) for cell in (*whole, chunk, error, result["wa_mpjpe_mm"][chunk])])
    echo_table(rows)
