// The service's names and numbers in plain words.

export const STATES = {
  queued: "Waiting",
  running: "Working",
  succeeded: "Done",
  failed: "Failed",
  cancelled: "Cancelled",
};
export const GOALS = { policy: "Controller", motion: "Motion", scene: "Room only" };

const STAGES = {
  mesh: "Build the room",
  anchors: "Find its landmarks",
  collision: "Make collision shapes",
  perception: "Find the person",
  calibration: "Sync and place the phones",
  fit: "Fit the body",
  import: "Import the motion",
  policy: "Train the controller",
  report: "Make the 3D view",
  export: "Write the files",
};

export const isActive = (job) => job.state === "queued" || job.state === "running";
export const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
export const percent = (share) => `${Math.floor(100 * share)}%`;
export const when = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

export function size(bytes) {
  const [unit, divisor] = bytes >= 1e9 ? ["GB", 1e9] : bytes >= 1e6 ? ["MB", 1e6] : ["kB", 1e3];
  return `${(bytes / divisor).toFixed(bytes < 100 * divisor ? 1 : 0)} ${unit}`;
}

/** A stage is named `what`, `take/what` or `take/what/phone`. */
export function stageName(name) {
  const parts = name.split("/");
  const [take, what, phone] = parts.length > 1 ? parts : [null, name];
  return `${take ? `${take}: ` : ""}${STAGES[what] ?? what}${phone ? `, phone ${phone}` : ""}`;
}

/** A message of the service without its folders, and as a sentence. A file's name keeps its letter case. */
export function sentence(message) {
  const text = message.replaceAll(/(?:uploads|jobs)\/[0-9a-f]{32}\//g, "");
  const start = /^[^:]*\.\w+:/.test(text) ? text : text.charAt(0).toUpperCase() + text.slice(1);
  return /[.!?]$/.test(start) ? start : `${start}.`;
}

export function jobName({ request }) {
  if (request.export) return `Export as ${request.export.format}`;
  const takes = [...Object.keys(request.takes), ...Object.keys(request.motions)];
  const shown = takes.length > 3 ? count(takes.length, "take") : takes.join(", ");
  const source = request.workspaces.length ? count(request.workspaces.length, "earlier job") : shown;
  return source ? `${GOALS[request.until]}: ${source}` : GOALS[request.until];
}
