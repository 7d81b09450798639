// Files as they arrive by drop or paste. Those from a folder are marked: not all are images.

import { toast } from "./feedback.js";

async function filesUnder(entry) {
  if (entry.isFile) return [await new Promise((resolve, reject) => entry.file(resolve, reject))];
  const reader = entry.createReader();
  const children = [];
  // A reader hands over a large folder in batches.
  for (;;) {
    const batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!batch.length) break;
    children.push(...batch);
  }
  return (await Promise.all(children.map(filesUnder))).flat();
}

/** Calls `receive(files, fromFolder)` for whatever is dropped or pasted anywhere on the page. */
export function onFiles(receive) {
  const highlight = (on) => document.body.classList.toggle("dropping", on);
  const carriesFiles = ({ dataTransfer }) => dataTransfer.types.includes("Files");
  document.addEventListener("dragover", (event) => {
    if (!carriesFiles(event)) return;
    event.preventDefault();
    highlight(true);
  });
  document.addEventListener("dragleave", ({ relatedTarget }) => relatedTarget || highlight(false));
  document.addEventListener("drop", async (event) => {
    if (!carriesFiles(event)) return;
    event.preventDefault();
    highlight(false);
    const entries = [...event.dataTransfer.items].map((item) => item.webkitGetAsEntry());
    const fromFolder = entries.some((entry) => entry?.isDirectory);
    const files = fromFolder
      ? (await Promise.all(entries.filter(Boolean).map(filesUnder))).flat()
      : [...event.dataTransfer.files];
    if (files.length) receive(files, fromFolder);
    else toast("That folder is empty.", "info");
  });
  document.addEventListener("paste", ({ clipboardData }) => {
    if (clipboardData.files.length) receive([...clipboardData.files], false);
  });
}
