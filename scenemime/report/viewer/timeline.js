// The clock, and the controls that play, scrub and show it.

const SPEEDS = [1, 0.5, 0.25, 2];
const COUNTED_FPS = 30;
const SPAN_COLOURS = { false: [230, 165, 20], true: [220, 60, 60] };

class Timeline {
  constructor(changed) {
    Object.assign(this, { changed, start: 0, length: 0, seconds: 0, played: 0, speed: 1, playing: false, held: false });
    this.slider = byId("scrub");
    this.slider.oninput = () => this.seek(Number(this.slider.value));
    this.slider.onpointerdown = () => (this.held = true);
    for (const name of ["pointerup", "pointercancel"]) addEventListener(name, () => (this.held = false));
    byId("play").onclick = () => this.play(!this.playing);
    byId("speed").onclick = () => {
      this.speed = SPEEDS[(SPEEDS.indexOf(this.speed) + 1) % SPEEDS.length];
      byId("speed").textContent = `${this.speed}×`;
    };
    addEventListener("keydown", (event) => {
      if (event.key !== " " || event.target.closest("button, select, summary")) return;
      event.preventDefault();
      this.play(!this.playing);
    });
  }

  /** How fast the clock runs now. */
  get rate() {
    return this.playing && !this.held ? this.speed : 0;
  }

  show({ start, spans, errors }, length) {
    Object.assign(this, { start, length: Math.max(length, 1 / COUNTED_FPS), seconds: 0 });
    this.slider.max = this.length;
    this.showSpans(spans);
    byId("errors").hidden = !errors.length;
    const chart = new Chart(byId("error-chart"), errors, { range: [start, start + this.length], unit: " s" });
    chart.plot.onclick = chart.plot.onpointermove = (event) => {
      if (event.type === "click" || event.buttons) this.seek(chart.valueAt(event) - start);
    };
    this.chart = chart;
  }

  showSpans(spans) {
    const percent = (time) => 100 * clamp((time - this.start) / this.length, 0, 1);
    const bands = spans.map(({ label, start, end, severe }) => {
      const band = element("i", { title: label }, SPAN_COLOURS[severe]);
      Object.assign(band.style, { left: `${percent(start)}%`, width: `${percent(end) - percent(start)}%` });
      return band;
    });
    byId("spans").replaceChildren(...bands);
    const kinds = [...new Set(spans.map((span) => span.label))].map((label) => {
      const all = spans.filter((span) => span.label === label);
      const ranges = all.slice(0, 4).map(({ start, end }) => `${start.toFixed(1)}–${end.toFixed(1)} s`);
      return {
        label: `${label}: ${ranges.join(", ")}${all.length > 4 ? ", …" : ""}`,
        colour: SPAN_COLOURS[all[0].severe],
      };
    });
    byId("span-legend").replaceChildren(...(kinds.length ? [legend(kinds)] : []));
  }

  play(playing) {
    this.playing = playing;
    byId("play").ariaLabel = playing ? "Pause" : "Play";
    byId("play").classList.toggle("playing", playing);
    this.changed();
  }

  seek(seconds) {
    this.seconds = clamp(seconds, 0, this.length);
    this.changed();
  }

  /** Let real time pass. The performance repeats. */
  advance(elapsed) {
    if (!this.rate) return;
    this.played += elapsed * this.rate;
    this.seek((this.seconds + elapsed * this.rate) % this.length);
  }

  /** Show the time. `data-frame` on the canvas counts all frames played, and `data-time` is the take's clock. */
  display(canvas) {
    const now = this.start + this.seconds;
    this.slider.value = this.seconds;
    byId("clock").textContent = `${now.toFixed(1)} s`;
    this.chart?.mark(now);
    Object.assign(canvas.dataset, { frame: Math.floor(this.played * COUNTED_FPS), time: now.toFixed(3) });
  }
}
