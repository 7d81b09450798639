// One image in the viewer: its current frame, the marks on that frame, and its captions.

import { el, fill } from "../lib/dom.js";
import { Canvas } from "./canvas.js";
import { Cine } from "./cine.js";
import { describe } from "./geometry.js";
import { followKeyboard } from "./keyboard.js";
import { followPointer } from "./pointer.js";

async function load(url) {
  const picture = new Image();
  picture.src = url;
  await picture.decode();
  return picture;
}

export class Pane {
  /** The frame on screen, null until one has loaded. Marks follow it, never the `wanted` one. */
  frame = null;
  wanted = 0;
  #loading = null;
  #preview = null;
  #heat = new Map();

  constructor(viewer, index, frame) {
    this.viewer = viewer;
    this.index = index;
    this.image = viewer.images[index];
    this.surface = el("div.surface", {
      tabindex: 0,
      role: "application",
      "aria-label": `Image ${index + 1}. Enter places a box, arrows move it, Shift and arrows size it.`,
    });
    this.caption = el("p.pane-caption");
    this.problem = el("p.notice.bad.pane-problem", { role: "alert" });
    this.status = el("span.pane-status", { "aria-live": "polite" });
    this.zoom = el("span", { title: "Zoom" });
    this.cine = this.image.frameCount > 1 ? new Cine(this) : null;
    const title = el("span.grow", el("strong", index + 1), " ", this.image.label);
    this.node = el(
      "div.pane",
      el("div.pane-title", title, this.status, this.zoom),
      el("div.pane-picture", this.surface, this.caption, this.problem),
      this.cine?.node,
    );
    this.canvas = new Canvas(this.surface, this.image, () => this.draw());
    this.surface.addEventListener("dblclick", () => viewer.toggleAlone());
    followPointer(this);
    followKeyboard(this);
    this.goTo(frame);
  }

  destroy() {
    this.cine?.stop();
    this.canvas.destroy();
  }

  /** Frames asked for while one is loading are skipped, so that scrubbing never queues up. */
  goTo(frame) {
    this.wanted = frame;
    this.#loading ??= this.#catchUp().finally(() => {
      this.#loading = null;
    });
    return this.#loading;
  }

  async #catchUp() {
    try {
      while (this.frame !== this.wanted) {
        const frame = this.wanted;
        this.canvas.show(await load(this.image.frameUrl(frame)));
        this.frame = frame;
        fill(this.problem);
        this.draw();
        this.viewer.handlers.onFrame?.();
      }
    } catch {
      this.cine?.stop();
      this.#complain("This image could not be loaded.", () => this.goTo(this.wanted));
    }
  }

  #complain(message, retry) {
    fill(this.problem, message, " ", el("button.small", { onclick: retry }, "Try again"));
  }

  marks() {
    return this.viewer.marks.filter(
      (mark) => mark.image === this.index && mark.frame === this.frame,
    );
  }

  editableMarks() {
    return this.viewer.tool === "box" ? this.marks().filter((mark) => mark.kind === "active") : [];
  }

  /** Show a drag that hasn't ended: { mark, box } or { ruler }. */
  preview(state) {
    if (state) this.cine?.stop();
    this.#preview = state;
    this.draw();
  }

  commit(mark, box) {
    const { onChange, onDraw } = this.viewer.handlers;
    if (mark) onChange(mark, box);
    else if (this.frame !== null) onDraw({ image: this.index, frame: this.frame, box });
  }

  draw() {
    const { mark: held, box, ruler } = this.#preview ?? {};
    const marks = this.marks().filter((mark) => mark !== held);
    if (box) marks.push({ kind: "active", label: held?.label, box });
    const explained = marks.filter((mark) => mark.heat && this.#heatPicture(mark.heat.url));
    this.canvas.paint({
      marks,
      ruler,
      heat: explained.map((mark) => this.#heatPicture(mark.heat.url)),
      opacity: this.viewer.opacity,
      handles: this.viewer.tool === "box",
    });
    setText(this.status, statusOf(this.viewer.tool, marks));
    setText(this.caption, explained[0]?.heat.caption ?? "");
    setText(this.zoom, `${this.canvas.scale.toFixed(2)}×`);
    this.surface.ariaBusy = this.frame === null;
    this.cine?.draw();
  }

  /** The map's picture if it is here already. Otherwise it is fetched and the pane redrawn. */
  #heatPicture(url) {
    if (!this.#heat.has(url)) {
      this.#heat.set(url, null);
      const retry = () => {
        this.#heat.delete(url);
        fill(this.problem);
        this.draw();
      };
      load(url).then(
        (picture) => this.#heat.set(url, picture) && this.draw(),
        () => this.#complain("The map could not be loaded.", retry),
      );
    }
    return this.#heat.get(url);
  }
}

function statusOf(tool, marks) {
  if (tool === "ruler") return "Drag along a known distance";
  if (tool !== "box") return "";
  const active = marks.findLast((mark) => mark.kind === "active");
  if (active) return describe(active.box);
  return marks.some((mark) => mark.kind === "proposal") ? "Enter accepts the proposed box" : "";
}

/** A screen reader would announce even an unchanged text if it were set again. */
function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}
