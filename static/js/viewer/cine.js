// The scrubber under a loop.

import { el, fill, icon, iconButton } from "../lib/dom.js";

const FRAME_MS = 50;

export class Cine {
  /** Stands for the current run of playing, so that an earlier run can tell that it is over. */
  #playing = false;

  constructor(pane) {
    this.pane = pane;
    this.frameCount = pane.image.frameCount;
    this.slider = el("input.grow", {
      type: "range",
      min: 1,
      max: this.frameCount,
      value: 1,
      "aria-label": `Frame of image ${pane.index + 1}`,
      oninput: () => this.#seek(this.slider.valueAsNumber - 1),
    });
    this.counter = el("span");
    this.button = iconButton("play", "Play or pause", () => this.#play(!this.#playing));
    this.boxed = el("div.segments");
    this.node = el("div.cine", this.button, this.slider, this.boxed, this.counter);
  }

  #seek(frame) {
    this.stop();
    this.pane.goTo(frame);
  }

  step(frames) {
    this.#seek(Math.min(Math.max(this.pane.wanted + frames, 0), this.frameCount - 1));
  }

  stop() {
    this.#play(false);
  }

  async #play(playing) {
    const run = playing && Symbol();
    this.#playing = run;
    this.button.ariaPressed = playing;
    while (run && this.#playing === run) {
      const pause = new Promise((resolve) => setTimeout(resolve, FRAME_MS));
      await Promise.all([this.pane.goTo((this.pane.wanted + 1) % this.frameCount), pause]);
    }
  }

  draw() {
    this.slider.value = this.pane.wanted + 1;
    this.counter.textContent = `${this.pane.frame + 1} / ${this.frameCount}`;
    const { viewer, index } = this.pane;
    const marks = viewer.marks.filter((mark) => mark.image === index && mark.kind !== "proposal");
    const frames = [...new Set(marks.map((mark) => mark.frame))].sort((a, b) => a - b);
    // Buttons made anew on each frame of a playing loop could never be clicked.
    if (this.boxed.dataset.frames === String(frames)) return;
    this.boxed.dataset.frames = frames;
    const jump = (frame) => {
      const attributes = {
        title: `Go to the box on frame ${frame + 1}`,
        onclick: () => this.#seek(frame),
      };
      return el("button.quiet.small", attributes, icon("box"), frame + 1);
    };
    fill(this.boxed, frames.map(jump));
  }
}
