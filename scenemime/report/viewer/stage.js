// The 3D view: the room, the figures, the phones and the markers.

const SQUARE = { vertices: [-1, -1, 0, 1, -1, 0, 1, 1, 0, -1, 1, 0], faces: [0, 1, 2, 0, 2, 3] };
const SCAN_COLOUR = [130, 140, 155];
const MARKER_COLOUR = [225, 50, 90];

class Stage {
  /** `labels` is an element that lies over the canvas; `changed` asks for a new picture. */
  constructor(canvas, labels, room, palette, changed) {
    const gl = openContext(canvas);
    Object.assign(this, { gl, canvas, labels, room, palette, figures: [], paths: [], performance: null });
    this.switches = { shapes: false, phones: false };
    this.orbit = new Orbit(canvas, changed);
    this.shaders = {
      room: compile(gl, ROOM),
      figure: compile(gl, FIGURE),
      floor: compile(gl, FLOOR),
      line: compile(gl, LINE),
    };
    this.floor = new Geometry(gl, SQUARE);
    this.mesh = room && new Geometry(gl, room.mesh);
    this.shapes = room?.shapes && new Geometry(gl, room.shapes);
    this.scan = room?.scan && Geometry.line(gl, room.scan);
    if (room) this.overview(true);
  }

  show(performance) {
    [...this.figures.map((figure) => figure.geometry), ...this.paths].forEach((geometry) => geometry.release());
    this.performance = performance;
    this.figures = performance.figures.map((rig) => new Figure(this.gl, rig));
    this.paths = performance.paths.map((path) => Geometry.line(this.gl, path.points));
    this.overview(false);
  }

  /** Look at the whole room, or follow the person. */
  overview(whole) {
    const azimuth = (this.figures[0]?.rig.heading ?? 0) + 0.6;
    this.following = !whole;
    if (!whole) return this.orbit.frame({ azimuth, elevation: 0.32, radius: 1.45 });
    const [low, high] = this.room.bounds;
    this.orbit.centre = [(low[0] + high[0]) / 2, (low[1] + high[1]) / 2, (2 * low[2] + high[2]) / 3];
    this.orbit.frame({ azimuth, elevation: 0.8, radius: 0.46 * Math.hypot(...subtract(high, low)) });
  }

  /** Draw the moment `seconds` after the performance's start. */
  draw(seconds) {
    const shown = this.figures.filter((figure) => figure.shown);
    const focus = this.aim(shown[0] ?? this.figures[0], seconds);
    this.figures.forEach((figure) => figure.moveTo(seconds));
    const { eye, camera } = this.orbit.view();
    const values = { eye, camera: clipMatrix(camera, Math.max(0.1, this.orbit.distance / 50)) };
    const sharpness = Math.min(devicePixelRatio, 2);
    beginFrame(
      this.gl,
      ...[this.canvas.clientWidth, this.canvas.clientHeight].map((side) => Math.round(side * sharpness)),
    );
    const floor = { ...values, centre: this.orbit.centre, reach: Math.max(8, this.orbit.distance) };
    this.shaders.floor(this.floor, floor, { depthWrite: false });
    if (this.room) {
      const relief = this.switches.shapes || !this.room.photographic ? 1 : 0.15;
      const cut = { focus, ground: Math.max(0, focus[2] - 1.2) };
      this.shaders.room(this.switches.shapes ? this.shapes : this.mesh, { ...values, ...cut, relief });
    }
    this.drawFigures(shown, values);
    const lines = { ...values, width: 2 * this.orbit.pixelAngle() };
    const tags = [
      ...(this.switches.phones ? this.drawPhones(seconds, lines) : []),
      ...this.drawMarkers(seconds, lines),
    ];
    this.placeTags(tags, camera);
  }

  /** Where the person is. The camera follows the mean over a second or so, which does not bob with each step. */
  aim(figure, seconds) {
    if (!figure) return [...this.orbit.centre.slice(0, 2), 1];
    const around = [-0.6, -0.45, -0.3, -0.15, 0, 0.15, 0.3, 0.45, 0.6].map((shift) => figure.rootAt(seconds + shift));
    const [x, y, z] = scaled(around.reduce(add), 1 / around.length);
    if (this.following) this.orbit.centre = [x, y, Math.max(z - 0.1, 0.5 * z + 0.35)];
    return figure.rootAt(seconds);
  }

  drawFigures(shown, values) {
    const { gl } = this;
    const shader = this.shaders.figure;
    // The stencil lets each pixel be tinted once, however many triangles cover it.
    gl.enable(gl.STENCIL_TEST);
    gl.stencilOp(gl.KEEP, gl.KEEP, gl.REPLACE);
    gl.stencilFunc(gl.NOTEQUAL, 1, 255);
    for (const figure of shown)
      figure.draw(shader, { ...values, flatten: 1, tint: [0, 0, 0, 0.25] }, { depthWrite: false });
    gl.stencilFunc(gl.NOTEQUAL, 2, 255);
    for (const figure of this.room ? shown : []) {
      figure.draw(
        shader,
        { ...values, tint: tintOf(figure.rig.colour, 0.35) },
        { depthTest: gl.GREATER, depthWrite: false },
      );
    }
    gl.disable(gl.STENCIL_TEST);
    const ghost = shown.length > 1 ? shown.find((figure) => figure.rig.skinned) : null;
    for (const figure of shown) if (figure !== ghost) figure.draw(shader, values);
    ghost?.drawTranslucent(shader, { ...values, opacity: 0.3 });
  }

  drawPhones(seconds, values) {
    const tags = [];
    if (this.scan) {
      this.shaders.line(this.scan, { ...values, tint: tintOf(SCAN_COLOUR, 1) });
      tags.push({ label: "Scan", position: this.room.scan.slice(0, 3), colour: SCAN_COLOUR });
    }
    this.performance?.paths.forEach(({ label, points }, number) => {
      const colour = this.palette[number % this.palette.length];
      const footage = this.performance.footage.find((candidate) => candidate.label === label);
      const camera = footage && pictureCamera(footage, pictureAt(footage, seconds));
      const position = camera ? unproject(camera, 0, 0, 0) : points.slice(0, 3);
      this.shaders.line(this.paths[number], { ...values, tint: tintOf(colour, 1) });
      if (camera) {
        const [a, b, c, d] = [
          [-1, -1],
          [1, -1],
          [1, 1],
          [-1, 1],
        ].map(([x, y]) => unproject(camera, x, y, 0.3));
        this.drawLine([a, b, c, d, a, position, b, c, position, d].flat(), colour, values);
      }
      tags.push({ label, position, colour });
    });
    return tags;
  }

  drawMarkers(seconds, values) {
    const now = this.performance?.start + seconds;
    const markers = this.performance?.markers.filter(({ start, end }) => start <= now && now <= end) ?? [];
    for (const { position } of markers)
      this.drawLine([...position, position[0], position[1], 0], MARKER_COLOUR, values);
    return markers.map((marker) => ({ ...marker, colour: MARKER_COLOUR }));
  }

  drawLine(points, colour, values) {
    const line = Geometry.line(this.gl, points);
    this.shaders.line(line, { ...values, tint: tintOf(colour, 1) });
    line.release();
  }

  placeTags(tags, camera) {
    const placed = tags.flatMap(({ label, position, colour }) => {
      const [x, y, depth] = project(camera, position);
      if (depth <= 0) return [];
      const tag = element("span", { textContent: label }, colour);
      Object.assign(tag.style, { left: `${50 + 50 * x}%`, top: `${50 - 50 * y}%` });
      return [tag];
    });
    this.labels.replaceChildren(...placed);
  }
}
