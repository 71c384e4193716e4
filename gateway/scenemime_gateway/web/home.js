// All rooms, and the latest jobs.

import { get, post } from "./api.js";
import { h } from "./dom.js";
import { card, go, hint, jobList, linkRow, namingForm } from "./widgets.js";
import { count, when } from "./words.js";

const ROOMS = 20;
const JOBS = 10;

function roomRow(room) {
  const scan = room.scan?.state === "ready" ? "Scanned" : "No scan";
  return linkRow(
    `/rooms/${room.id}`,
    room.id,
    room.name,
    `${scan} · ${count(room.takes.length, "take")} · ${when(room.created)}`,
  );
}

const create = async (name) => go(`/rooms/${(await post("/v1/rooms", { name })).id}`);

const view = ({ rooms, jobs }) => [
  h("h1", {}, "Rooms"),
  h(
    "section",
    { class: "card" },
    !rooms.items.length && hint("A room holds one scan, and the takes that you film there. Name one to begin."),
    namingForm("Add room", "Name, e.g. Kitchen", create),
    h("div", { class: "rows" }, rooms.items.map(roomRow)),
    rooms.next && h("a", { href: `#/older/${rooms.next}` }, "Older rooms"),
  ),
  jobs.length > 0 && card("Latest results", jobList(jobs, rooms.items)),
];

export function homePage(before) {
  async function load() {
    const older = before ? `&before=${before}` : "";
    const [rooms, jobs] = await Promise.all([
      get(`/v1/rooms?limit=${ROOMS}${older}`),
      get(`/v1/jobs?limit=${3 * JOBS}`),
    ]);
    return { rooms, jobs: jobs.items.filter((job) => !job.request.export).slice(0, JOBS) };
  }
  return { title: () => "Rooms", load, view, live: () => true };
}
