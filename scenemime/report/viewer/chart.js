// Line charts of the curves of document.py.

const MARGIN = { left: 38, right: 12, top: 8, bottom: 22 };

/** Round numbers from `low` to `high`, at most about `count`. */
function ticks(low, high, count) {
  const rough = (high - low) / count;
  const step = [1, 2, 5, 10]
    .map((factor) => factor * 10 ** Math.floor(Math.log10(rough)))
    .find((size) => size >= rough);
  const first = Math.ceil(low / step - 1e-9);
  return Array.from(
    { length: Math.floor(high / step + 1e-9) - first + 1 },
    (_, k) => +((first + k) * step).toPrecision(10),
  );
}

class Chart {
  /** Fill `holder`. `range` is that of x, `top` the highest y, and `dots` marks each point. */
  constructor(holder, curves, { range = null, top = null, dots = false, unit = "" } = {}) {
    const points = curves.flatMap((curve) => curve.points).filter(([, y]) => y !== null);
    const highest = (axis) => Math.max(1e-3, ...points.map((point) => point[axis]));
    Object.assign(this, { curves, dots, unit, range: range ?? [0, highest(0)], top: top ?? 1.1 * highest(1) });
    this.plot = element("div", { className: "plot", innerHTML: "<svg></svg><i hidden></i>" });
    [this.svg, this.cursor] = this.plot.children;
    holder.replaceChildren(this.plot, legend(curves));
    new ResizeObserver(() => this.draw()).observe(this.plot);
  }

  left(x) {
    const [low, high] = this.range;
    return MARGIN.left + ((x - low) / (high - low)) * (this.width - MARGIN.left - MARGIN.right);
  }

  /** The x under a pointer. */
  valueAt(event) {
    const [low, high] = this.range;
    const share =
      (event.clientX - this.plot.getBoundingClientRect().left - this.left(low)) / (this.left(high) - this.left(low));
    return low + clamp(share, 0, 1) * (high - low);
  }

  mark(x) {
    this.marked = x;
    this.cursor.hidden = false;
    this.cursor.style.transform = `translateX(${this.left(x)}px)`;
  }

  add(name, attributes, textContent = "") {
    const made = Object.assign(document.createElementNS(this.svg.namespaceURI, name), { textContent });
    for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, value);
    this.svg.append(made);
  }

  draw() {
    this.width = this.plot.clientWidth;
    if (!this.width) return;
    const bottom = this.plot.clientHeight - MARGIN.bottom;
    const height = (y) => bottom - (y / this.top) * (bottom - MARGIN.top);
    this.svg.replaceChildren();
    for (const y of ticks(0, this.top, 4)) {
      this.add("path", { class: "grid", d: `M${MARGIN.left} ${height(y)}H${this.width - MARGIN.right}` });
      this.add("text", { x: MARGIN.left - 6, y: height(y) + 4, "text-anchor": "end" }, y);
    }
    for (const x of ticks(...this.range, Math.max(3, this.width / 70))) {
      this.add("text", { x: this.left(x), y: bottom + 16, "text-anchor": "middle" }, x + this.unit);
    }
    for (const { points, colour } of this.curves) {
      const steps = points.map(([x, y], k) =>
        y === null ? "" : `${k && points[k - 1][1] !== null ? "L" : "M"}${this.left(x)} ${height(y)}`,
      );
      this.add("path", { class: "curve", stroke: `rgb(${colour})`, d: steps.join("") });
      for (const [x, y] of this.dots && points.length < 40 ? points : []) {
        if (y !== null) this.add("circle", { cx: this.left(x), cy: height(y), r: 3, fill: `rgb(${colour})` });
      }
    }
    if (this.marked !== undefined) this.mark(this.marked);
  }
}
