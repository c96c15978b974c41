// Keeps a slip of the hand from costing anything: a second click, a click on a button
// that has just moved or changed its meaning, and a link that would lose typed text.

import { TYPED } from "./patch.js";
import { tell } from "./toast.js";

const SETTLE_MS = 1000;
const DOUBLE_TAP_MS = 600;
const DOUBLE_TAP_PIXELS = 32;
const SENDING_MS = 10000; // the person may have stopped the request

const posts = (form) => form?.getAttribute("method") === "post";
const acts = (button) => button?.type === "submit" && posts(button.form);
const settling = new WeakMap();

let sentAt = -Infinity;

export const hasTyped = () => Boolean(document.querySelector(`main form[method=post] :is(${TYPED})`));

// meaning is where a button is, and the state of what it acts on.
function meaning(button) {
  const { x, y } = button.getBoundingClientRect();
  return [Math.round(x), Math.round(y), button.closest("[data-state]")?.dataset.state].join(" ");
}

// carefully makes a change to the page. A button that it adds, moves or gives another meaning waits for a moment.
export function carefully(change) {
  const buttons = () => [...document.querySelectorAll("button")].filter(acts);
  const before = new Map(buttons().map((button) => [button, meaning(button)]));
  const focused = document.activeElement;
  change();
  if (document.activeElement === document.body) focused.focus({ preventScroll: true });
  for (const button of buttons().filter((button) => before.get(button) !== meaning(button))) {
    button.toggleAttribute("data-settling", true);
    clearTimeout(settling.get(button));
    settling.set(button, setTimeout(() => button.removeAttribute("data-settling"), SETTLE_MS));
  }
}

// isSecond reports whether a click is the second of a pair, which may have begun on the page before.
// A mouse's clicks come counted, and taps do not.
function isSecond(click) {
  if (click.pointerType !== "touch") return click.detail > 1;
  const [at, x, y] = JSON.parse(sessionStorage.getItem("tap")) ?? [];
  sessionStorage.setItem("tap", JSON.stringify([Date.now(), click.clientX, click.clientY]));
  return Date.now() - at < DOUBLE_TAP_MS && Math.hypot(click.clientX - x, click.clientY - y) < DOUBLE_TAP_PIXELS;
}

const losesText = (link, click) => link.closest(".app") && hasTyped() && !link.matches("[data-discards], [href^='#'], [target], [download]") && !(click.ctrlKey || click.metaKey || click.shiftKey);

document.addEventListener("click", (click) => {
  const button = click.target.closest("button");
  const link = click.target.closest("a[href]");
  if ((isSecond(click) && acts(button)) || button?.hasAttribute("data-settling")) {
    click.preventDefault();
    click.stopImmediatePropagation();
  } else if (link && losesText(link, click)) {
    click.preventDefault();
    tell("What you typed has not been sent.", { leaveFor: link.href });
  }
}, { capture: true });

// One form is sent at a time. A script that sends a form itself has prevented the default by now.
addEventListener("submit", (event) => {
  if (event.defaultPrevented || !posts(event.target)) return;
  if (performance.now() - sentAt < SENDING_MS) return event.preventDefault();
  sentAt = performance.now();
});

addEventListener("pageshow", () => (sentAt = -Infinity));

document.addEventListener("input", ({ target }) => {
  if (target.closest("#batch")) return; // a batch keeps its ticks in its address
  target.toggleAttribute("data-typed", target.matches("[type=checkbox], [type=radio]") ? target.checked !== target.defaultChecked : target.value !== target.defaultValue);
});

// Where one form has many buttons, Enter presses that of the field's own section, if it has only one.
document.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.isComposing || event.repeat || !event.target.matches("#decision input")) return;
  const buttons = event.target.closest("section").querySelectorAll("button[formaction]:not(.aside)");
  if (buttons.length === 1 && buttons[0].checkVisibility()) buttons[0].click();
});

// Until this is set, the style sheet has every button wait for a moment after the page appears.
document.documentElement.dataset.guarded = "";
