// The parts that several pages use.

import { h } from "./dom.js";
import { refresh, tell } from "./screen.js";
import { STATES, isActive, jobName, percent, when } from "./words.js";

export const go = (path) => location.assign(`#${path}`);
export const card = (title, ...content) => h("section", { class: "card", key: title }, h("h2", {}, title), content);
export const hint = (...text) => h("p", { class: "quiet" }, text);
export const back = (path, text) => h("a", { class: "back", href: `#${path}` }, `‹ ${text}`);
export const bar = (share, label) => h("progress", { max: 1, value: share, "aria-label": label });
export const pill = (job) => h("span", { class: `pill ${job.state}` }, STATES[job.state]);
export const fold = (summary, ...content) => h("details", {}, h("summary", {}, summary), content);

/** Do what the user asked for; then show why it was refused, or the page as it now is. */
async function act(action) {
  tell(null);
  try {
    await action();
  } catch (error) {
    tell(error);
  }
  refresh();
}

/** With a `question`, it asks first. */
export function button(text, action, { question, ...attributes } = {}) {
  const onclick = () => (!question || confirm(question)) && act(action);
  return h("button", { type: "button", onclick, ...attributes }, text);
}

/** `action` gets the FormData and the form. */
export function form(attributes, action, ...content) {
  function onsubmit(event) {
    event.preventDefault();
    act(() => action(new FormData(event.target), event.target));
  }
  return h("form", { ...attributes, onsubmit }, content);
}

export const field = (label, attributes) => h("label", { class: "field" }, label, h("input", attributes));

/** One line on which something new gets its name. */
export function namingForm(label, placeholder, create) {
  const input = { name: "name", placeholder, "aria-label": label, maxlength: 60, required: true, autocomplete: "off" };
  async function submit(values, element) {
    await create(values.get("name"));
    element.reset();
  }
  return form({ class: "inline" }, submit, h("input", input), h("button", {}, label));
}

/** Copies by selecting, since `navigator.clipboard` is not there over plain HTTP. */
export function copyButton(label, text) {
  function onclick(event) {
    const holder = h("textarea", { class: "unseen", readonly: true }, text);
    document.body.append(holder);
    holder.select();
    holder.setSelectionRange(0, text.length);
    event.target.textContent = document.execCommand("copy") ? "Copied" : "Could not copy";
    holder.remove();
  }
  return h("button", { type: "button", onclick }, label);
}

export function linkRow(path, key, title, subtitle, end) {
  const text = h("span", { class: "grow" }, h("b", {}, title), h("small", {}, subtitle));
  return h("a", { class: "row", href: `#${path}`, key }, text, end, h("span", { class: "quiet" }, "›"));
}

/** A job of one of `rooms` is shown with that room's name. */
export function jobList(jobs, rooms = []) {
  const place = (job) => rooms.find(({ id }) => id === job.room)?.name;
  const subtitle = (job) =>
    [isActive(job) && percent(job.progress), place(job), when(job.created)].filter(Boolean).join(" · ");
  const row = (job) => linkRow(`/jobs/${job.id}`, job.id, jobName(job), subtitle(job), pill(job));
  return h("div", { class: "rows" }, jobs.map(row));
}
