// A job's files, and its motions in other programs' formats, which a worker writes on request.

import { get, linkTo, pause, post } from "./api.js";
import { h } from "./dom.js";
import { redraw } from "./screen.js";
import { button, card, fold, hint } from "./widgets.js";
import { isActive, size } from "./words.js";

const FORMATS = [
  ["glb", "GLB", "Body and room, for Blender"],
  ["bvh", "BVH", "Skeleton"],
  ["amass", "AMASS", "SMPL poses"],
];
const MAIN_FILES = [
  ["report.html", "3D view", "Opens offline"],
  ["scene/mesh.ply", "Room", "The coloured mesh"],
  ["policy/policy.onnx", "Controller", "ONNX"],
];
const preparing = new Set();

async function download(job, path, name = path.split("/").at(-1)) {
  h("a", { href: await linkTo(job, path), download: name }).click();
}

/** The key makes one job of each export, however often and from whichever phone it is asked for. */
async function exported(source, format, simulated) {
  const spec = { workspaces: [source], export: { format, simulated } };
  let job = await post("/v1/jobs", spec, { "Idempotency-Key": `export-${source}-${format}-${simulated}` });
  if (job.state === "failed" || job.state === "cancelled") job = await post(`/v1/jobs/${job.id}/retry`);
  while (isActive(job)) {
    await pause(500);
    job = await get(`/v1/jobs/${job.id}`);
  }
  if (job.state !== "succeeded") throw new Error(job.error ?? "the export was cancelled");
  return job.id;
}

function exportButton(source, [format, title], simulated, text) {
  const name = `${format}${simulated ? "-simulated" : ""}`;
  const key = `${source}-${name}`;
  async function make() {
    preparing.add(key);
    redraw();
    try {
      const job = await exported(source, format, simulated);
      const files = (await get(`/v1/jobs/${job}/files`)).filter(({ path }) => path.startsWith("export/"));
      await (files.length === 1 ? download(job, files[0].path) : download(job, "", `${name}.zip`));
    } finally {
      preparing.delete(key);
    }
  }
  const busy = preparing.has(key);
  return button(busy ? "Making…" : text, make, {
    disabled: busy,
    "aria-label": `${title}${simulated ? ", simulated" : ""}`,
  });
}

const row = (title, subtitle, ...buttons) =>
  h("div", { class: "row" }, h("span", { class: "grow" }, h("b", {}, title), h("small", {}, subtitle)), buttons);

export function downloadsCard(job, files) {
  const sizes = new Map(files.map(({ path, size }) => [path, size]));
  const total = files.reduce((sum, file) => sum + file.size, 0);
  const moves = job.state === "succeeded" && files.some(({ path }) => path.endsWith("/motion.npz"));
  const trained = sizes.has("policy/policy.json") && job.request.character === "humanoid";
  const format = (chosen) => {
    const [, title, subtitle] = chosen;
    const captured = exportButton(job.id, chosen, false, trained ? "Person" : "Save");
    return row(title, subtitle, captured, trained && exportButton(job.id, chosen, true, "Humanoid"));
  };
  const file = (path, title, subtitle) =>
    row(
      title,
      subtitle,
      button("Save", () => download(job.id, path), { "aria-label": `Save ${path}` }),
    );
  const all = button("Save", () => download(job.id, "", `workspace-${job.id.slice(0, 8)}.zip`), {
    "aria-label": "Save everything",
  });
  return card(
    "Downloads",
    moves && trained && hint("Person is the captured motion; Humanoid is what the controller makes of it."),
    h(
      "div",
      { class: "rows" },
      moves && FORMATS.map(format),
      MAIN_FILES.filter(([path]) => sizes.has(path)).map(([path, title, what]) =>
        file(path, title, `${what} · ${size(sizes.get(path))}`),
      ),
      row("Everything", `The workspace as a zip · ${size(total)}`, all),
    ),
    fold(
      "Single files",
      h(
        "div",
        { class: "rows" },
        files.map(({ path }) => file(path, path, size(sizes.get(path)))),
      ),
    ),
  );
}
