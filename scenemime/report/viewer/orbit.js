// A camera that circles a point, steered by mouse, touch and keys.

const HALF_VIEW = Math.tan((20 * Math.PI) / 180); // across the canvas's shorter side
const ARROWS = { ArrowLeft: [24, 0], ArrowRight: [-24, 0], ArrowUp: [0, 16], ArrowDown: [0, -16] };

class Orbit {
  constructor(canvas, changed) {
    Object.assign(this, { canvas, changed, pointers: new Map(), centre: [0, 0, 0] });
    this.frame({ azimuth: 0, elevation: 0.4, radius: 1 });
    const on = (name, handle) => canvas.addEventListener(name, handle, { passive: false });
    on("pointerdown", (event) => {
      canvas.setPointerCapture(event.pointerId);
      this.pointers.set(event.pointerId, [event.clientX, event.clientY]);
    });
    on("pointermove", (event) => this.pointers.has(event.pointerId) && this.drag(event));
    on("lostpointercapture", (event) => this.pointers.delete(event.pointerId));
    on("contextmenu", (event) => event.preventDefault());
    on("dblclick", () => this.frame(this.home));
    on("wheel", (event) => {
      event.preventDefault();
      this.zoom(Math.exp(clamp(event.deltaY * (event.deltaMode ? 30 : 1), -200, 200) / 600));
    });
    on("keydown", (event) => {
      if (!(event.key in ARROWS)) return;
      event.preventDefault();
      this.turn(...ARROWS[event.key]);
    });
  }

  /** Show a sphere of this radius about the centre whole, from this side. A double click comes back here. */
  frame(home) {
    const { azimuth, elevation, radius } = home;
    Object.assign(this, { home, azimuth, elevation, distance: radius / HALF_VIEW, offset: [0, 0, 0] });
    this.changed();
  }

  drag(event) {
    const [before, now] = [this.pointers.get(event.pointerId), [event.clientX, event.clientY]];
    const [x, y] = [now[0] - before[0], now[1] - before[1]];
    this.pointers.set(event.pointerId, now);
    const other = [...this.pointers.values()].find((pointer) => pointer !== now);
    if (other) {
      const gap = (pointer) => Math.max(Math.hypot(pointer[0] - other[0], pointer[1] - other[1]), 1);
      this.zoom(gap(before) / gap(now));
      this.pan(x / 2, y / 2);
    } else if (event.shiftKey || event.buttons & 6) this.pan(x, y);
    else this.turn(x, y);
  }

  turn(x, y) {
    this.azimuth -= x * 0.008;
    this.elevation = clamp(this.elevation + y * 0.006, 0, 1.5);
    this.changed();
  }

  zoom(factor) {
    this.distance = clamp(this.distance * factor, 0.6, 200);
    this.changed();
  }

  pan(x, y) {
    const { right, up } = this.axes();
    const metres = this.distance * this.pixelAngle();
    this.offset = add(this.offset, add(scaled(right, -x * metres), scaled(up, y * metres)));
    this.changed();
  }

  pixelAngle() {
    return (2 * HALF_VIEW) / Math.min(this.canvas.clientWidth, this.canvas.clientHeight);
  }

  axes() {
    const forward = scaled(unit([Math.cos(this.azimuth), Math.sin(this.azimuth), Math.tan(this.elevation)]), -1);
    const right = unit(cross(forward, [0, 0, 1]));
    return { forward, right, up: cross(right, forward) };
  }

  view() {
    const { forward, right, up } = this.axes();
    const eye = subtract(add(this.centre, this.offset), scaled(forward, this.distance));
    const tangents = [this.canvas.clientWidth, this.canvas.clientHeight].map((side) => (side * this.pixelAngle()) / 2);
    return { eye, camera: cameraAt(eye, right, up, forward, tangents) };
  }
}
