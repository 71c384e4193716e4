// The recordings of a scan or a take: what the server has, with what this browser knows better of its own.

import { remove } from "./api.js";
import { h } from "./dom.js";
import { choose, forget, transfersTo } from "./transfers.js";
import { bar, button } from "./widgets.js";
import { sentence, size } from "./words.js";

/** Each is the server's recording, or a transfer that has none yet, with `transfer` if it is being sent from here. */
export function recordingsAt(room, take) {
  const stored = take ? take.recordings : [room.scan].filter(Boolean);
  const own = transfersTo(room, take);
  const merged = (transfer, recording) => {
    const { name, size, received, error } = transfer;
    const here = { received, moving: !error, transfer, ...(error && { error }) };
    return recording?.state === "ready" ? recording : { name, size, state: "partial", ...recording, ...here };
  };
  const shown = stored.map((recording) => {
    const transfer = own.find(({ id }) => id === recording.id);
    return transfer ? merged(transfer, recording) : recording;
  });
  return [...shown, ...own.filter((t) => !stored.some(({ id }) => id === t.id)).map((transfer) => merged(transfer))];
}

function standing({ name, state, error, received, moving, transfer, ...recording }) {
  if (error) return ["bad", sentence(error.replace(`${name}: `, ""))];
  if (state === "ready") return ["good", `Ready · ${size(recording.size)}`];
  const sent = size(received) + (recording.size ? ` of ${size(recording.size)}` : "");
  if (transfer?.trouble) return ["warn", `${sentence(transfer.trouble)} It goes on by itself from ${sent}.`];
  if (!moving) return ["warn", `Paused at ${sent}.`];
  if (received === recording.size) return ["", "Checking…"];
  return ["", transfer ? `Sending ${sent}. Keep the screen on.` : `Arriving: ${sent}`];
}

function row(recording, room, take) {
  const { id, name, phone, error, transfer, state } = recording;
  const [tone, text] = standing(recording);
  async function discard() {
    if (transfer) forget(transfer);
    if (id ?? (!error && transfer.id)) await remove(`/v1/uploads/${id ?? transfer.id}`);
  }
  const question = !error && `Remove ${name} from the server?`;
  const unfinished = state === "partial" && !error;
  return h(
    "div",
    { class: "row recording" },
    h("span", { class: `badge ${tone}` }, error ? "!" : (phone ?? (unfinished ? "↑" : "✓"))),
    h(
      "span",
      { class: "grow" },
      h("b", {}, name),
      h("small", { class: tone, role: error && "alert" }, text),
      unfinished && bar(recording.received / (recording.size || Infinity), `Upload of ${name}`),
      unfinished && !recording.moving && button("Choose it again to go on", () => choose(room, take)),
    ),
    button("✕", discard, { class: "icon", question, "aria-label": `Remove ${name}` }),
  );
}

export const recordingList = (recordings, room, take) =>
  h(
    "div",
    { class: "rows" },
    recordings.map((recording) => row(recording, room, take)),
  );
