// A figure of rigs.py in motion.

const tintOf = (colour, alpha) => [...scaled(colour, 1 / 255), alpha];

class Figure {
  constructor(gl, rig) {
    Object.assign(this, { gl, rig, geometry: new Geometry(gl, rig), shown: true });
    this.boneCount = rig.pivots.length / 3;
    this.frames = rig.positions.length / rig.pivots.length;
    this.seconds = (this.frames - 1) / rig.fps;
    this.pose = { turns: new Float32Array(4 * this.boneCount), shifts: new Float32Array(3 * this.boneCount) };
  }

  /** One bone's `size` values of a table, at a time since the first frame. Past the last frame they stay. */
  sample(table, size, bone, seconds) {
    const frame = clamp(seconds * this.rig.fps, 0, this.frames - 1);
    const [before, after] = [Math.floor(frame), Math.ceil(frame)].map((row) => (row * this.boneCount + bone) * size);
    return Array.from(
      { length: size },
      (_, k) => table[before + k] + (frame % 1) * (table[after + k] - table[before + k]),
    );
  }

  rootAt(seconds) {
    return this.sample(this.rig.positions, 3, 0, seconds);
  }

  moveTo(seconds) {
    for (let bone = 0; bone < this.boneCount; bone++) {
      const position = this.sample(this.rig.positions, 3, bone, seconds);
      const turn = this.sample(this.rig.rotations, 4, bone, seconds).map((value, _, all) => value / Math.hypot(...all));
      this.pose.turns.set(turn, 4 * bone);
      this.pose.shifts.set(subtract(position, rotate(turn, this.rig.pivots.subarray(3 * bone))), 3 * bone);
    }
  }

  /** Draw it with the compiled FIGURE shader. */
  draw(shader, values, depth) {
    this.gl.enable(this.gl.CULL_FACE);
    shader(this.geometry, { tint: [0, 0, 0, 0], opacity: 1, ...this.pose, ...values }, depth);
    this.gl.disable(this.gl.CULL_FACE);
  }

  /** Draw only its nearest surface, so that what is behind shows through but its own far side does not. */
  drawTranslucent(shader, values) {
    this.gl.colorMask(false, false, false, false);
    this.draw(shader, values);
    this.gl.colorMask(true, true, true, true);
    this.draw(shader, values);
  }
}
