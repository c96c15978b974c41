// A sign-in's pages are beneath a secret path, its home. This keeps that path in
// the origin's storage, which no other port can read, so that a plain link finds it.

const { home } = document.body.dataset;
const form = document.getElementById("login");

if (home) localStorage.home = home;
else if (form && localStorage.home) {
  form.elements.replaces.value = `${localStorage.home}/`;
  if ("resume" in form.dataset) resume(localStorage.home);
}

// resume asks first whether the sign-in stands, since an ended one would lead back here.
async function resume(home) {
  document.body.hidden = true;
  const answer = await fetch(`${home}/standing`, { redirect: "manual" }).catch(() => null);
  if (answer?.ok) return location.replace(home + form.elements.next.value + location.hash);
  document.body.hidden = false;
}
