// Keeps a batch's total current, and its ticks in the address, so that a reload or the Back button keeps them.

import { tell } from "./toast.js";

const form = document.getElementById("batch");
const tally = document.getElementById("tally");
const page = document.body.dataset;
const boxes = () => [...form.querySelectorAll("[name=order]")];

let counted = 0;

// total adds in minor units, so that it is exact.
function total(ticked) {
  const sum = ticked.reduce((sum, box) => sum + BigInt(box.dataset.amount.replace(".", "")), 0n);
  const { amount, currency } = (ticked.find((box) => Number(box.dataset.amount)) ?? ticked[0]).dataset;
  const digits = amount.split(".")[1]?.length ?? 0;
  const unit = 10n ** BigInt(digits);
  return `${(sum / unit).toLocaleString("en-US")}${digits ? "." + String(sum % unit).padStart(digits, "0") : ""} ${currency}`;
}

function count() {
  const ticked = [...new Map(boxes().filter((box) => box.checked && !box.disabled).map((box) => [box.value, box])).values()];
  counted = ticked.length;
  const said = `${ticked.length} ticked${ticked.length ? ", " + total(ticked) : ""}`;
  if (tally.textContent !== said) tally.textContent = said;

  const address = new URL(page.source, location.origin);
  address.searchParams.delete("order");
  for (const box of ticked) address.searchParams.append("order", box.value);
  if (page.source === address.pathname + address.search) return;
  page.source = address.pathname + address.search;
  history.replaceState(null, "", page.home + page.source);
  document.getElementById("latest").href = page.home + page.source;
}

if (form && tally) {
  document.getElementById("add-up").hidden = true;
  form.addEventListener("change", ({ target }) => {
    // An order that was ticked on another page may have moved onto this one.
    for (const box of boxes()) if (box.value === target.value) box.checked = target.checked;
    count();
  });
  new MutationObserver((changes) => {
    // A box gets another value when approving its order would do something else.
    for (const { target, attributeName } of changes) if (attributeName === "value" && target.name === "order") target.checked = false;
    const before = counted;
    count();
    if (counted < before) tell("An order that you ticked has changed, and is not ticked any more.");
  }).observe(form, { subtree: true, childList: true, attributeFilter: ["disabled", "value"] });
  count();
}
