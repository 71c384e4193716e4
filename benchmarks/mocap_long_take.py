"""Make a long take at 1920x1440 from a short rendered one, as input for `benchmarks.mocap_speed`.

    python -m benchmarks.mocap_long_take CAPTURE --out DIR [--seconds 17 70]

Each second of the first take is enlarged and encoded as HEVC twice, forward and backward. The new takes wander to and
fro through these pieces without repeating themselves, so they can be synchronised. They have no truth.
"""

import argparse
import io
import shutil
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from scenemime.recordings import open_recording
from scenemime.recordings.cameras import resize_intrinsics

SIZE, FPS = (1920, 1440), 30
CUT = -0.125 / FPS
"""Pieces are cut this far from whole seconds, where neither phone has a frame."""
ENCODER = {"crf": "24", "preset": "ultrafast", "x265-params": "log-level=none:bframes=0:frame-threads=1"}


def wander(pieces: range, steps: int) -> list[tuple[int, int]]:
    """Each step's piece, and its direction: 1 or -1."""
    rng, path = np.random.default_rng(0), [(pieces[0], 1)]
    while len(path) < steps:
        piece, way = path[-1]
        path.append((piece + way, way) if piece + way in pieces and rng.random() < 0.7 else (piece, -way))
    return path


def encode(images: list[np.ndarray]) -> bytes:
    """A video that starts with a keyframe."""
    with av.open(content := io.BytesIO(), "w", "mp4") as video:
        stream = video.add_stream("libx265", rate=FPS, options=ENCODER, width=SIZE[0], height=SIZE[1])
        for image in images:
            video.mux(stream.encode(av.VideoFrame.from_ndarray(image, "rgb24").reformat(*SIZE, "yuv420p")))
        video.mux(stream.encode())
    return content.getvalue()


def join(path: Path, videos: list[bytes]) -> None:
    """Write videos one after the other, without encoding them again."""
    with av.open(str(path), "w") as whole:
        count = 0
        for content in videos:
            with av.open(io.BytesIO(content)) as part:
                if not count:
                    stream = whole.add_stream_from_template(part.streams.video[0])
                for packet in (packet for packet in part.demux(video=0) if packet.size):
                    packet.stream, packet.time_base, packet.pts, packet.dts = stream, Fraction(1, FPS), count, count
                    packet.duration, count = 1, count + 1
                    whole.mux(packet)


def lengthen(source: Path, times: np.ndarray, path: list[tuple[int, int]], targets: dict[Path, int]) -> None:
    """Write one phone's recordings, each of so many steps of `path`. `times` are its frames' on the take's clock."""
    rows = {(piece, way): np.flatnonzero(np.floor(times - CUT) == piece)[::way] for piece, way in set(path)}
    with open_recording(source) as recording:
        images, lens = dict(recording.colour()), resize_intrinsics(recording.intrinsics[0], recording.size, SIZE)
    videos = {step: encode([images[row] for row in chosen]) for step, chosen in rows.items()}
    header, *lines = (source / "odometry.csv").read_text(encoding="utf-8").splitlines()
    for target, steps in targets.items():
        frames = [
            (n + way * (times[row] - CUT) % 1, row) for n, (p, way) in enumerate(path[:steps]) for row in rows[p, way]
        ]
        for folder in ("depth", "confidence"):
            (target / folder).mkdir(parents=True)
            for new, (_, row) in enumerate(frames):
                shutil.copy(source / folder / f"{row:06d}.png", target / folder / f"{new:06d}.png")
        odometry = [f"{time:.6f}, {new},{lines[row].split(',', 2)[2]}" for new, (time, row) in enumerate(frames)]
        (target / "odometry.csv").write_text("\n".join([header, *odometry]), encoding="utf-8")
        np.savetxt(target / "camera_matrix.csv", lens, delimiter=", ")
        join(target / "rgb.mp4", [videos[step] for step in path[:steps]])


def main() -> None:
    """Write the capture."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("capture", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--seconds", type=int, nargs="+", default=[17, 70])
    args = parser.parse_args()
    take = min((args.capture / "takes").iterdir())
    truth = np.load(args.capture / "truth" / f"{take.name}.npz")
    clocks = {"a": truth["times"], "b": truth["times_b"]}
    pieces = range(int(np.ceil(max(t[0] for t in clocks.values()))), int(min(t[-1] for t in clocks.values())))
    shutil.copytree(args.capture / "scan", args.out / "scan")
    for phone, times in clocks.items():
        targets = {args.out / "takes" / f"{seconds}s" / phone: seconds for seconds in args.seconds}
        lengthen(take / phone, times, wander(pieces, max(args.seconds)), targets)


if __name__ == "__main__":
    main()
