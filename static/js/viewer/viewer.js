// Images side by side with marks on them. It knows nothing of cases: the page says what to show.

import { el, fill } from "../lib/dom.js";
import { onKeys } from "../lib/keys.js";
import { Pane } from "./pane.js";
import { Toolbar, ZOOM_STEP } from "./toolbar.js";

const MOST_PANES = 4;

export class Viewer {
  images = [];
  marks = [];
  panes = [];
  tools = ["pan"];
  tool = "pan";
  opacity = 0.5;
  #current = 0;
  #beside = [];

  /**
   * Handlers, all optional: onDraw({ image, frame, box }), onChange(mark, box), onRemove(mark),
   * onPick(mark), onMeasure(image, pixels, what), onFrame(), onTool().
   */
  constructor(node, handlers = {}) {
    this.handlers = handlers;
    this.toolbar = new Toolbar(this);
    this.strip = el("div.strip", { role: "group", "aria-label": "All images" });
    this.grid = el("div.panes");
    node.classList.add("viewer");
    fill(node, this.toolbar.node, this.strip, this.grid);
    this.grid.addEventListener("focusin", ({ target }) => {
      this.#current = this.panes.findIndex((pane) => pane.node.contains(target));
    });
    onKeys({
      "+": () => this.zoom(ZOOM_STEP),
      "=": () => this.zoom(ZOOM_STEP),
      "-": () => this.zoom(1 / ZOOM_STEP),
      f: () => this.reset(),
      d: () => {
        this.setTool("box");
        this.focus();
      },
      p: () => this.setTool("pan"),
      "[": () => this.#turn(-1),
      "]": () => this.#turn(1),
    });
  }

  /** Each image is { label, width, height, frameCount, frameUrl(frame) }. */
  setImages(images) {
    this.images = images;
    this.#arrange([]);
    fill(
      this.strip,
      images.map((image, index) =>
        el(
          "button",
          { "aria-label": `Image ${index + 1}`, onclick: () => this.show({ image: index }) },
          el("img", { src: image.frameUrl(0), alt: "", loading: "lazy" }),
          el("span", index + 1),
        ),
      ),
    );
    this.setLayout(2);
  }

  /**
   * Each mark is { image, frame, box, kind } with an optional label, outline ([[x, y], ...]) and
   * heat ({ url, caption }). Its kind is "active", "other" or "proposal".
   */
  setMarks(marks, opacity = this.opacity) {
    this.marks = marks;
    this.opacity = opacity;
    this.#draw();
  }

  setTools(tools) {
    this.tools = tools;
    if (!tools.includes(this.tool)) this.tool = "pan";
  }

  setTool(tool) {
    if (!this.tools.includes(tool)) return;
    this.tool = tool;
    this.#draw();
    this.handlers.onTool?.();
  }

  setLayout(count) {
    const shown = this.panes.map((pane) => pane.index);
    const first = count === 1 ? shown.slice(this.#current) : shown;
    const indices = [...new Set([...first, ...this.images.keys()])].slice(0, count);
    this.#arrange(indices.sort((a, b) => a - b));
  }

  /** Give the current image all the room, or put back those that were beside it. */
  toggleAlone() {
    const shown = this.panes.map((pane) => pane.index);
    if (shown.length > 1) this.setLayout(1);
    else if (this.#beside.includes(shown[0])) this.#arrange(this.#beside);
    else this.setLayout(2);
    this.#beside = shown;
  }

  /** Bring these { image, frame } on screen, as many of them as fit. */
  showAll(planes) {
    const wanted = [...new Set(planes.map((plane) => plane.image))].slice(0, MOST_PANES);
    const count = wanted.length > 2 ? MOST_PANES : Math.max(wanted.length, this.panes.length);
    const shown = this.panes.map((pane) => pane.index);
    const indices = [...new Set([...wanted, ...shown, ...this.images.keys()])].slice(0, count);
    this.#arrange(indices.sort((a, b) => a - b));
    for (const { image, frame } of planes.toReversed()) this.#paneOf(image)?.goTo(frame);
  }

  /** Put an image in the current pane, unless it is on screen already, and focus it. */
  show({ image, frame }) {
    if (!this.#paneOf(image)) {
      this.#arrange(this.panes.map((pane) => pane.index).with(this.#current, image));
    }
    const pane = this.#paneOf(image);
    if (frame !== undefined) pane.goTo(frame);
    pane.surface.focus();
  }

  focus() {
    this.panes[this.#current]?.surface.focus();
  }

  zoom(factor) {
    for (const pane of this.panes) {
      const box = pane.marks().find((mark) => mark.kind === "active")?.box;
      if (box) pane.canvas.centreOn({ x: box.x + box.width / 2, y: box.y + box.height / 2 });
      pane.canvas.zoom(factor);
    }
  }

  reset() {
    this.toolbar.reset();
    for (const pane of this.panes) pane.canvas.fit();
  }

  #turn(step) {
    const { length } = this.images;
    if (length) this.show({ image: (this.panes[this.#current].index + step + length) % length });
  }

  #paneOf(image) {
    return this.panes.find((pane) => pane.index === image);
  }

  #arrange(indices) {
    const before = this.panes;
    const boxedFrame = (image) => this.marks.find((mark) => mark.image === image)?.frame ?? 0;
    this.panes = indices.map(
      (image) => this.#paneOf(image) ?? new Pane(this, image, boxedFrame(image)),
    );
    for (const pane of before) if (!this.panes.includes(pane)) pane.destroy();
    // Putting the same panes back would take the focus from them.
    if (this.panes.length !== before.length || this.panes.some((pane, at) => pane !== before[at])) {
      fill(
        this.grid,
        this.panes.map((pane) => pane.node),
      );
    }
    if (this.#current >= this.panes.length) this.#current = 0;
    this.grid.dataset.panes = this.panes.length;
    this.strip.hidden = this.images.length <= this.panes.length;
    this.toolbar.apply();
    this.#draw();
  }

  #draw() {
    this.toolbar.draw();
    for (const pane of this.panes) pane.draw();
    for (const [index, thumbnail] of [...this.strip.children].entries()) {
      const boxed = this.marks.some((mark) => mark.image === index && mark.kind !== "proposal");
      thumbnail.ariaPressed = Boolean(this.#paneOf(index));
      thumbnail.classList.toggle("boxed", boxed);
    }
  }
}
