// The study file's editor: line numbers, and going to a line.

import { element } from "./common.js";

export function attachEditor(root) {
  const numbers = root.querySelector("pre");
  const text = root.querySelector("textarea");
  let marked = 0;

  function number() {
    const labels = text.value.split("\n").map((_, index) => String(index + 1));
    numbers.replaceChildren(...labels.flatMap((label) => [Number(label) === marked ? element("mark", {}, label) : label, "\n"]));
    numbers.scrollTop = text.scrollTop;
  }

  function show(line) {
    const lines = text.value.split("\n");
    marked = Math.min(line, lines.length);
    const start = lines.slice(0, marked - 1).reduce((sum, earlier) => sum + earlier.length + 1, 0);
    const indent = lines[marked - 1].search(/\S|$/);
    // Nothing is selected, since the next key would replace it.
    text.setSelectionRange(start + indent, start + indent);
    text.focus({ preventScroll: true });
    text.scrollTop = (marked - text.rows / 3) * parseFloat(getComputedStyle(text).lineHeight);
    number();
  }

  text.oninput = number;
  text.onscroll = () => (numbers.scrollTop = text.scrollTop);
  for (const button of document.querySelectorAll("[data-show-line]")) {
    button.onclick = () => show(Number(button.dataset.showLine));
  }
  number();
  if (root.dataset.faultyLine) show(Number(root.dataset.faultyLine));
}
