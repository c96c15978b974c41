// Tells the news without moving anything, and clear of whatever can be pressed.

const BRIEF_MS = 10000;

const toast = document.querySelector(".toast");
const news = document.getElementById("news");
const latest = document.getElementById("latest");
const leave = document.getElementById("leave");

let timer;

// tell shows a message until it is closed, or for a while if it is brief. An empty one closes the toast.
// It may offer to reload the page, or to leave it for an address.
export function tell(message, { reload = false, leaveFor = "", brief = false } = {}) {
  if (news.textContent !== message) news.textContent = message;
  latest.hidden = !reload;
  leave.hidden = !leaveFor;
  leave.href = leaveFor;
  clearTimeout(timer);
  if (brief) timer = setTimeout(() => toast.matches(":hover, :focus-within") || tell(""), BRIEF_MS);
  keepClear();
}

// covered counts what the toast hides, and a decision's button for more than the rest.
function covered() {
  const box = toast.getBoundingClientRect();
  let count = 0;
  for (const control of document.querySelectorAll(":is(main, header) :is(button, a, input, textarea, select)")) {
    const { left, right, top, bottom } = control.getBoundingClientRect();
    if (left < box.right && right > box.left && top < box.bottom && bottom > box.top) count += control.matches("button") ? 100 : 1;
  }
  return count;
}

// keepClear moves the toast to the place where it hides least, and only if it hides something.
export function keepClear() {
  if (!news.textContent || toast.matches(":hover") || !covered()) return;
  const places = [toast.dataset.place, "bottom", "top", "middle"].map((place) => {
    toast.dataset.place = place;
    return { place, hidden: covered() };
  });
  toast.dataset.place = places.sort((a, b) => a.hidden - b.hidden)[0].place;
}

if (toast) {
  document.getElementById("close-news").addEventListener("click", () => tell(""));
  document.addEventListener("keydown", ({ key }) => key === "Escape" && tell(""));
  for (const event of ["scroll", "resize"]) addEventListener(event, keepClear, { passive: true });
}
