// One room: its scan, its takes, and the jobs that are made of them.

import { get, post, remove } from "./api.js";
import { h } from "./dom.js";
import { recordingList, recordingsAt } from "./recordings.js";
import { numberIn, takeCard } from "./take.js";
import { choose, forget, transfersTo } from "./transfers.js";
import { back, button, card, field, fold, form, go, hint, jobList, namingForm } from "./widgets.js";
import { GOALS, count } from "./words.js";

const EXPLAINED = {
  policy: "A simulated humanoid learns the takes",
  motion: "The person’s motion, with no training",
  scene: "The mesh and its collision shapes",
};

function scanCard(room) {
  const recordings = recordingsAt(room);
  return card(
    "1. Scan",
    recordingList(recordings, room),
    recordings.every(({ error }) => error) && [
      hint(
        "One slow lap of the empty room, with a LiDAR app such as Stray Scanner. You can do without, but then only a take’s background is known.",
      ),
      button("Upload the scan", () => choose(room), { class: "primary wide" }),
    ],
  );
}

const takesCard = (room) =>
  card(
    "2. Takes",
    hint(
      "Each operator uploads into the same take. ",
      h("a", { href: `#/invite/${room.id}` }, "Bring the other phone here"),
    ),
    namingForm("Add take", "Name, e.g. Sit", (name) => post(`/v1/rooms/${room.id}/takes`, { name })),
    h(
      "div",
      {},
      room.takes.toReversed().map((take) => takeCard(room, take)),
    ),
  );

function choice(type, name, value, checked, title, subtitle) {
  const text = h("span", { class: "grow" }, title, subtitle && h("small", {}, subtitle));
  return h("label", { class: "choice", key: value }, h("input", { type, name, value, checked }), text);
}

function startCard(room) {
  const filmed = room.takes.filter((take) => take.recordings.some(({ error }) => !error));
  async function start(values) {
    const takes = filmed.length > 1 ? values.getAll("takes") : null;
    const job = await post(`/v1/rooms/${room.id}/jobs`, {
      until: values.get("until"),
      minutes: numberIn(values, "minutes"),
      character: values.has("g1") ? "g1" : "humanoid",
      takes,
    });
    go(`/jobs/${job.id}`);
  }
  const goal = ([until, title]) => choice("radio", "until", until, until === "policy", title, EXPLAINED[until]);
  const take = ({ name }) => choice("checkbox", "takes", name, true, name);
  const states = [room.scan, ...room.takes.flatMap(({ recordings }) => recordings)].map((upload) => upload?.state);
  return card(
    "3. Make",
    form(
      {},
      start,
      h("div", {}, Object.entries(GOALS).map(goal)),
      fold(
        "Options",
        h("div", {}, filmed.length > 1 && filmed.map(take)),
        choice("checkbox", "g1", "g1", false, "Train a Unitree G1", "It learns from nothing, which takes far longer"),
        field("Train for at most, minutes", {
          type: "number",
          name: "minutes",
          min: 0,
          step: "any",
          placeholder: "until it is good",
        }),
      ),
      !["ready", "partial"].includes(states[0]) &&
        filmed.length > 0 &&
        hint("With no scan, the room is only what the first take shows of it."),
      states.includes("partial") && hint("A recording has not arrived in full yet."),
      h("button", { class: "primary wide", disabled: !states.includes("ready") }, "Start"),
    ),
  );
}

function deleteButton(room) {
  async function discard() {
    await remove(`/v1/rooms/${room.id}`);
    [undefined, ...room.takes].flatMap((take) => transfersTo(room, take)).forEach(forget);
    go("/");
  }
  const question = `Delete ${room.name} with its scan, ${count(room.takes.length, "take")} and all results?`;
  return button("Delete room", discard, { class: "plain danger", question });
}

const view = ({ room, jobs }) => [
  back("/", "Rooms"),
  h("h1", {}, room.name),
  h(
    "div",
    { class: "columns" },
    h("div", {}, scanCard(room), takesCard(room)),
    h("div", {}, startCard(room), jobs.length > 0 && card("Results", jobList(jobs))),
  ),
  deleteButton(room),
];

export function roomPage(id) {
  async function load() {
    const [room, jobs] = await Promise.all([get(`/v1/rooms/${id}`), get(`/v1/jobs?room=${id}`)]);
    return { room, jobs: jobs.items };
  }
  return { title: ({ room }) => room.name, load, view, live: () => true };
}
