// The dialog that chooses a file in the app's folders, or uploads one into them.

import { ask, element, partsOf } from "./common.js";

const nameOf = (file) => file.webkitRelativePath || file.name;
const discard = (path) => ask(`/${path}`, { method: "DELETE", keepalive: true }).catch(() => {});

export function attachPicker(dialog) {
  const parts = partsOf(dialog);
  let input, takes, here = "", latest = 0, sending = null;

  function choose(path) {
    input.value = path;
    dialog.close();
    input.dispatchEvent(new Event("change", { bubbles: true }));
  }

  function entry(text, className, onclick) {
    return element("li", {}, element("button", { type: "button", className, onclick, tabIndex: -1 }, text));
  }

  async function show(path, find = null) {
    const turn = ++latest;
    const folder = await (await ask(`/folder?${new URLSearchParams({ path, find: find ?? "" })}`)).json();
    if (turn !== latest) return;
    here = folder.path;
    parts.where.textContent = folder.name;
    parts.entries.replaceChildren(
      ...(folder.parent === null ? [] : [entry("↑ Up", "folder", () => open(folder.parent))]),
      ...folder.entries.filter(({ is_folder }) => is_folder || takes.includes("file")).map(({ name, path, is_folder }) =>
        is_folder ? entry(`${name}/`, "folder", () => open(path)) : entry(name, "", () => choose(path)),
      ),
    );
    // The list is one stop for the Tab key; the arrow keys move within it.
    parts.entries.querySelector("button")?.setAttribute("tabindex", 0);
    const empty = folder.entries.length ? "" : "Nothing here. Upload files, or copy them into this folder.";
    parts.status.textContent = folder.more ? `${folder.more} more are not listed. Find them by name.` : empty;
    if (find !== null) return;
    parts.find.value = "";
    (parts.entries.querySelector("button") ?? parts["send-files"]).focus();
  }

  const tell = (error) => (parts.status.textContent = error.message);
  const open = (path) => show(path).catch(tell);

  /** Returns what the app said of the files whose names it could not store. */
  async function send(files, path, limit) {
    const large = files.find((file) => file.size > limit), leftOut = [];
    if (large) throw new Error(`${large.name} is too large to upload. Copy it into the app's folder instead.`);
    for (const [done, file] of files.entries()) {
      if (sending !== path) throw new Error("The upload was stopped.");
      parts.status.textContent = `Copying ${done + 1} of ${files.length}…`;
      await ask(`/${path}?${new URLSearchParams({ name: nameOf(file) })}`, { method: "PUT", body: file }).catch((error) => {
        if (!error.cause?.goes_on) throw new Error(`${nameOf(file)}: ${error.message}`);
        leftOut.push(error.message);
      });
    }
    if (leftOut.length === files.length) throw new Error(leftOut[0]);
    await ask(`/${path}`, { method: "POST" });
    return leftOut;
  }

  /** An upload that fails or is stopped leaves nothing behind. */
  async function upload(chosen) {
    const files = chosen.filter((file) => !/(^|\/)\./.test(nameOf(file)));
    if (chosen.length && !files.length) throw new Error("Files and folders whose names begin with a full stop are not uploaded.");
    if (!files.length) return;
    const { path, limit } = await (await ask("/uploads", { method: "POST" })).json();
    sending = path;
    const leftOut = await send(files, path, limit).catch(async (error) => {
      await discard(path);
      throw new Error(`${error.message} Nothing of this upload was kept.`);
    });
    if (sending !== path) return;
    sending = null;
    const [first, ...inside] = nameOf(files[0]).split("/");
    if (!inside.length && files.length === 1 && takes.includes("file")) return choose(`${path}/${first}`);
    await show(inside.length ? `${path}/${first}` : path);
    if (leftOut.length) parts.status.textContent = `${leftOut.length} of ${files.length} files were left out. ${leftOut.slice(0, 3).join(" ")}`;
  }

  for (const button of document.querySelectorAll("[data-pick]")) {
    button.onclick = () => {
      input = document.getElementById(button.dataset.pick);
      takes = button.dataset.takes.split(" ");
      parts.title.textContent = `Choose a ${takes.join(" or a ")}`;
      parts.here.hidden = !takes.includes("folder");
      parts.entries.replaceChildren();
      dialog.showModal();
      show(input.value ? input.value.replace(/[^/\\]*$/, "") : here).catch(() => open(""));
    };
  }
  for (const kind of ["files", "folder"]) {
    parts[`send-${kind}`].onclick = () => parts[kind].click();
    parts[kind].onchange = () => upload([...parts[kind].files]).catch(tell).finally(() => (parts[kind].value = ""));
  }
  parts.find.oninput = () => show(here, parts.find.value).catch(tell);
  parts.here.onclick = () => choose(here);
  dialog.onclose = () => (sending = null);
  addEventListener("pagehide", () => sending && discard(sending));
  parts.close.onclick = () => dialog.close();
  parts.entries.onkeydown = (event) => {
    const sibling = { ArrowDown: "nextElementSibling", ArrowUp: "previousElementSibling" }[event.key];
    if (!sibling) return;
    event.preventDefault();
    event.target.parentElement[sibling]?.firstChild.focus();
  };
}
