"""A dressed Anny body on its own 104 bones, and its motion."""

from dataclasses import dataclass, field

import numpy as np
import scipy.sparse as sp
from numpy.random import Generator
from scipy.spatial import ConvexHull

from benchmarks.make_capture.geometry import Box, face_incidence, ramp, vertex_normals
from benchmarks.make_capture.textures import colour, tex_plaid
from scenemime.rotations import Z, about, rotate

Named = dict[str, np.ndarray]
"""An array for each joint or bone."""
PAD = 0.9
"""Seconds of motion that are kept on both sides of phone a's recording."""
SMPL_BONES = (
    "root", "upperleg01.L", "upperleg01.R", "spine03", "lowerleg01.L", "lowerleg01.R", "spine02", "foot.L", "foot.R",
    "spine01", "toe3-1.L", "toe3-1.R", "neck01", "clavicle.L", "clavicle.R", "head", "upperarm01.L", "upperarm01.R",
    "lowerarm01.L", "lowerarm01.R", "wrist.L", "wrist.R", "finger3-1.L", "finger3-1.R",
)  # fmt: skip


class Body:
    """An Anny body with clothes-like bulk and colours, skinned in numpy. Rest pose faces -Y."""

    def __init__(self, rng: Generator) -> None:
        import anny

        model = anny.Anny()
        self.shape = {
            "gender": float(rng.choice([0.08, 0.9])),
            "age": rng.uniform(0.72, 0.85),
            "muscle": rng.uniform(0.4, 0.65),
            "weight": rng.uniform(0.4, 0.7),
            "height": rng.uniform(0.3, 0.48),
            "proportions": rng.uniform(0.3, 0.7),
        }
        out = model(phenotype_kwargs=self.shape)
        v = out["rest_vertices"][0].numpy()
        ground = Z * v[:, 2].min()
        self.rest, self.heads = v - ground, out["rest_bone_heads"][0].numpy() - ground
        self.height = float(self.rest[:, 2].max())
        self.names, self.parents, self.faces = list(model.bone_labels), list(model.bone_parents), model.faces.numpy()
        idx, w = model.vertex_bone_indices.numpy(), model.vertex_bone_weights.numpy()
        self.weights = sp.csr_matrix(
            (w.ravel(), (np.arange(idx.size) // idx.shape[1], idx.ravel())), (len(v), len(self.names))
        )
        self.weights.eliminate_zeros()
        self._dress(rng)
        self.incidence = face_incidence(self.faces, len(v))

    def head(self, name: str) -> np.ndarray:
        """(3,) where a bone starts, at rest."""
        return self.heads[self.names.index(name)]

    def share(self, *prefixes: str) -> np.ndarray:
        """Per-vertex skinning weight of all bones whose name starts with one of the prefixes."""
        return self.weights @ np.array([n.startswith(prefixes) for n in self.names], float)

    def _dress(self, rng: Generator) -> None:
        v, f = self.rest.copy(), self.faces
        x, y, z = self.rest.T
        incidence = face_incidence(f, len(v))
        neighbours = incidence @ incidence.T
        neighbours = sp.diags(1 / np.asarray(neighbours.sum(1)).ravel()) @ neighbours
        eye, ankle, waist = self.head("eye.L"), self.head("foot.L")[2], self.head("spine04")[2] - 0.02

        arm = self.share("upperarm", "lowerarm", "wrist", "finger", "metacarpal") > 0.5
        from_shoulder = np.linalg.norm(np.c_[np.abs(x), y, z] - self.head("upperarm01.L"), axis=1)
        reach = np.linalg.norm(self.head("wrist.L") - self.head("upperarm01.L"))
        neck = self.share("neck", "head", "eye") > 0.35
        shirt = (z > waist) & ~arm & ~neck | arm & (from_shoulder < reach * rng.choice([0.4, 0.92]))
        shoes = z < ankle + 0.015
        trousers = (z <= waist) & ~arm & ~shoes
        hairline = np.interp(y - eye[1], [0.02, 0.045, 0.085, 0.12, 0.15], [0.058, 0.03, 0.015, -0.03, -0.075])
        hair = ramp(z - eye[2] - hairline, -0.006, 0.006) * (self.share("head", "neck03") > 0.5)

        cloth = (shirt | trousers)[:, None]
        for _ in range(14):  # Taubin smoothing: cloth hides the anatomy without shrinking it
            v += 0.9 * cloth * (neighbours @ v - v)
            v -= 0.8 * cloth * (neighbours @ v - v)
        bulk = (
            shirt * np.interp(from_shoulder, [0.08, 0.3], [0.006, 0.017])
            + trousers * np.interp(z, [ankle, 0.5, 0.85], [0.026, 0.018, 0.010])
            + 0.016 * hair
        )
        folds = np.sin(55 * z + 9 * np.sin(23 * x + 17 * y)) * 0.0025 * cloth[:, 0]
        v += vertex_normals(v, f, incidence) * (neighbours @ bulk + folds)[:, None]

        self.soles, hulls = {}, []
        for side, sign in (("L", 1), ("R", -1)):  # a shoe is the convex hull of the foot
            ids = np.flatnonzero(shoes & (sign * x > 0))
            hull = ConvexHull(v[ids])
            tri = ids[hull.simplices]
            flip = (np.cross(v[tri[:, 1]] - v[tri[:, 0]], v[tri[:, 2]] - v[tri[:, 0]]) * hull.equations[:, :3]).sum(
                1
            ) < 0
            hulls.append(np.where(flip[:, None], tri[:, ::-1], tri))
            self.soles[side] = ids[hull.vertices]
        self.faces = np.vstack([f[~(z[f] < ankle - 0.02).all(1)], *hulls])

        self._paint(rng, shirt, trousers, shoes, hair)
        self.rest = v

    def _paint(
        self, rng: Generator, shirt: np.ndarray, trousers: np.ndarray, shoes: np.ndarray, hair: np.ndarray
    ) -> None:
        (x, y, z), eye, skull = self.rest.T, self.head("eye.L"), self.share("head") > 0.5
        skin = np.array([0.86, 0.66, 0.55]) * rng.uniform(0.65, 1.0) ** np.array([1, 1.2, 1.35])
        hair_colour = np.array([0.24, 0.16, 0.10]) * rng.uniform(0.4, 1.2)
        c = np.tile(skin, (len(x), 1))

        def paint(amount: np.ndarray, rgb: np.ndarray | list[float]) -> None:
            c[:] += np.clip(amount, 0, 1)[:, None] * (np.asarray(rgb) - c)

        def spot(cx: float, cz: float, rx: float, rz: float) -> np.ndarray:
            return (1 - ramp(np.hypot((np.abs(x) - cx) / rx, (z - cz) / rz), 0.7, 1.3)) * skull * (y < eye[1] + 0.012)

        paint(0.45 * spot(eye[0], eye[2], 0.02, 0.011), skin * 0.5)
        paint(spot(eye[0] + 0.003, eye[2] + 0.019, 0.024, 0.006), hair_colour)
        paint(0.8 * spot(0, eye[2] - 0.068, 0.024, 0.009), skin * [0.82, 0.52, 0.55])
        eyeball = self.share("eye") > 0.5
        paint(1.0 * eyeball, [0.85, 0.83, 0.8])
        paint(1.0 * eyeball * (np.hypot(np.abs(x) - eye[0], z - eye[2]) < 0.007), [0.1, 0.07, 0.05])
        paint(hair, hair_colour)
        paint(1.0 * shirt, colour(rng, (0.45, 0.8), (0.55, 0.85)))
        paint(1.0 * trousers, np.array([0.2, 0.27, 0.42]) * rng.uniform(0.7, 1.3) + rng.uniform(0, 0.08, 3))
        paint(1.0 * shoes, np.full(3, rng.choice([0.13, 0.85])))
        self.tint = np.c_[c, 1.0 * shirt + 0.25 * trousers + 0.5 * hair]
        self.uv, self.texture = np.c_[x + 0.8 * y, z] / 0.35, tex_plaid(rng)

    def pose(self, rotations: dict[str, np.ndarray], root: np.ndarray) -> np.ndarray:
        """Bone-to-world transforms (T, B, 3, 4) from world rotations; unnamed bones follow their parent."""
        turns, p = [], []
        for name, parent, head in zip(self.names, self.parents, self.heads, strict=True):
            turns.append(rotations[name] if name in rotations else turns[parent])
            p.append(root if parent < 0 else p[parent] + turns[parent] @ (head - self.heads[parent]))
        turns, p = np.stack(turns, 1), np.stack(p, 1)
        return np.concatenate([turns, (p - rotate(turns, self.heads))[..., None]], -1)

    def skin(self, bones: np.ndarray, ids: np.ndarray | None = None) -> np.ndarray:
        """(V, 3) all vertices, or `ids`, for one frame of `pose`."""
        weights, rest = (self.weights, self.rest) if ids is None else (self.weights[ids], self.rest[ids])
        blend = (weights @ bones.reshape(-1, 12)).reshape(-1, 3, 4)
        return rotate(blend[..., :3], rest) + blend[..., 3]

    def joint(self, bones: np.ndarray, name: str) -> np.ndarray:
        """(..., 3) where a bone starts."""
        blend = bones[..., self.names.index(name), :, :]
        return blend[..., :3] @ self.head(name) + blend[..., 3]

    def smpl_joints(self, bones: np.ndarray) -> np.ndarray:
        """The rig's joint centres in SMPL's order (..., 24, 3)."""
        joints = [self.joint(bones, name) for name in SMPL_BONES]
        for side in "LR":
            collar = SMPL_BONES.index(f"clavicle.{side}")
            joints[collar] = (joints[collar] + self.joint(bones, f"shoulder01.{side}")) / 2
        return np.stack(joints, -2)


@dataclass
class Motion:
    """A body's bones over time, with the props that it needs."""

    bones: np.ndarray  # (T, B, 3, 4); frame 0 is PAD seconds before phone a starts
    dt: float
    duration: float
    props: list[Box] = field(default_factory=list)

    @property
    def times(self) -> np.ndarray:
        """(T,) seconds on phone a's clock."""
        return np.arange(len(self.bones)) * self.dt - PAD

    def at(self, t: np.ndarray | float) -> np.ndarray:
        """(..., B, 3, 4) the bones at any times."""
        u = (np.asarray(t) + PAD) / self.dt
        i = np.clip(np.floor(u).astype(int), 0, len(self.bones) - 2)
        a = (u - i)[..., None, None, None]
        return (1 - a) * self.bones[i] + a * self.bones[i + 1]

    def moved(self, yaw: float, shift: np.ndarray) -> "Motion":
        """Turned about the z axis, then shifted, with its props."""
        bones = about(Z, yaw) @ self.bones
        bones[..., 3] += shift
        return Motion(bones, self.dt, self.duration, [b.moved(yaw, shift) for b in self.props])
