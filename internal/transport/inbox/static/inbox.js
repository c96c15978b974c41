// Keeps a page current. It drops nothing that a person has typed, and a list's
// rows keep their places. Every page is whole without it.

import { patch, remember } from "./patch.js";
import { carefully, hasTyped } from "./slips.js";
import { keepClear, tell } from "./toast.js";

const POLL_MS = 1000;
const RETRY_MS = 3000;
const STALE_MS = 19000; // holds and time left change without any event
const MAX_LISTED = 100;
const NO_ANSWER = "No answer came. Reload to see where things stand.";

const page = document.body.dataset;
const main = document.querySelector("main");
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const kind = (item) => item.dataset.kind ?? "order";
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const tellOfList = (message) => tell(message, { reload: true, brief: true });
const isNew = (row) => Number(row.querySelector("[data-proposed]")?.dataset.proposed) >= Number(page.made);

let shown = page.live === "offer" && signature(main);
let refreshedAt = Date.now();
let refreshing = Promise.resolve();

class SignedOut extends Error {}

// signature is what a page says, apart from what is updated in place.
function signature(root) {
  const copy = root.cloneNode(true);
  all("[data-fresh]", copy).forEach((part) => part.remove());
  return copy.textContent;
}

async function get(address) {
  const response = await fetch(page.home + address, { cache: "no-store", redirect: "manual" });
  if (response.type === "opaqueredirect") throw new SignedOut();
  if (!response.ok) throw new Error(response.statusText);
  return response;
}

const parse = async (response) => new DOMParser().parseFromString(await response.text(), "text/html");

// refresh takes turns, so that an older answer never lands on a newer one.
function refresh() {
  refreshing = refreshing.then(update, update);
  return refreshing;
}

async function update() {
  const fresh = await parse(await get(page.live ? page.source : "/frame"));
  const standings = page.live === "list" && (await standingsOfAbsent(fresh));
  carefully(() => {
    updateParts(fresh);
    if (page.live === "list") updateList(fresh, standings);
    if (page.live === "swap") updateWhole(fresh.querySelector("main"));
    if (page.live === "offer") offerLatest(fresh.querySelector("main"));
  });
  const paused = fresh.body.dataset.paused;
  if (paused !== page.paused) tell(paused === "true" ? "The account was paused." : "The account was resumed.", { brief: true });
  page.paused = paused;
  page.sequence = fresh.body.dataset.sequence;
  refreshedAt = Date.now();
  keepClear();
}

// updateParts patches what every page keeps current, such as its frame.
function updateParts(fresh) {
  const parts = new Map(all("[data-fresh]", fresh).map((part) => [part.dataset.fresh, part]));
  for (const part of all("[data-fresh]")) {
    const now = parts.get(part.dataset.fresh);
    if (now) patch(part, now.cloneNode(true));
  }
}

// standingsOfAbsent asks what became of the rows that the list has lost.
async function standingsOfAbsent(fresh) {
  const listed = new Set(all("[data-order]", fresh).map((row) => row.dataset.order));
  const absent = all("[data-order]").filter((row) => !listed.has(row.dataset.order) && !("closed" in row.dataset));
  const query = new URLSearchParams(absent.map((row) => [kind(row), row.dataset.order]));
  return absent.length ? (await get(`/standing?${query}`)).json() : {};
}

// updateList adds rows below all else, and leaves the others their room.
function updateList(fresh, standings) {
  const rows = all("[data-order]");
  const listed = new Map(all("[data-order]", fresh).map((row) => [row.dataset.order, row]));
  const unlisted = proposedElsewhere(fresh, listed);
  for (const row of rows) {
    const now = listed.get(row.dataset.order);
    if (now) updateRow(row, now);
    else markAbsent(row, standings[row.dataset.order]);
    listed.delete(row.dataset.order);
  }
  const [was, now] = [document, fresh].map((root) => root.getElementById("arrivals").dataset);
  if (unlisted) tellOfList("New orders are waiting on another page.");
  else if (now.total - was.total > listed.size) tellOfList("More orders are waiting on another page.");
  Object.assign(was, now);
  const empty = [document, fresh].map((root) => root.getElementById("empty"));
  if (empty[0] && empty[1]) patch(...empty);
  if (listed.size) addRows([...listed.values()], rows.length);
}

// proposedElsewhere reports whether an order has been proposed that this page of the list does not hold.
function proposedElsewhere(fresh, listed) {
  const [was, now] = [document, fresh].map((root) => root.getElementById("arrivals").dataset);
  return Number(now.proposed) > Number(was.proposed) && Number(now.proposed) >= Number(page.made) && !listed.has(now.newest);
}

