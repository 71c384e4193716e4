"""How near the mesh is to the true room, and the collision shapes to the mesh.

python -m benchmarks.scene_accuracy PATH...

A PATH is a rendered capture with its `truth`, or any recording, for which only the collision shapes are measured.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import trimesh
from scipy.spatial import ConvexHull

from benchmarks.scene_room import Caster, fit_cameras
from scenemime.recordings.cameras import transform_points
from scenemime.scene.collision import read_collision
from scenemime.scene.floor import Faces
from scenemime.scene.mesh import Mesh
from scenemime.scene.stages import SceneSettings, build_anchors, build_collision, reconstruct_scene
from scenemime.workspace import ScenePaths

PROBE = 0.05
"""Metres in front of the mesh from which a probe is sent at it."""


def surface_errors(scene: ScenePaths, true_mesh: trimesh.Trimesh, seen: np.ndarray, true_cameras: np.ndarray) -> str:
    """A line of errors, after one rigid fit of the scan's cameras. `seen` (N, 3) are true points that were in view."""
    cameras = np.load(scene.cameras)["cam_to_world"]
    move = fit_cameras(cameras, true_cameras)
    mesh = Mesh.load(scene.mesh).moved(move)
    drift = np.linalg.norm(transform_points(move, cameras[:, :3, 3]) - true_cameras[:, :3, 3], axis=1).mean()
    median = np.median(Caster(true_mesh.vertices, true_mesh.faces).distances(mesh.vertices))
    complete = np.mean(Caster(mesh.vertices, mesh.faces).distances(seen) < 0.02)
    return f"cameras {1000 * drift:.1f} mm, median distance {1000 * median:.1f} mm, {complete:.1%} seen within 2 cm"


def hull_caster(hulls: list[np.ndarray]) -> Caster:
    """The collision shapes with their floor."""
    floor = np.array([[-500.0, -500, 0], [500, -500, 0], [0, 900, 0]])
    faces = [np.array([[0, 1, 2]]), *(ConvexHull(hull, qhull_options="QJ").simplices for hull in hulls)]
    return Caster(*trimesh.util.append_faces([floor, *hulls], faces))


def collision_errors(mesh: Mesh, hulls: list[np.ndarray]) -> tuple[float, float]:
    """The mean distance in metres from the mesh to the shapes, and the mean error of a probe's first touch.

    The probes run along the normals, from wherever there is room in front of the mesh. They also find a shape that
    stands proud of the mesh, which the distance misses; an error counts as `PROBE` at the most.
    """
    faces, shapes = Faces.of(mesh), hull_caster(hulls)
    starts = faces.centres + PROBE * faces.normals
    free = Caster(mesh.vertices, mesh.faces).distances(starts) > 0.8 * PROBE
    touch = np.abs(shapes.hits(starts[free], -faces.normals[free]) - PROBE).clip(max=PROBE)
    return np.average(shapes.distances(faces.centres), weights=faces.areas), np.average(
        touch, weights=faces.areas[free]
    )


def measure(path: Path, scene: ScenePaths) -> None:
    """Print the figures of one capture or recording."""
    scan, truth = (path / "scan", path / "truth") if (path / "truth").is_dir() else (path, None)
    print(f"{path.name} ({'rendered' if truth else 'no truth'})")
    if truth:
        mesh, seen = trimesh.load(truth / "scene.ply"), trimesh.load(truth / "scene_seen.ply").vertices
        cameras = np.load(next(truth.glob("*.npz")))["scan_cams"]
        reconstruct_scene(scan, scene, SceneSettings(close_drift=False))
        print(f"  the app's poses  {surface_errors(scene, mesh, seen, cameras)}")
    start = time.perf_counter()
    reconstruct_scene(scan, scene, SceneSettings())
    build_anchors(scan, scene, SceneSettings())
    build_collision(scene, SceneSettings())
    seconds = time.perf_counter() - start
    if truth:
        print(f"  drift closed     {surface_errors(scene, mesh, seen, cameras)}")
    hulls = read_collision(scene.collision)
    distance, touch = collision_errors(Mesh.load(scene.mesh), hulls)
    print(f"  {len(hulls)} shapes, {1000 * distance:.1f} mm from the mesh, first touch {1000 * touch:.1f} mm off")
    print(f"  mesh, anchors and shapes in {seconds:.0f} s", flush=True)


def main() -> None:
    """Run the benchmark."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("paths", type=Path, nargs="+")
    with tempfile.TemporaryDirectory() as scratch:
        for path in parser.parse_args().paths:
            measure(path, ScenePaths(Path(scratch)))


if __name__ == "__main__":
    main()
