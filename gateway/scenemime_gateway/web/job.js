// One job: its progress while it runs, and then its result.

import { addresses } from "./addresses.js";
import { get, linkTo, post, remove } from "./api.js";
import { learningCurves } from "./curves.js";
import { h } from "./dom.js";
import { downloadsCard } from "./downloads.js";
import { headline, stageList, troubles } from "./progress.js";
import { robotCard } from "./robot.js";
import { back, bar, button, card, fold, go, hint, pill } from "./widgets.js";
import { isActive, jobName, percent, when } from "./words.js";

const REPORT = "report.html";
const parent = (job) => (job.room ? `/rooms/${job.room}` : "/");

function status(job) {
  const ask = (what) => () => post(`/v1/jobs/${job.id}/${what}`);
  const question = "Stop this job? It can go on later from where it was.";
  if (!isActive(job)) return job.state !== "succeeded" && button("Try again", ask("retry"), { class: "primary again" });
  return h(
    "section",
    { class: "card" },
    h(
      "div",
      { class: "row" },
      h("b", { class: "grow" }, `${percent(job.progress)} · ${headline(job)}`),
      button("Cancel", ask("cancel"), { question }),
    ),
    bar(job.progress, "Progress of the job"),
  );
}

const result = (job, link) =>
  h(
    "section",
    { class: "result", key: "result" },
    h("iframe", { src: link, sandbox: "allow-scripts", title: "The result in 3D" }),
    button("Open on the whole screen", async () => location.assign(await linkTo(job.id, REPORT)), { class: "plain" }),
  );

function deleteButton(job) {
  async function discard() {
    await remove(`/v1/jobs/${job.id}`);
    go(parent(job));
  }
  return button("Delete result", discard, {
    class: "plain danger",
    question: "Delete this result? Its recordings stay.",
  });
}

function view({ job, room, files, report, where }) {
  const succeeded = job.state === "succeeded";
  const take = files.map(({ path }) => path.match(/^takes\/([^/]+)\/motion\.npz$/)?.[1]).find(Boolean);
  const served = succeeded && take && job.request.until === "policy";
  const stages = succeeded
    ? h("section", { class: "card" }, fold("Stages", stageList(job)))
    : card("Stages", stageList(job));
  return [
    back(parent(job), room?.name ?? "Rooms"),
    h("h1", {}, jobName(job)),
    h("p", { class: "quiet state" }, pill(job), when(job.created)),
    troubles(job),
    status(job),
    report && result(job, report),
    job.curves.length > 0 &&
      card(
        "Learning",
        learningCurves(job.curves),
        hint("Training keeps the best controller that it has seen, not the last."),
      ),
    h(
      "div",
      { class: "columns" },
      files.length > 0 && h("div", {}, downloadsCard(job, files)),
      h("div", {}, served && robotCard(job, take, where), stages),
    ),
    !isActive(job) && deleteButton(job),
  ];
}

export function jobPage(id) {
  let room, report, where;
  async function load() {
    const job = await get(`/v1/jobs/${id}`);
    const files = isActive(job) ? [] : await get(`/v1/jobs/${id}/files`);
    room ??= job.room && (await get(`/v1/rooms/${job.room}`));
    where ??= await addresses();
    if (files.some(({ path }) => path === REPORT)) report ??= await linkTo(id, REPORT);
    return { job, room, files, report, where };
  }
  return { title: ({ job }) => jobName(job), load, view, live: ({ job }) => isActive(job) };
}
