// Making elements. Text goes in as `textContent` only, so that a user's names stay text.

const byId = (id) => document.getElementById(id);

/** An HTML element with these properties. A colour becomes its CSS variable `--colour`. */
function element(name, properties = {}, colour = null) {
  const made = Object.assign(document.createElement(name), properties);
  if (colour) made.style.setProperty("--colour", `rgb(${colour})`);
  return made;
}

/** A button that switches something on and off. */
function toggle(label, on, changed, colour = null) {
  const button = element(
    "button",
    { type: "button", className: colour ? "chip keyed" : "chip", textContent: label },
    colour,
  );
  button.setAttribute("aria-pressed", on);
  button.onclick = () => {
    button.setAttribute("aria-pressed", (on = !on));
    changed(on);
  };
  return button;
}

/** A legend for things that have a label and a colour. */
function legend(entries) {
  const made = element("div", { className: "legend" });
  made.append(
    ...entries.map(({ label, colour }) => element("span", { className: "keyed", textContent: label }, colour)),
  );
  return made;
}
