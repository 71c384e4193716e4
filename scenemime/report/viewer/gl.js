// The little of WebGL 2 that the viewer needs. Colours are premultiplied, over a clear canvas.

const ATTRIBUTES = { vertices: 3, normals: 3, colours: 3, bones: 4, weights: 4 };
const SETTERS = { FLOAT: "uniform1fv", FLOAT_VEC2: "uniform2fv", FLOAT_VEC3: "uniform3fv", FLOAT_VEC4: "uniform4fv" };

function openContext(canvas) {
  const gl = canvas.getContext("webgl2", { stencil: true });
  if (!gl) throw new Error("this browser has no WebGL 2, or it is switched off");
  gl.enable(gl.BLEND);
  gl.blendFunc(gl.ONE, gl.ONE_MINUS_SRC_ALPHA);
  gl.enable(gl.DEPTH_TEST);
  // iOS takes the context away from a page in the background.
  canvas.addEventListener("webglcontextlost", (event) => event.preventDefault());
  canvas.addEventListener("webglcontextrestored", () => location.reload());
  return gl;
}

/** Give the canvas a size in pixels, and empty it. */
function beginFrame(gl, width, height) {
  if (gl.canvas.width !== width || gl.canvas.height !== height) Object.assign(gl.canvas, { width, height });
  gl.viewport(0, 0, width, height);
  gl.depthMask(true);
  gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT | gl.STENCIL_BUFFER_BIT);
}

/** Compile a shader of shaders.js. Returns a function that draws a Geometry with it, given its uniforms. */
function compile(gl, { vertex, fragment }) {
  const program = gl.createProgram();
  for (const [kind, source] of [
    [gl.VERTEX_SHADER, vertex],
    [gl.FRAGMENT_SHADER, fragment],
  ]) {
    const shader = gl.createShader(kind);
    gl.shaderSource(shader, `#version 300 es\nprecision highp float;\n${source}`);
    gl.compileShader(shader);
    if (!gl.getShaderParameter(shader, gl.COMPILE_STATUS)) throw new Error(gl.getShaderInfoLog(shader));
    gl.attachShader(program, shader);
  }
  Object.keys(ATTRIBUTES).forEach((name, place) => gl.bindAttribLocation(program, place, name));
  gl.linkProgram(program);
  if (!gl.getProgramParameter(program, gl.LINK_STATUS)) throw new Error(gl.getProgramInfoLog(program));
  const uniforms = Array.from({ length: gl.getProgramParameter(program, gl.ACTIVE_UNIFORMS) }, (_, index) => {
    const { name, type } = gl.getActiveUniform(program, index);
    const setter = Object.entries(SETTERS).find(([kind]) => gl[kind] === type)?.[1];
    return [name.replace("[0]", ""), gl.getUniformLocation(program, name), setter];
  });
  return (geometry, values, { depthTest = gl.LEQUAL, depthWrite = true } = {}) => {
    gl.useProgram(program);
    for (const [name, place, setter] of uniforms) {
      const value = values[name] ?? 0;
      if (setter) gl[setter](place, value.length ? value : [value]);
      else gl.uniformMatrix4fv(place, false, value);
    }
    gl.depthFunc(depthTest);
    gl.depthMask(depthWrite);
    gl.bindVertexArray(geometry.layout);
    gl.drawElements(gl.TRIANGLES, geometry.corners, gl.UNSIGNED_INT, 0);
  };
}

/** Triangles on the graphics card, from flat arrays: `faces`, and those that ATTRIBUTES names. */
class Geometry {
  constructor(gl, mesh) {
    const arrays = { ...mesh, normals: mesh.normals ?? vertexNormals(mesh.vertices, mesh.faces) };
    Object.assign(this, { gl, corners: mesh.faces.length, layout: gl.createVertexArray(), buffers: [] });
    gl.bindVertexArray(this.layout);
    this.upload(gl.ELEMENT_ARRAY_BUFFER, new Uint32Array(mesh.faces));
    Object.entries(ATTRIBUTES).forEach(([name, size], place) => {
      if (!arrays[name]) return;
      this.upload(gl.ARRAY_BUFFER, new Float32Array(arrays[name]));
      gl.enableVertexAttribArray(place);
      gl.vertexAttribPointer(place, size, gl.FLOAT, false, 0, 0);
    });
  }

  /** A line through a flat array of points, for the LINE shader. `normals` holds each segment's direction. */
  static line(gl, points) {
    const mesh = { vertices: [], normals: [], faces: [] };
    for (let at = 0; at + 3 < points.length; at += 3) {
      const [from, to] = [points.slice(at, at + 3), points.slice(at + 3, at + 6)];
      const [along, back] = [subtract(to, from), subtract(from, to)];
      mesh.faces.push(...[0, 1, 2, 2, 1, 3].map((corner) => mesh.vertices.length / 3 + corner));
      mesh.vertices.push(...from, ...from, ...to, ...to);
      mesh.normals.push(...along, ...back, ...along, ...back);
    }
    return new Geometry(gl, mesh);
  }

  upload(target, values) {
    this.buffers.push(this.gl.createBuffer());
    this.gl.bindBuffer(target, this.buffers.at(-1));
    this.gl.bufferData(target, values, this.gl.STATIC_DRAW);
  }

  release() {
    this.buffers.forEach((buffer) => this.gl.deleteBuffer(buffer));
    this.gl.deleteVertexArray(this.layout);
  }
}
