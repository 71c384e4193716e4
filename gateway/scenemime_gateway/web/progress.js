// How far a job is, stage by stage, and what has gone wrong.

import { h } from "./dom.js";
import { bar } from "./widgets.js";
import { sentence, stageName } from "./words.js";

const BADGES = { done: ["good", "✓"], failed: ["bad", "!"], refused: ["warn", "–"], running: ["busy", ""] };

function stageRow(task) {
  const [tone, sign] = BADGES[task.state] ?? ["", ""];
  const running = task.state === "running";
  const again = task.tries > 1 ? ` (try ${task.tries})` : "";
  const note = { running: task.message + again, ready: "waiting for a worker", refused: "left out" }[task.state];
  return h(
    "div",
    { class: `row stage ${task.state}` },
    h("span", { class: `badge small ${tone}`, role: "img", "aria-label": task.state }, sign),
    h(
      "span",
      { class: "grow" },
      stageName(task.name),
      note && h("small", {}, note),
      running && bar(task.progress, task.name),
    ),
  );
}

export const stageList = (job) => h("div", { class: "rows" }, job.tasks.map(stageRow));

export const headline = (job) => (job.stage ? stageName(job.stage) : "Waiting for a worker");

const note = (tone, title, text) => h("p", { class: `note ${tone}` }, title && h("b", {}, title), text);

function failure(job) {
  const rest = job.error.startsWith(job.stage) ? job.error.slice(job.stage.length) : `: ${job.error}`;
  const cause = rest.startsWith(":")
    ? rest.slice(2)
    : `The server’s program broke down, and its log has more. It${rest}`;
  return note("bad", job.stage && `Stopped at “${stageName(job.stage)}”`, sentence(cause));
}

export const troubles = (job) =>
  h(
    "div",
    {},
    job.error && failure(job),
    Object.entries(job.refused).map(([take, cause]) => note("warn", `The take “${take}” is left out`, sentence(cause))),
    job.warnings.map((warning) => note("warn", null, sentence(warning))),
  );
