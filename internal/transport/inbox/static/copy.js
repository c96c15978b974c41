// Offers a button that copies a link or a token. A browser allows that only over HTTPS or on
// loopback. Elsewhere, one click selects all of the text.

for (const button of navigator.clipboard ? document.querySelectorAll("[data-copy]") : []) {
  button.hidden = false;
  button.ariaLive = "polite";
  button.addEventListener("click", () =>
    navigator.clipboard.writeText(button.previousElementSibling.textContent).then(
      () => (button.textContent = "Copied"),
      () => getSelection().selectAllChildren(button.previousElementSibling),
    ));
}
