// Vectors of three numbers, wxyz quaternions and cameras.
// A camera is a projection as in performance.py: three rows of four, which give x and y times depth, and depth.

const add = (a, b) => [a[0] + b[0], a[1] + b[1], a[2] + b[2]];
const subtract = (a, b) => [a[0] - b[0], a[1] - b[1], a[2] - b[2]];
const scaled = (a, factor) => [a[0] * factor, a[1] * factor, a[2] * factor];
const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
const unit = (a) => scaled(a, 1 / Math.hypot(...a));
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const rowsOf = (camera) => [0, 4, 8].map((at) => camera.slice(at, at + 4));

function rotate([w, ...axis], vector) {
  return add(vector, scaled(cross(axis, add(cross(axis, vector), scaled(vector, w))), 2));
}

/** The camera at `eye` with these unit axes, and these tangents of half its field of view. */
function cameraAt(eye, right, up, forward, [across, upward]) {
  return [scaled(right, 1 / across), scaled(up, 1 / upward), forward].flatMap((row) => [...row, -dot(row, eye)]);
}

/** Where a camera sees a point: x and y from -1 to 1, and depth. */
function project(camera, point) {
  const [x, y, depth] = rowsOf(camera).map((row) => dot(row, point) + row[3]);
  return [x / depth, y / depth, depth];
}

/** The inverse of `project`. At depth 0 it gives the camera's own position. */
function unproject(camera, x, y, depth) {
  const [a, b, c] = rowsOf(camera);
  const across = add(scaled(cross(b, c), x * depth - a[3]), scaled(cross(c, a), y * depth - b[3]));
  return scaled(add(across, scaled(cross(a, b), depth - c[3])), 1 / dot(a, cross(b, c)));
}

/** WebGL's column-major matrix of a camera. */
function clipMatrix(camera, near = 0.1, far = 500) {
  const [x, y, w] = rowsOf(camera);
  const z = Array.from(w, (value) => (value * (far + near)) / (far - near));
  z[3] -= (2 * far * near) / (far - near);
  return [0, 1, 2, 3].flatMap((column) => [x[column], y[column], z[column], w[column]]);
}

/** At each vertex of a flat array, the mean by area of its faces' normals. At a corner it is shorter than 1. */
function vertexNormals(vertices, faces) {
  const normals = new Float32Array(vertices.length);
  const areas = new Float32Array(vertices.length / 3);
  const corner = (at) => [vertices[3 * faces[at]], vertices[3 * faces[at] + 1], vertices[3 * faces[at] + 2]];
  for (let at = 0; at < faces.length; at += 3) {
    const first = corner(at);
    const normal = cross(subtract(corner(at + 1), first), subtract(corner(at + 2), first));
    for (let k = at; k < at + 3; k++) {
      areas[faces[k]] += Math.sqrt(dot(normal, normal));
      for (let axis = 0; axis < 3; axis++) normals[3 * faces[k] + axis] += normal[axis];
    }
  }
  return normals.map((value, at) => value / (areas[Math.floor(at / 3)] || 1));
}
