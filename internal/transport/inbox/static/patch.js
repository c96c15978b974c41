// Brings a part of the page to what the server says now. It changes only what the server
// has changed, so typed text, focus, open folds and whatever a script added all stay.

// TYPED matches a field that holds a person's text: just typed, or sent back by the server.
export const TYPED = "[data-typed], [data-kept]";

// served has each node as the server last gave it, without its children.
const served = new WeakMap();
// adrift has the note in each part that the server has dropped, and that is kept for its typed text.
const adrift = new WeakMap();

export function remember(node) {
  served.set(node, node.cloneNode(false));
  node.childNodes.forEach(remember);
  return node;
}

// identity never lets one field or button turn into another.
function identity(node) {
  if (node.nodeType !== Node.ELEMENT_NODE) return node.nodeName;
  return [node.nodeName, ...["id", "name", "action", "formaction", "data-fresh"].map((name) => node.getAttribute(name)), node.matches("div") && node.classList[0]].join(" ");
}

// patch takes nodes out of fresh. A form's sequence follows only the state that it is about.
export function patch(node, fresh, moved = false) {
  const was = served.get(node);
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (node.data !== fresh.data) node.data = fresh.data;
    return;
  }
  if (node.matches("[data-kept], [aria-invalid], [name=next]") || (node.matches("[name=sequence]") && !moved)) return;
  moved ||= was.dataset.state !== fresh.dataset.state;
  for (const name of new Set([...was.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (value === was.getAttribute(name)) continue;
    if (value === null) node.removeAttribute(name);
    else node.setAttribute(name, value);
  }
  served.set(node, fresh.cloneNode(false));
  patchChildren(node, fresh, moved);
}

function patchChildren(parent, fresh, moved) {
  const unmatched = new Map();
  for (const child of [...parent.childNodes].reverse()) {
    if (!served.has(child) || child.matches?.("[data-stays]")) continue;
    const key = identity(served.get(child));
    if (!unmatched.has(key)) unmatched.set(key, []);
    unmatched.get(key).push(child);
  }
  const wanted = new Set();
  for (const next of [...fresh.childNodes]) {
    const child = unmatched.get(identity(next))?.pop();
    if (child) {
      restore(child);
      patch(child, next, moved);
    }
    wanted.add(child ?? remember(next));
  }
  [...unmatched.values()].flat().forEach(drop);

  let place = parent.firstChild;
  for (const child of wanted) {
    // Blank text gives way, so that an element that stays is not lifted out and put back.
    while (place && place !== child && (!wanted.has(place) || (place.nodeType === Node.TEXT_NODE && child.nodeType !== Node.TEXT_NODE && child.parentNode === parent))) place = place.nextSibling;
    if (place === child) place = place.nextSibling;
    else parent.insertBefore(child, place);
  }
}

const controls = (part) => part.querySelectorAll("input, textarea, select");

// drop keeps a part that holds typed text, cut off from its form.
function drop(part) {
  if (!part.querySelector?.(TYPED)) return part.remove();
  if (adrift.has(part)) return;
  const note = Object.assign(document.createElement("p"), { className: "notice warn", textContent: "This cannot be done as things stand. What you typed has not been sent." });
  adrift.set(part, note);
  part.append(note);
  part.toggleAttribute("data-adrift", true);
  for (const control of controls(part)) control.setAttribute("form", "");
}

function restore(part) {
  if (!adrift.has(part)) return;
  adrift.get(part).remove();
  adrift.delete(part);
  part.removeAttribute("data-adrift");
  for (const control of controls(part)) control.removeAttribute("form");
}
