"""A furnished room."""

from collections.abc import Iterable

import cv2
import numpy as np
import trimesh
from numpy.random import Generator

from benchmarks.make_capture.geometry import Box
from benchmarks.make_capture.textures import colour, fractal, tex_courses, tex_shapes, tex_wood
from scenemime.rotations import X, Y, Z, about


class Room:
    """A furnished room made of textured boxes. `materials` maps a name to (image, metres per repeat or None)."""

    def __init__(self, rng: Generator, props: list[Box]) -> None:
        self.rng, self.half, self.height = (
            rng,
            np.array([rng.uniform(4.0, 4.3), rng.uniform(3.6, 3.9)]),
            rng.uniform(2.6, 2.9),
        )
        oak = np.array([0.62, 0.45, 0.3]) * rng.uniform(0.75, 1.1) + rng.uniform(-0.04, 0.04, 3)
        self.materials = {
            "wood": (tex_wood(rng, 512, 512, oak * 0.8), 1.2),
            "fabric": (colour(rng, (0.2, 0.5), (0.45, 0.65)) * (1 + 0.1 * fractal(rng, 512, 512, 8)), 1.5),
            "carton": (0.55 * np.array([0.72, 0.58, 0.4]) + 0.4 * tex_shapes(rng, 1024, 1024, 260, 8, 70, 30), 2.0),
            "print": (0.45 + 0.55 * tex_shapes(rng, 1024, 1024, 900, 6, 40, 40), 2.0),
            "paint": (0.9 + 0.012 * fractal(rng, 256, 256) * np.ones(3), 2.0),
        }
        self.boxes, self.shell = list(props), []
        self._walls(oak)
        pieces = [
            self._sofa,
            self._shelf,
            self._table,
            self._cabinet,
            self._cartons,
            self._shelf,
            self._steps,
            self._door,
        ]
        for k, piece in enumerate(rng.permutation(pieces)):
            yaw, reach, span = self._wall(k // 2)
            along = (k % 2 - 0.5) * span * 0.9 + rng.uniform(-0.25, 0.25)
            self.boxes += [b.moved(yaw, about(Z, yaw) @ [along, reach, 0]) for b in piece()]
        self.obstacles = [
            b
            for b in self.boxes
            if b.centre[2] - b.size[2] / 2 < 1.0 and min(b.size[:2]) > 0.1 and max(b.size[:2]) > 0.29
        ]

    def _wall(self, k: int) -> tuple[float, float, float]:
        return k * np.pi / 2, self.half[1 - k % 2], self.half[k % 2]

    def _own(self, image: np.ndarray) -> str:
        self.materials[name := f"m{len(self.materials)}"] = (image, None)
        return name

    def _walls(self, oak: np.ndarray) -> None:
        rng, (hx, hy), h = self.rng, self.half, self.height
        floor = tex_courses(rng, 2048, 2048, 36, 330, oak, oak * 0.4, 1, 0.1) * tex_wood(rng, 2048, 2048, 1.0)
        y0, x0 = rng.integers(560, 760, 2)  # the rug is part of the floor's texture, so the floor stays at z = 0
        rug = tex_shapes(rng, 620, 800, 900, 5, 45, palette=[colour(rng, (0.2, 0.55), (0.25, 0.75)) for _ in range(5)])
        floor[y0 : y0 + 620, x0 : x0 + 800] = cv2.rectangle(rug, (0, 0), (799, 619), (0.25, 0.2, 0.2), 24)
        self.shell.append(Box(np.array([0, 0, -0.05]), np.array([2 * hx, 2 * hy, 0.1]), 0, self._own(floor)))
        self.shell.append(
            Box(np.array([0, 0, h + 0.05]), np.array([2 * hx, 2 * hy, 0.1]), 0, "paint", (1.25, 1.25, 1.25))
        )
        paint, brick_wall = colour(rng, (0.05, 0.2), (0.8, 0.9)), rng.integers(4)
        for k in range(4):
            yaw, reach, span = self._wall(k)
            if k == brick_wall:
                image = tex_courses(rng, 720, 2048, 20, 60, np.array([0.6, 0.36, 0.28]), 0.68, 3, 0.16) * (
                    1 + 0.07 * fractal(rng, 720, 2048, 16)
                )
            else:
                image = paint * (1 + 0.02 * fractal(rng, 360, 1024, 8))
            self.shell.append(
                Box(np.array([0, reach + 0.05, h / 2]), np.array([2 * span, 0.1, h]), 0, self._own(image)).moved(yaw, 0)
            )
            parts = [Box(np.array([0, reach - 0.001, 0.045]), np.array([2 * span, 0.002, 0.09]), 0, "paint")]
            for x in np.linspace(-span + 0.8, span - 0.8, 6):
                if rng.random() < (0.4 if k == brick_wall else 0.9):
                    w, ph = rng.uniform(0.55, 1.0, 2)
                    art = tex_shapes(rng, int(448 * ph), int(448 * w), 110, 7, 110, rng.integers(4))
                    cv2.rectangle(art, (0, 0), art.shape[1::-1], (0.12, 0.1, 0.1), 18)
                    parts.append(
                        Box(
                            np.array([x + rng.uniform(-0.1, 0.1), reach - 0.012, rng.uniform(1.35, 1.7)]),
                            np.array([w, 0.024, ph]),
                            0,
                            self._own(art),
                        )
                    )
            self.boxes += [b.moved(yaw, 0) for b in parts]

    # Furniture stands against a wall at y = 0 and reaches into the room towards -y.
    @staticmethod
    def _part(
        x: float,
        y: float,
        z0: float,
        w: float,
        d: float,
        h: float,
        material: str = "wood",
        tint: Iterable[float] = (1, 1, 1),
        yaw: float = 0.0,
    ) -> Box:
        return Box(np.array([x, -y, z0 + h / 2]), np.array([w, d, h]), yaw, material, tuple(tint))

    def _clutter(self, z: float, half_width: float, y: float) -> list[Box]:
        r = self.rng
        return [
            self._part(
                x,
                y + r.uniform(-0.05, 0.05),
                z,
                *r.uniform(0.1, 0.26, 3),
                "print",
                colour(r, val=(0.7, 1)),
                r.uniform(0, 3),
            )
            for x in np.linspace(-half_width, half_width, 4)
        ]

    def _sofa(self) -> list[Box]:
        p = self._part
        return (
            [p(0, 0.47, 0, 1.8, 0.84, 0.28, "fabric"), p(0, 0.15, 0.28, 1.8, 0.2, 0.57, "fabric")]
            + [p(s * 0.99, 0.47, 0, 0.18, 0.86, 0.6, "fabric") for s in (1, -1)]
            + [p(s * 0.45, 0.58, 0.28, 0.87, 0.66, 0.16, "fabric", (1.15,) * 3) for s in (1, -1)]
            + [
                p(s * 0.6, 0.35, 0.44, 0.42, 0.12, 0.38, "print", colour(self.rng, val=(0.7, 1)), s * 0.2)
                for s in (1, -1)
            ]
        )

    def _shelf(self) -> list[Box]:
        p, r = self._part, self.rng
        parts = [p(s * 0.7, 0.19, 0, 0.03, 0.32, 1.93) for s in (1, -1)] + [
            p(0, 0.04, 0, 1.37, 0.02, 1.93, tint=(0.6,) * 3)
        ]
        for z in np.arange(6) * 0.37 + 0.05:
            parts.append(p(0, 0.2, z, 1.37, 0.3, 0.03))
            x = -0.67
            while x < 0.58 and z < 1.8:
                w = r.uniform(0.03, 0.08)
                if r.random() < 0.85:
                    parts.append(
                        p(
                            x + w / 2,
                            r.uniform(0.17, 0.22),
                            z + 0.03,
                            w,
                            0.2,
                            r.uniform(0.18, 0.31),
                            "print",
                            colour(r, val=(0.3, 1)),
                        )
                    )
                x += w + 0.003
        return parts

    def _table(self) -> list[Box]:
        p = self._part
        parts = [p(0, 0.45, 0.71, 1.5, 0.8, 0.04)] + [
            p(s * 0.69, y, 0, 0.06, 0.06, 0.71) for s in (1, -1) for y in (0.11, 0.79)
        ]
        chair = [p(1.1, 0.45, 0.41, 0.42, 0.42, 0.04), p(1.295, 0.45, 0.45, 0.03, 0.42, 0.42)]
        chair += [p(1.1 + s * 0.18, 0.45 + t * 0.18, 0, 0.04, 0.04, 0.41) for s in (1, -1) for t in (1, -1)]
        return parts + chair + self._clutter(0.75, 0.55, 0.4)

    def _cabinet(self) -> list[Box]:
        p = self._part
        fronts = [
            p(x, 0.48, z, 0.5, 0.02, 0.34, "paint", colour(self.rng, (0.1, 0.4), (0.5, 0.95)))
            for x in (-0.53, 0, 0.53)
            for z in (0.08, 0.45)
        ]
        knobs = [p(x, 0.5, z, 0.12, 0.02, 0.025, tint=(0.2,) * 3) for x in (-0.53, 0, 0.53) for z in (0.3, 0.67)]
        return [p(0, 0.25, 0, 1.65, 0.44, 0.85), *fronts, *knobs, *self._clutter(0.85, 0.6, 0.25)]

    def _cartons(self) -> list[Box]:
        r, parts = self.rng, []
        for x in (-0.65, 0, 0.65):
            z = 0
            for w in np.sort(r.uniform(0.32, 0.52, r.integers(1, 4)))[::-1]:
                parts.append(self._part(x, 0.38, z, w, w, 0.8 * w, "carton", yaw=r.uniform(-0.3, 0.3)))
                z += 0.8 * w
        return parts

    def _steps(self) -> list[Box]:
        return [
            self._part(0, 0.02 + d / 2, 0.17 * k, 1.2, d, 0.17) for k, d in enumerate((0.84, 0.56, 0.28))
        ] + self._clutter(0.51, 0.42, 0.2)

    def _door(self) -> list[Box]:
        p = self._part
        return [
            p(0, 0.025, 0, 0.95, 0.05, 2.05),
            p(0.37, 0.07, 1.0, 0.13, 0.04, 0.03, tint=(0.2,) * 3),
            p(0, 0.052, 1.3, 0.4, 0.004, 0.5, "print"),
        ]

    def clearance(self, points: np.ndarray) -> np.ndarray:
        """Horizontal distance from points to the nearest wall or piece of furniture."""
        walls = (self.half - np.abs(points[..., :2])).min(-1)
        return np.min([walls] + [b.distance(points, 2) for b in self.obstacles], 0)

    def quads(self, box: Box, rng: Generator) -> np.ndarray:
        """Six faces of a box: (24, 12) rows of position, normal, uv, tint, texture strength."""
        rows, repeat, turn = [], self.materials[box.material][1], about(Z, box.yaw)
        corner = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) / 2
        for n, u in ((X, Y), (-X, -Y), (Y, -X), (-Y, X), (Z, X), (-Z, X)):
            axes = np.stack([u, np.cross(n, u)])
            p = (n / 2 + corner @ axes) * box.size
            uv = corner * [1, -1] + 0.5 if repeat is None else p @ axes.T * [1, -1] / repeat + rng.random(2)
            rows.append(np.c_[p @ turn.T + box.centre, np.tile(turn @ n, (4, 1)), uv, np.tile([*box.tint, 1], (4, 1))])
        return np.vstack(rows)

    def mesh(self) -> trimesh.Trimesh:
        """Exact geometry with mean colours: all faces of the furniture, the inner faces of the shell."""
        v, c, rng = [], [], np.random.default_rng(0)
        for k, box in enumerate(self.shell + self.boxes):
            q = self.quads(box, rng).reshape(6, 4, -1)
            if k < len(self.shell):
                q = q[[np.argmax(q[:, 0, 3:6] @ (Z - box.centre))]]
            v.append(q[..., :3].reshape(-1, 3))
            c.append(np.tile(self.materials[box.material][0].mean((0, 1)) * box.tint, (len(v[-1]), 1)))
        v = np.vstack(v)
        return trimesh.Trimesh(
            v, quad_faces(len(v)), vertex_colors=(np.vstack(c).clip(0, 1) * 255).astype("u1"), process=False
        )


def quad_faces(n_vertices: int) -> np.ndarray:
    """Two triangles for every four vertices."""
    return (np.arange(0, n_vertices, 4)[:, None, None] + np.array([[0, 1, 2], [0, 2, 3]])).reshape(-1, 3)
