// Keyboard shortcuts. No letter decides anything: it only says which button
// Ctrl+Enter would press, so text typed into the wrong window does no harm.

const ARMED_MS = 5000;
const MODIFIERS = ["Control", "Meta", "Shift", "Alt"];

const HELP = `<dialog id="keys" class="keys" aria-labelledby="keys-title"><div class="stack"><h2 id="keys-title">Keyboard shortcuts</h2>
<dl>
<dt><kbd>j</kbd> <kbd>k</kbd></dt><dd>Go down or up the list</dd>
<dt><kbd>o</kbd></dt><dd>Open the order</dd>
<dt><kbd>n</kbd></dt><dd>Go to the next one to decide</dd>
<dt><kbd>w</kbd></dt><dd>Go back to Waiting</dd>
<dt><kbd>x</kbd></dt><dd>Tick or untick, in batch review</dd>
<dt><kbd>e</kbd></dt><dd>Change the order</dd>
<dt><kbd>/</kbd></dt><dd>Filter or search</dd>
<dt><kbd>a</kbd>, then <kbd>Ctrl</kbd>+<kbd>Enter</kbd></dt><dd>Approve</dd>
<dt><kbd>d</kbd>, then <kbd>Ctrl</kbd>+<kbd>Enter</kbd></dt><dd>Decline</dd>
</dl>
<p class="quiet">On a Mac, <kbd>⌘</kbd> does for <kbd>Ctrl</kbd>. Any other key cancels.</p>
<label class="choice"><input type="checkbox" id="keys-on" checked>Use shortcuts in this browser</label>
<div><button type="button" id="keys-close">Close</button></div></div></dialog>
<p id="armed" class="armed" role="status"></p>`;

const page = document.body.dataset;
if (page.home) document.body.insertAdjacentHTML("beforeend", HELP);
const help = document.getElementById("keys");
const prompt = document.getElementById("armed");
const main = document.querySelector("main");
const cards = () => [...main.querySelectorAll("article[data-order]")];
const current = () => document.activeElement.closest("article[data-order]");
const usable = (button) => button?.isConnected && !button.disabled && button.checkVisibility({ visibilityProperty: true });
const enabled = () => localStorage.getItem("shortcuts") !== "off";

let armed;

function step(by) {
  const list = cards();
  const card = current() ? list[list.indexOf(current()) + by] : list.find((one) => one.getBoundingClientRect().top >= 0) ?? list.at(-1);
  card?.focus({ preventScroll: true });
  card?.scrollIntoView({ block: "nearest" });
}

// meaning is all that a press of a button would send, and the state of what it is about.
const meaning = (button) => new URLSearchParams(new FormData(button.form)) + button.closest("[data-state]")?.dataset.state;

function arm(verb) {
  const batch = verb === "approve" && main.querySelector("#batch [value=approve]");
  const within = page.live === "list" ? current() : main;
  const does = (button) => (button.getAttribute("formaction") ?? button.form?.getAttribute("action"))?.endsWith(`/${verb}`);
  const button = batch || [...(within?.querySelectorAll("button") ?? [])].find((one) => does(one) && usable(one));
  if (!button) return;
  const what = batch ? document.getElementById("tally") : within.querySelector(".headline");
  const name = what?.innerText.replaceAll("\n", ", ") ?? "";
  armed = { button, meant: meaning(button), timer: setTimeout(disarm, ARMED_MS) };
  button.classList.add("aimed");
  button.scrollIntoView({ block: "nearest" });
  prompt.textContent = `Press Ctrl+Enter to ${verb}: ${name}`;
}

function disarm() {
  if (!armed) return;
  clearTimeout(armed.timer);
  armed.button.classList.remove("aimed");
  prompt.textContent = "";
  armed = undefined;
}

function reach(field) {
  const folded = field?.closest("details");
  if (folded) folded.open = true;
  field?.focus();
}

// The filter of the list that was last seen goes with "next" and the way back.
function filter() {
  if (page.live !== "list") return new URLSearchParams(sessionStorage.getItem("filter") ?? "");
  return new URLSearchParams([...new URLSearchParams(location.search)].filter(([name]) => ["agent", "tool", "label"].includes(name)));
}

const actions = {
  j: () => step(1),
  k: () => step(-1),
  o: () => current()?.querySelector("a.open").click(),
  x: () => current()?.querySelector("[name=order]")?.click(),
  n: () => location.assign(document.getElementById("next")?.href ?? `${page.home}/next?${filter()}`),
  w: () => location.assign(`${page.home}/?${filter()}`),
  e: () => reach(main.querySelector("#edit :is(input:not([type=hidden]), textarea, select)")),
  "/": () => reach(main.querySelector(".filters :is(input:not([type=hidden]), select)")),
  a: () => arm("approve"),
  d: () => arm("decline"),
};

function press(event) {
  if (MODIFIERS.includes(event.key)) return;
  const aimed = armed;
  disarm();
  if (aimed && event.key === "Enter" && (event.ctrlKey || event.metaKey) && !event.repeat) {
    event.preventDefault();
    if (usable(aimed.button) && meaning(aimed.button) === aimed.meant) aimed.button.click();
    return;
  }
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || help.open) return;
  if (event.target.closest("input:not([type=checkbox]), textarea, select")) return;
  if (event.repeat && event.key !== "j" && event.key !== "k") return;
  const action = event.key === "?" ? () => help.showModal() : enabled() && Object.hasOwn(actions, event.key) && actions[event.key];
  if (!action) return;
  event.preventDefault();
  action();
}

if (help) {
  const choice = document.getElementById("keys-on");
  choice.checked = enabled();
  choice.addEventListener("change", () => localStorage.setItem("shortcuts", choice.checked ? "on" : "off"));
  document.getElementById("keys-close").addEventListener("click", () => help.close());
  const opener = document.getElementById("keys-open");
  opener?.removeAttribute("hidden");
  opener?.addEventListener("click", () => help.showModal());
  document.addEventListener("keydown", press);
  document.addEventListener("pointerdown", disarm);
  window.addEventListener("blur", disarm);

  sessionStorage.setItem("filter", filter());
  const next = document.getElementById("next");
  if (next && filter().size) {
    next.href += `&${filter()}`;
    main.querySelector("a.back").search = filter();
  }
}
