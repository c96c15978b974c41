// Has a passkey made, or has one sign, between the press of a button and the sending of its form.

const ES256 = -7, ED25519 = -8, RS256 = -257;
const { home = "", source } = document.body.dataset;

const bytes = (text) => Uint8Array.from(atob(text.replaceAll("-", "+").replaceAll("_", "/")), (c) => c.charCodeAt(0));
const text = (buffer) => btoa(String.fromCharCode(...new Uint8Array(buffer))).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
const hex = (buffer) => [...new Uint8Array(buffer)].map((byte) => byte.toString(16).padStart(2, "0")).join("");

let busy = false;

class Told extends Error {}

async function ask(button, fields) {
  const about = button.dataset.passkey;
  const body = new URLSearchParams({ about, id: button.dataset.id ?? "", origin: location.origin, from: source ?? fields.get("next") });
  for (const name of ["form_token", "digest"]) body.set(name, fields.get(name) ?? "");
  const response = await fetch(about === "sign-in" ? "/login/passkey/ask" : `${home}/passkeys/ask`, { method: "POST", body });
  if (!response.ok) throw new Told("Nothing was done. Reload the page, and sign in again if it asks.");
  return response.json();
}

async function make({ relying_party: id, user }) {
  const made = await navigator.credentials.create({ publicKey: {
    rp: { id, name: "Countersign" },
    user: { id: new TextEncoder().encode(user.id), name: user.name, displayName: user.name },
    challenge: crypto.getRandomValues(new Uint8Array(32)), // no attestation is asked for, so nothing checks it
    pubKeyCredParams: [ES256, ED25519, RS256].map((alg) => ({ type: "public-key", alg })),
    authenticatorSelection: { residentKey: "preferred", userVerification: "required" },
  } });
  const key = made.response.getPublicKey();
  if (!key) throw new Told("This browser cannot read the key that the authenticator made. Try another browser or authenticator.");
  localStorage.setItem(`passkey ${hex(await crypto.subtle.digest("SHA-256", key))}`, "made here");
  return { passkey: JSON.stringify({ id: text(made.rawId), public_key: text(key) }) };
}

async function sign({ challenge, relying_party: rpId, passkeys, digest, expires_at }) {
  const { rawId, response } = await navigator.credentials.get({ publicKey: {
    challenge: bytes(challenge), rpId, userVerification: "required",
    allowCredentials: passkeys.map((id) => ({ type: "public-key", id: bytes(id) })),
  } });
  return {
    user: new TextDecoder().decode(response.userHandle ?? undefined),
    passkey: JSON.stringify({
      digest, expires_at, passkey: text(rawId),
      client_data: text(response.clientDataJSON), authenticator_data: text(response.authenticatorData), signature: text(response.signature),
    }),
  };
}

// The form is sent as it stood at the press, since the page may have moved on while the person signed.
async function press(button, fields) {
  const action = button.hasAttribute("formaction") ? button.formAction : button.form.action;
  const ceremony = await ask(button, fields);
  if (ceremony.error) throw new Told(ceremony.error);
  if (ceremony.move_to) return location.assign(ceremony.move_to);
  if (!navigator.credentials) throw new Told("This browser has no passkeys. Use another.");
  const answer = await (ceremony.user ? make(ceremony) : sign(ceremony));
  if (!home && localStorage.home) answer.replaces = `${localStorage.home}/`;
  const form = Object.assign(document.createElement("form"), { method: "post", action, hidden: true });
  for (const [name, value] of [...fields, ...Object.entries(answer)]) form.append(Object.assign(document.createElement("input"), { type: "hidden", name, value }));
  document.body.append(form);
  HTMLFormElement.prototype.submit.call(form);
}

function explain(error) {
  if (error instanceof Told) return error.message;
  if (error.name === "NotAllowedError") return "No passkey was used, so nothing was done. It was cancelled, it took too long, or this device has none that fits. Try again.";
  return `Nothing was done, because of this: ${error.message}`;
}

document.addEventListener("submit", async (event) => {
  const button = event.submitter;
  if (!button?.dataset.passkey) return;
  event.preventDefault();
  if (busy) return;
  busy = true;
  document.getElementById("passkey-fault")?.remove();
  await press(button, new FormData(event.target)).catch((error) => {
    const fault = Object.assign(document.createElement("p"), { id: "passkey-fault", className: "notice bad", role: "alert", textContent: explain(error) });
    button.parentElement.after(fault);
    fault.scrollIntoView({ block: "nearest" });
  });
  busy = false;
});

for (const key of document.querySelectorAll("[data-fingerprint]")) key.toggleAttribute("data-made-here", `passkey ${key.dataset.fingerprint}` in localStorage);
