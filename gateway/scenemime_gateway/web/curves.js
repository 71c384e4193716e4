// The learning curves. The phases of a recipe follow one another along the samples.

import { h, svg } from "./dom.js";

const FIGURES = [
  { name: "eval/mpjpe_global_mm", title: "Distance from the take", format: (mm) => `${mm.toFixed(0)} mm` },
  { name: "eval/success", title: "Clips completed", format: (share) => `${(100 * share).toFixed(0)}%`, top: 1 },
  { name: "train/reward", title: "Reward", format: (reward) => reward.toFixed(2) },
];
const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [320, 124, 52, 312, 8, 102];

const samples = (number) => new Intl.NumberFormat("en", { notation: "compact" }).format(number);

function roundUp(value) {
  const unit = 10 ** Math.floor(Math.log10(value));
  return value > 0 ? unit * [2, 4, 6, 8, 10].find((times) => times * unit >= value) : 1;
}

/** Where each phase starts, and where the last one ends. */
function layOut(curves) {
  const starts = new Map();
  let end = 0;
  for (const phase of new Set(curves.map((curve) => curve.phase))) {
    starts.set(phase, end);
    end += Math.max(...curves.filter((curve) => curve.phase === phase).map(({ points }) => points.at(-1)[0]));
  }
  return { starts, end };
}

function chart({ title, format, top }, curves, { starts, end }) {
  const values = curves.flatMap(({ points }) => points.map(([, value]) => value));
  const [low, high] = [Math.min(0, ...values), top ?? roundUp(Math.max(...values))];
  const x = (at) => (LEFT + ((RIGHT - LEFT) * at) / (end || 1)).toFixed(1);
  const y = (value) => (BOTTOM - ((BOTTOM - TOP) * (value - low)) / (high - low)).toFixed(1);
  const label = (text, left, level, anchor) => svg("text", { x: left, y: level, dy: 4, "text-anchor": anchor }, text);
  const rule = (value) => [
    svg("line", { x1: LEFT, x2: RIGHT, y1: y(value), y2: y(value) }),
    label(format(value), LEFT - 6, y(value), "end"),
  ];
  const line = ({ phase, points }) => {
    const placed = points.map(([at, value]) => [x(starts.get(phase) + at), y(value)]);
    const [cx, cy] = placed.at(-1);
    return [
      svg("polyline", { points: placed.join(" ") }),
      svg("circle", { cx, cy, r: 3 }),
      starts.size > 1 && label(phase, placed[0][0], BOTTOM - 8, "start"),
    ];
  };
  return h(
    "figure",
    { key: title },
    h("figcaption", {}, title, h("b", {}, format(values.at(-1)))),
    svg(
      "svg",
      { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": `${title} over training` },
      [low, (low + high) / 2, high].map(rule),
      curves.map(line),
      label(end ? `${samples(end)} samples` : "before any training", RIGHT, HEIGHT - 8, "end"),
    ),
  );
}

export function learningCurves(curves) {
  const layout = layOut(curves);
  const drawn = FIGURES.map((figure) => [figure, curves.filter(({ name }) => name === figure.name)]);
  return h(
    "div",
    { class: "charts" },
    drawn.map(([figure, own]) => own.length > 0 && chart(figure, own, layout)),
  );
}