// addRows calls new only what was proposed since the page was opened. Others have moved up from a later page, or begun to wait again.
function addRows(arrived, before) {
  const fitting = arrived.slice(0, MAX_LISTED - before);
  document.getElementById("empty")?.remove();
  document.getElementById("arrivals").append(...fitting.map(remember));
  const added = all("#arrivals > :not(.moved)").filter(isNew);
  const noun = added.every((row) => kind(row) === "order") ? "order" : "question";
  if (fitting.length < arrived.length) tellOfList("More orders are waiting.");
  else if (!fitting.some(isNew)) return;
  else if (before) tellOfList(`${added.length} new ${noun}${added.length === 1 ? "" : "s"} at the end.`);
  else tell(`New ${noun}s are waiting.`, { brief: true });
}

function updateRow(row, now) {
  const { state, label } = now.dataset;
  if (state !== (row.dataset.now ?? row.dataset.state)) {
    row.style.minHeight = `${row.getBoundingClientRect().height}px`;
    mark(row, { state, label }, false);
  }
  patch(row, now);
}

function markAbsent(row, now) {
  if (!now || now.state === (row.dataset.now ?? row.dataset.state)) return;
  mark(row, now, now.state !== row.dataset.state);
  if (!/^(DRAFT|ACTIVE|APPROVED|SENDING|UNKNOWN)/.test(now.state)) row.dataset.closed = "";
}

// mark notes that a row has changed. One that has moved off the list says what became of it, in place of its buttons.
function mark(row, now, moved) {
  if (row.querySelector(".actions :focus")) row.focus({ preventScroll: true });
  row.dataset.now = now.state;
  row.classList.toggle("moved", moved);
  for (const tick of all("[name=order]", row)) Object.assign(tick, { checked: tick.checked && !moved, disabled: moved });
  row.querySelector(".since").textContent = moved ? `Now: ${now.label}` : "";
  if (now.label !== row.dataset.label) tellOfList(`${kind(row) === "order" ? "An order" : "A mandate"} is now: ${now.label}.`);
}

// updateWhole says what has changed only to someone who may be deciding.
function updateWhole(fresh) {
  const [was, now] = [main, fresh].map((root) => ({ ...root.querySelector(".order")?.dataset }));
  const deciding = hasTyped() || main.querySelector("[data-pending]");
  const effect = fresh.querySelector("[data-pending]")?.textContent ?? "";
  patch(main, fresh);
  if (deciding && now.state !== was.state) tell(`This ${now.kind ?? "order"} is now: ${now.label}. ${effect}`.trim(), { brief: true });
}

function offerLatest(fresh) {
  const before = shown;
  shown = signature(fresh);
  if (shown !== before) tell("This page has changed.", { reload: true });
}

// sendInPlace sends a form without leaving, so that a list keeps still and typed text stays.
async function sendInPlace(form) {
  const body = new URLSearchParams(new FormData(form));
  const response = await fetch(form.action, { method: "POST", body, redirect: "manual" });
  const refused = response.type !== "opaqueredirect" && (await parse(response)).querySelector("[role=alert] p");
  await refresh().catch(() => {}); // follow reports a lost connection
  if (response.type !== "opaqueredirect") tell(refused?.textContent ?? NO_ANSWER);
}

async function follow() {
  for (let lost = false; ; await sleep(lost ? RETRY_MS : POLL_MS)) {
    if (document.hidden) continue;
    try {
      if (lost) {
        await refresh();
        tell("Connected again.", { brief: true });
      }
      lost = false;
      const sequence = await (await get(`/changes?after=${page.sequence}`)).json();
      if (sequence > Number(page.sequence) || Date.now() - refreshedAt > STALE_MS) await refresh();
    } catch (error) {
      if (error instanceof SignedOut) return tell("You are signed out.", { reload: true });
      await sleep(POLL_MS); // leaving the page also ends a request
      if (!lost) tell("No connection, so this page may be out of date.");
      lost = true;
    }
  }
}

document.addEventListener("submit", async (event) => {
  const busy = event.target.closest(hasTyped() ? "[data-order], [data-fresh]" : "[data-order]");
  if (!busy) return;
  event.preventDefault();
  if (busy.ariaBusy === "true") return;
  busy.ariaBusy = "true";
  await sendInPlace(event.target).catch(() => tell(NO_ANSWER));
  busy.ariaBusy = null;
});

if (page.sequence) {
  remember(document.body);
  follow();
}
