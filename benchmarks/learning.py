"""How many samples and seconds it takes to learn one BVH file from nothing, beside its open-loop replay.

Usage: python -m benchmarks.learning WALK.bvh
"""

import argparse
import tempfile
from pathlib import Path

from scenemime.imports import import_motions
from scenemime.learn.options import TrainSettings
from scenemime.learn.recipes import train


def main() -> None:
    """Print each evaluation."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bvh", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        import_motions([args.bvh], Path(folder))
        policy = train([Path(folder)], Path(folder) / "policy", TrainSettings("scratch", seed=args.seed))
    history = policy.training["phases"]["scratch"]["history"]
    for point in history:
        gain = history[0]["mpjpe_global_mm"] / point["mpjpe_global_mm"]
        print(
            f"{point['samples']:>9,} samples, {point['seconds']:3.0f} s: {point['success']:4.0%} completed, "
            f"{point['mpjpe_global_mm']:5.1f} mm ({gain:.1f}x closer than with no policy)"
        )


if __name__ == "__main__":
    main()
