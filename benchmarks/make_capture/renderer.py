"""Draws the room and its people with OpenGL. Needs Mesa's EGL, and no GPU."""

from collections.abc import Iterator, Sequence
from typing import Any

import moderngl
import numpy as np
from numpy.random import Generator

from benchmarks.make_capture.body import Body, Motion
from benchmarks.make_capture.geometry import Box, vertex_normals
from benchmarks.make_capture.room import Room, quad_faces
from scenemime.recordings.cameras import rigid
from scenemime.rotations import X, Z, about, basis, unit

W, H = 960, 720
Cast = dict[Body, Motion]
"""Who is in the room, doing what."""

VERTEX_SHADER = """#version 330
uniform mat4 clip, light; uniform vec3 lamp;
in vec3 p, n; in vec2 uv; in vec4 tint;
out vec2 f_uv; out vec4 f_tint; out vec3 f_shadow, f_light;
void main() {
    gl_Position = clip * vec4(p, 1);
    f_uv = uv; f_tint = tint;
    f_shadow = (light * vec4(p + 0.02 * n, 1)).xyz * 0.5 + 0.5;
    f_light = vec3(0.5 + 0.1 * n.z + 0.22 * max(dot(n, normalize(vec3(-lamp.xy, 0.2))), 0.0)
                       + 0.06 * dot(n.xy, vec2(-lamp.y, lamp.x)),
                   0.45 * max(dot(n, lamp), 0.0), gl_Position.w);
}"""
FRAGMENT_SHADER = """#version 330
uniform sampler2D image; uniform sampler2DShadow shadow;
in vec2 f_uv; in vec4 f_tint; in vec3 f_shadow, f_light;
out vec4 rgbz;
void main() {
    vec3 albedo = f_tint.rgb * mix(vec3(1), texture(image, f_uv, -0.6).rgb, f_tint.a);
    rgbz = vec4(albedo * (f_light.x + f_light.y * (0.35 + 0.65 * texture(shadow, f_shadow))), f_light.z);
}"""
SHADOW_SHADERS = {
    "vertex_shader": "#version 330\nuniform mat4 light; in vec3 p; void main() { gl_Position = light * vec4(p, 1); }",
    "fragment_shader": "#version 330\nvoid main() {}",
}


class Renderer:
    """Diffuse shading with one shadow-casting light. Returns colour and z-depth."""

    def __init__(self, rng: Generator, room: Room, bodies: Sequence[Body]) -> None:
        self.gl = gl = moderngl.create_standalone_context(backend="egl")
        self.program, caster = (
            gl.program(vertex_shader=VERTEX_SHADER, fragment_shader=FRAGMENT_SHADER),
            gl.program(**SHADOW_SHADERS),
        )
        self.target = gl.framebuffer(gl.texture((W, H), 4, dtype="f4"), gl.depth_renderbuffer((W, H)))
        depth = gl.depth_texture((1024, 1024))
        depth.compare_func, depth.filter, depth.repeat_x, depth.repeat_y = "<=", (gl.LINEAR, gl.LINEAR), False, False
        depth.use(1)
        self.shadow = gl.framebuffer(depth_attachment=depth)
        lamp = unit(about(Z, rng.uniform(0, 2 * np.pi)) @ [0.55, 0, 1])
        light = rigid(basis(-lamp, X).T[[1, 2, 0]] / 6.2, 0).T.astype("f4").tobytes()
        self.program["light"].write(light)
        caster["light"].write(light)
        self.program["lamp"], self.program["shadow"] = tuple(lamp), 1

        def batch(rows: np.ndarray, faces: np.ndarray, image: np.ndarray) -> dict[str, Any]:
            vbo, ibo = gl.buffer(rows.astype("f4")), gl.buffer(faces.astype("i4"))
            tex = gl.texture(image.shape[1::-1], 3, np.ascontiguousarray((image.clip(0, 1) * 255).astype("u1")))
            tex.build_mipmaps()
            return {
                "vbo": vbo,
                "tex": tex,
                "draw": gl.vertex_array(self.program, [(vbo, "3f 3f 2f 4f", "p", "n", "uv", "tint")], ibo),
                "cast": gl.vertex_array(caster, [(vbo, "3f 36x", "p")], ibo),
            }

        def batches(boxes: list[Box]) -> Iterator[dict[str, Any]]:
            for name in dict.fromkeys(b.material for b in boxes):
                rows = np.vstack([room.quads(b, rng) for b in boxes if b.material == name])
                yield batch(rows, quad_faces(len(rows)), room.materials[name][0])

        self.furniture, self.shell = list(batches(room.boxes)), list(batches(room.shell))
        self.rows = {body: np.c_[body.rest, body.rest, body.uv, body.tint].astype("f4") for body in bodies}
        self.people = {body: batch(rows, body.faces, body.texture) for body, rows in self.rows.items()}

    def render(self, K: np.ndarray, cam: np.ndarray, cast: Cast, t: float, shadows: bool = True) -> np.ndarray:
        """(H, W, 4) RGB and depth, with the cast at time `t`. Without `shadows` the last ones are used again."""
        gl, movable = self.gl, [self.people[body] for body in cast]
        for body, motion in cast.items():
            v, rows = body.skin(motion.at(t)).astype("f4"), self.rows[body]
            rows[:, :3], rows[:, 3:6] = v, vertex_normals(v, body.faces, body.incidence)
            self.people[body]["vbo"].write(rows)
        if shadows:
            gl.enable_only(gl.DEPTH_TEST)
            self.shadow.use()
            self.shadow.clear()
            for b in movable + self.furniture:
                b["cast"].render()
        # Row 0 of the framebuffer is the top of the image, and pixel centres are whole numbers.
        near, far = 0.1, 20.0
        projection = np.array(
            [
                [2 * K[0, 0] / W, 0, (2 * K[0, 2] + 1) / W - 1, 0],
                [0, 2 * K[1, 1] / H, (2 * K[1, 2] + 1) / H - 1, 0],
                [0, 0, (far + near) / (far - near), -2 * far * near / (far - near)],
                [0, 0, 1, 0],
            ]
        )
        self.program["clip"].write((projection @ np.linalg.inv(cam)).T.astype("f4").tobytes())
        gl.enable_only(gl.DEPTH_TEST | gl.CULL_FACE)
        gl.front_face = "cw"
        self.target.use()
        self.target.clear()
        for b in movable + self.furniture + self.shell:
            b["tex"].use(0)
            b["draw"].render()
        return np.frombuffer(self.target.read(components=4, dtype="f4"), "f4").reshape(H, W, 4)
