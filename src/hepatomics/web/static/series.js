// For each scan of a patient, the list of the series that its folder holds.

import { ask, element } from "./common.js";

function follow(form, scan, name) {
  const typed = form.elements.namedItem(name);
  let shown = typed, latest = 0;

  function show(control) {
    const hadFocus = document.activeElement === shown;
    if (control !== shown) shown.replaceWith(control);
    shown = control;
    if (hadFocus) control.focus();
  }

  async function list(chosen) {
    const turn = ++latest;
    typed.value = chosen;
    typed.placeholder = scan.value ? "Reading the folder…" : "";
    show(typed);
    const address = `/series?${new URLSearchParams({ path: scan.value })}`;
    const choices = scan.value ? await ask(address).then((reply) => reply.json(), () => []) : [];
    if (turn !== latest) return;
    typed.placeholder = "";
    if (!choices.length) return;
    const isListed = choices.some(({ value }) => value === typed.value);
    const own = typed.value && !isListed ? [{ value: typed.value, text: typed.value }] : [];
    const blank = { value: "", text: choices.length > 1 ? `Choose one of ${choices.length}…` : "Not chosen" };
    const options = [blank, ...own, ...choices].map(({ value, text }) => new Option(text, value));
    const select = element("select", { id: typed.id, name, className: "series" }, ...options);
    select.setAttribute("aria-describedby", typed.getAttribute("aria-describedby"));
    select.value = typed.value;
    show(select);
  }

  // Another folder's series of the same number may be another phase.
  scan.addEventListener("change", () => list(""));
  list(typed.value);
}

for (const form of document.querySelectorAll("[data-series]")) {
  for (const [name, scan] of Object.entries(JSON.parse(form.dataset.series))) follow(form, form.elements.namedItem(scan), name);
}
