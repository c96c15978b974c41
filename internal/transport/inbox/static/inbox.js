// Keeps a page current. It moves nothing that a person may be about to press,
// and drops nothing that they have typed. Every page is whole without it.

const POLL_MS = 1000;
const RETRY_MS = 3000;
const STALE_MS = 19000; // holds and time left change without any event
const MAX_LISTED = 100;

const page = document.body.dataset;
const main = document.querySelector("main");
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const kind = (item) => item.dataset.kind ?? "order";
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

let shown = signature(main);
let refreshedAt = Date.now();
let typed = false;
let refreshing = Promise.resolve();

class SignedOut extends Error {}

// signature is what a page says, apart from what is updated in place.
function signature(root) {
  const copy = root.cloneNode(true);
  all("[data-fresh]", copy).forEach((part) => part.remove());
  return copy.innerHTML;
}

function tell(message, offer = true) {
  const news = document.getElementById("news");
  if (news.textContent !== message) news.textContent = message;
  document.getElementById("latest").hidden = !offer || !message;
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
  const fresh = await parse(await get(page.source));
  const parts = new Map(all("[data-fresh]", fresh).map((part) => [part.dataset.fresh, part]));
  for (const part of all("[data-fresh]")) {
    const now = parts.get(part.dataset.fresh);
    if (!now) continue;
    part.className = now.className;
    if (part.textContent !== now.textContent) part.textContent = now.textContent;
  }
  if (page.live === "list") await updateList(fresh);
  else updateWhole(fresh.querySelector("main"));
  const paused = fresh.body.dataset.paused;
  if (paused !== page.paused) tell(paused === "true" ? "The account was paused." : "The account was resumed.");
  page.paused = paused;
  page.sequence = fresh.body.dataset.sequence;
  refreshedAt = Date.now();
}

// updateList adds new orders below all else, and leaves the others their room.
async function updateList(fresh) {
  const rows = all("[data-order]");
  const listed = new Map(all("[data-order]", fresh).map((row) => [row.dataset.order, row]));
  const absent = rows.filter((row) => !listed.has(row.dataset.order) && !("closed" in row.dataset));
  const query = new URLSearchParams(absent.map((row) => [kind(row), row.dataset.order]));
  const standings = absent.length ? await (await get(`/standing?${query}`)).json() : {};
  for (const row of rows) {
    mark(row, listed.get(row.dataset.order)?.dataset ?? standings[row.dataset.order]);
    listed.delete(row.dataset.order);
  }
  if (arrivedElsewhere(fresh, listed.size)) tell("New orders are waiting on another page.");
  if (!listed.size) return;
  const arrivals = [...listed.values()].slice(0, MAX_LISTED - rows.length);
  document.getElementById("empty")?.remove();
  document.getElementById("arrivals").append(...arrivals);
  const added = all("#arrivals > *");
  const noun = added.every((row) => kind(row) === "order") ? "order" : "question";
  if (arrivals.length < listed.size) tell("More orders are waiting.");
  else if (rows.length) tell(`${added.length} new ${noun}${added.length === 1 ? "" : "s"} at the end.`);
  else tell(`New ${noun}s are waiting.`, false);
}

// arrivedElsewhere reports whether an order has come that this page of the list does not hold.
function arrivedElsewhere(fresh, arrivedHere) {
  const [was, now] = [document, fresh].map((root) => root.getElementById("arrivals").dataset);
  const unlisted = Number(now.proposed) > Number(was.proposed) && !all("[data-order]", fresh).some((row) => row.dataset.order === now.newest);
  const grown = now.total - was.total > arrivedHere;
  Object.assign(was, now);
  return unlisted || grown;
}

function countTicks() {
  const ticked = document.getElementById("ticked");
  if (ticked) ticked.textContent = `${all("[name=order]:checked").length} ticked`;
}

function mark(row, now) {
  if (!now || now.state === (row.dataset.now ?? row.dataset.state)) return;
  const moved = now.state !== row.dataset.state;
  if (moved && row.querySelector(".actions :focus")) row.focus({ preventScroll: true });
  row.dataset.now = now.state;
  row.classList.toggle("moved", moved);
  for (const tick of all("[name=order]", row)) Object.assign(tick, { checked: false, disabled: moved });
  countTicks();
  row.querySelector(".since").textContent = moved ? `Now: ${now.label}` : "";
  if (!/^(DRAFT|ACTIVE|APPROVED|SENDING|UNKNOWN)/.test(now.state)) row.dataset.closed = "";
  tell(`${kind(row) === "order" ? "An order" : "A mandate"} is now: ${now.label}.`);
}

// updateWhole replaces the content only where nobody can be in the middle of using it.
function updateWhole(fresh) {
  const next = signature(fresh);
  if (next === shown) return;
  const busy = typed || !getSelection().isCollapsed ||
    main.querySelector(":focus, details[open], :is(a, button, label, summary):hover");
  const deciding = main.querySelector("[data-pending]") || fresh.querySelector("[data-pending]");
  if (page.live === "swap" && !busy && !deciding) {
    shown = next;
    main.replaceChildren(...fresh.childNodes);
    return tell("");
  }
  const [was, now] = [main, fresh].map((root) => root.querySelector(".order")?.dataset);
  tell(now && now.state !== was.state ? `This ${now.kind ?? "order"} is now: ${now.label}.` : "This page has changed.");
}

// decideInPlace sends a list's form without leaving, so that the list keeps still.
async function decideInPlace(form) {
  const body = new URLSearchParams(new FormData(form));
  const response = await fetch(form.action, { method: "POST", body, redirect: "manual" });
  const refused = response.type !== "opaqueredirect" && (await parse(response)).querySelector("[role=alert]");
  await refresh().catch(() => {}); // follow reports a lost connection
  if (response.type !== "opaqueredirect") tell(refused?.textContent ?? "No answer came. Open the order to see where it stands.");
}

async function follow() {
  for (let lost = false; ; await sleep(lost ? RETRY_MS : POLL_MS)) {
    if (document.hidden) continue;
    try {
      if (lost) {
        await refresh();
        tell("Connected again.");
      }
      lost = false;
      const sequence = await (await get(`/changes?after=${page.sequence}`)).json();
      if (sequence > Number(page.sequence) || Date.now() - refreshedAt > STALE_MS) await refresh();
    } catch (error) {
      if (error instanceof SignedOut) return tell("You are signed out.");
      lost = true;
      await sleep(POLL_MS); // leaving the page also ends a request
      tell("No connection, so this page may be out of date.", false);
    }
  }
}

main.addEventListener("input", () => {
  typed = true;
  countTicks();
});

main.addEventListener("submit", async (event) => {
  const row = event.target.closest("[data-order]");
  if (!row) return;
  event.preventDefault();
  if (row.ariaBusy === "true") return;
  row.ariaBusy = "true";
  await decideInPlace(event.target).catch(() => tell("No answer came. Open the order to see where it stands."));
  row.ariaBusy = null;
});

if (page.live) follow();
