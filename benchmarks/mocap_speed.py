"""What a take costs, in units of the pose network's own time on the frames that it reads, and its peak memory.

    python -m benchmarks.mocap_speed CAPTURE --work DIR

Times are processor time on one core (Linux). The workspace is DIR/<name>, and its takes are made anew.
"""

import argparse
import os
import resource
import shutil
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from scenemime import pipeline
from scenemime.capture import open_capture
from scenemime.cli.terminal import echo_table
from scenemime.perception.blazepose import load_network
from scenemime.perception.detections import Detections
from scenemime.perception.weights import pose_weights
from scenemime.progress import silent
from scenemime.workspace import Workspace

STAGES = "perception", "calibration", "fit"


def network_seconds(runs: int = 60) -> float:
    """Of one run of the landmark network, with nothing round it."""
    network = load_network(pose_weights().landmarks, 1)
    network.set_tensor(network.get_input_details()[0]["index"], np.full((1, 256, 256, 3), 0.5, np.float32))
    network.invoke()
    start = time.process_time()
    for _ in range(runs):
        network.invoke()
    return (time.process_time() - start) / runs


def measure(name: str, phones: dict[str, Path], workspace: Workspace) -> list[str]:
    """One row of the table."""
    take, seconds, each = workspace.take(name), dict.fromkeys(STAGES, 0.0), []
    shutil.rmtree(take.root, ignore_errors=True)
    for stage in pipeline.take_stages(name, phones, workspace, pipeline.RunSettings()):
        start = time.process_time()
        stage.run(workspace, silent)
        seconds[stage.name.split("/")[1]] += time.process_time() - start
        each.append(network_seconds())
    frames = sum(len(np.unique(Detections.load(take.perception(phone)).frames)) for phone in phones)
    network, peak = frames * np.mean(each), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    ratios = [f"{cost / network:.2f}" for cost in (*seconds.values(), sum(seconds.values()))]
    return [name, str(frames), f"{network:.1f}", *ratios, f"{peak:.2f}"]


def main() -> None:
    """Print the table."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("capture", type=Path)
    parser.add_argument("--work", type=Path, required=True)
    args = parser.parse_args()
    workspace = Workspace(args.work / args.capture.name)
    with open_capture(args.capture) as capture:
        with ProcessPoolExecutor(1) as other:  # so that the scene's memory is not counted
            other.submit(pipeline.scan, capture.scan, workspace.root).result()
        os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
        with threadpool_limits(1):
            rows = [measure(name, phones, workspace) for name, phones in capture.takes.items()]
    echo_table([["take", "frames", "network s", *STAGES, "total", "peak GB"], *rows])


if __name__ == "__main__":
    main()
