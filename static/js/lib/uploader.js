// A list of files on their way to the server. It outlives a failure, to be mended and sent again.

import { upload } from "./api.js";
import { el, fill, iconButton } from "./dom.js";
import { count } from "./format.js";

const MEGABYTE = 2 ** 20;

export class Uploader {
  files = [];
  #fromFolder = false;
  #sending = false;
  #list = el("ul.files");
  #progress = el("progress", { "aria-label": "Upload", hidden: true });
  #status = el("p.muted", { role: "status" });
  node = el("div.stack", this.#progress, this.#status, this.#list);

  add(files, fromFolder) {
    if (this.#sending) throw new Error("Wait for this upload to finish, then add more files.");
    const byName = (a, b) => a.name.localeCompare(b.name, "en", { numeric: true });
    const isListed = (file) =>
      this.files.some((it) => it.name === file.name && it.lastModified === file.lastModified);
    this.files.push(...files.filter((file) => !isListed(file)).sort(byName));
    this.#fromFolder ||= fromFolder;
    this.#draw();
  }

  async send(path, fields = {}) {
    if (!this.files.length) throw new Error("Add at least one image.");
    const form = new FormData();
    for (const file of this.files) form.append("images", file, file.name);
    for (const [name, value] of Object.entries(fields)) if (value) form.append(name, value);
    if (this.#fromFolder) form.append("skip_non_images", "true");
    this.#sending = true;
    this.#draw();
    this.#report(0);
    try {
      return await upload(path, form, (share) => this.#report(share));
    } finally {
      this.#sending = false;
      this.#draw();
    }
  }

  #report(share) {
    this.#progress.value = share;
    this.#status.textContent =
      share < 1 ? `Sending ${count(this.files.length, "file")}…` : "Reading the images…";
  }

  #draw() {
    this.#progress.hidden = !this.#sending;
    this.#status.textContent = count(this.files.length, "file");
    const remove = (file) => () => {
      this.files = this.files.filter((other) => other !== file);
      this.#draw();
    };
    const items = this.files.map((file) =>
      el(
        "li.row",
        el("span.grow", file.name),
        el("span.muted.small", `${Math.max(file.size / MEGABYTE, 0.1).toFixed(1)} MB`),
        !this.#sending && iconButton("close", `Remove ${file.name}`, remove(file)),
      ),
    );
    fill(this.#list, items);
  }
}
