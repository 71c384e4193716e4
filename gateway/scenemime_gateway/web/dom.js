// Builds elements, and brings those on the screen up to date. Text is only ever put into text nodes.

const HANDLERS = ["onclick", "onsubmit"];

/** An element. Attributes that are false, null or undefined are left out; such children keep their place, empty. */
export const h = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const absent = (value) => value === false || value === null || value === undefined;

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (HANDLERS.includes(name)) element[name] = value;
    else if (!absent(value)) element.setAttribute(name === "key" ? "data-key" : name, value === true ? "" : value);
  }
  element.append(...children.flat(Infinity).map((child) => (absent(child) ? "" : child)));
  return element;
}

/** Make `shown` look like `wanted`, keeping its nodes: what is typed, focused, unfolded or playing stays so. */
export function morph(shown, wanted) {
  if (shown.nodeType === Node.TEXT_NODE) {
    if (shown.data !== wanted.data) shown.data = wanted.data;
    return;
  }
  for (const name of new Set([...shown.getAttributeNames(), ...wanted.getAttributeNames()])) {
    const value = wanted.getAttribute(name);
    if (name === "open" || value === shown.getAttribute(name)) continue;
    if (value === null) shown.removeAttribute(name);
    else shown.setAttribute(name, value);
  }
  for (const name of HANDLERS) shown[name] = wanted[name];
  morphChildren(shown, [...wanted.childNodes]);
}

const keyOf = (node) => node.dataset?.key;

function morphChildren(parent, children) {
  const keys = new Set(children.map(keyOf));
  let next = parent.firstChild;
  const drop = () => {
    const gone = next;
    next = next.nextSibling;
    gone.remove();
  };
  for (const child of children) {
    while (next && keyOf(child) && keyOf(next) && !keys.has(keyOf(next))) drop();
    if (next?.nodeName === child.nodeName && keyOf(next) === keyOf(child)) {
      morph(next, child);
      next = next.nextSibling;
    } else {
      parent.insertBefore(child, next);
      if (next && !(keyOf(next) && keys.has(keyOf(next)))) drop();
    }
  }
  while (next) drop();
}
