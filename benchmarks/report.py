"""The report's size, and its share of a run's time; then its size and time when that workspace is made large.

Usage: python -m benchmarks.report CAPTURE
       python -m benchmarks.report --workspace FINISHED    (no run, and so no share)
"""

import argparse
import shutil
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from scenemime import pipeline
from scenemime.motion.motion import FPS, Motion
from scenemime.report.page import write_report
from scenemime.report.simplify import joined
from scenemime.rotations import Z, about, rotate
from scenemime.scene.mesh import Mesh
from scenemime.workspace import Workspace


def timed(work: Callable[..., object], *arguments: object) -> np.ndarray:
    """Seconds of elapsed time and of CPU."""
    before = np.array([time.perf_counter(), time.process_time()])
    work(*arguments)
    return np.array([time.perf_counter(), time.process_time()]) - before


def show(case: str, workspace: Workspace, seconds: np.ndarray) -> None:
    """Print one row."""
    size = workspace.report.stat().st_size / 1e6
    print(f"{case:<36} {size:5.1f} MB {seconds[0]:6.1f} s, {seconds[1]:6.1f} s of CPU", flush=True)


def whole_run(capture: Path, workspace: Workspace) -> None:
    """Run a capture, and note when its last stage, the report, starts."""
    clocks = []

    def progress(_: float, message: str) -> None:
        if message == "report: starting":
            clocks.append(np.array([time.perf_counter(), time.process_time()]))

    total = timed(pipeline.run, capture, workspace.root, None, progress)
    report = np.array([time.perf_counter(), time.process_time()]) - clocks[0]
    show("in the run", workspace, report)
    print(f"{report[0] / total[0]:.1%} of the run's {total[0]:.0f} s, {report[1] / total[1]:.1%} of its CPU")


def large_cases(source: Workspace, folder: Path) -> None:
    """Without videos or a policy: the first take back and forth for 10 minutes, 300 copies of it, and four rooms."""
    first = source.takes()[0].motion
    long, many, wide = (Workspace(folder / name) for name in ("long", "many", "wide"))
    for workspace in (long, many, wide):
        shutil.copytree(source.scene.root, workspace.scene.root)
    motion = Motion.load(first)
    frames = np.resize(np.r_[: len(motion), len(motion) - 2 : 0 : -1], 600 * FPS)
    turns = about(Z, np.linspace(0, 6, len(frames)))  # so that no lap packs as a copy of the one before
    root, rotations = rotate(turns, motion.root[frames]), turns[:, None] @ motion.rotations[frames]
    looped = Motion(motion.body, root, rotations, motion.contacts[frames])
    looped.save(long.take("long").motion)
    for number in range(300):
        motion.moved(number / 50, np.zeros(3)).save(many.take(f"take{number}").motion)
    motion.save(wide.take("take").motion)
    room = Mesh.load(source.scene.mesh)
    rooms = joined([replace(room, vertices=room.vertices + np.array([10 * k, 0, 0])) for k in range(4)])
    rooms.save(wide.scene.mesh)
    cases = {"a take of 10 minutes": long, "300 takes": many, f"{len(rooms.faces):,} triangles": wide}
    for case, workspace in cases.items():
        show(case, workspace, timed(write_report, workspace, {}))


def main() -> None:
    """Print a row per case."""
    parser = argparse.ArgumentParser(description=__doc__)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("capture", type=Path, nargs="?")
    source.add_argument("--workspace", type=Path)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace(args.workspace or Path(folder) / "run")
        if args.capture:
            whole_run(args.capture, workspace)
        else:
            for case in ("again, loading the libraries", "again, with them loaded as in a run"):
                show(case, workspace, timed(write_report, workspace, workspace.recordings(), workspace.policy))
        large_cases(workspace, Path(folder))


if __name__ == "__main__":
    main()
