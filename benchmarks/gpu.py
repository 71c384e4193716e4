"""Training samples a second with the networks on CUDA, beside the same cores without it.

Usage: python -m benchmarks.gpu DATA/train

It trains the default interaction expert, with its evaluations and checkpoints. Give it a whole training set: the batch
grows with the cores only where there are clips enough to need it. The target is 200,000 on an H100 with 16 cores.
"""

import argparse
from pathlib import Path

import torch

from benchmarks.ranks import timed
from scenemime.learn.batch import rank_batch
from scenemime.learn.settings import CPU
from scenemime.sim.threads import core_count
from scenemime.tasks.takes import load_takes
from scenemime.tasks.tracking import Library


def main() -> None:
    """Print both rates."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("--seconds", type=float, default=120.0, help="per measurement")
    args = parser.parse_args()
    if not torch.cuda.is_available():
        parser.error("torch finds no GPU")
    library = Library.of(load_takes([args.workspace]))
    envs = rank_batch(CPU.interaction, len(library.clips), 1, core_count()).envs
    gpu, cpu = (timed(library, CPU.interaction, 0, device, args.seconds)["rate"] for device in ("cuda", "cpu"))
    print(f"{torch.cuda.get_device_name()}, {core_count()} cores, {len(library.clips)} clips, {envs} humanoids")
    print(f"{gpu:,.0f} samples/s, {gpu / cpu:.1f}x the {cpu:,.0f} without the GPU")


if __name__ == "__main__":
    main()
